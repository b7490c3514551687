"""Put the sections together into one page."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voxlens.files.storage import atomic, stored_versions, versions
from voxlens.report.content import Section, table
from voxlens.report.contrasts import contrasts_section
from voxlens.report.data import DataReport, data_section
from voxlens.report.decoding import DecodingReport, published_section
from voxlens.report.figures import Figures
from voxlens.report.methods import methods_section
from voxlens.report.rsa import VIEWER_CHARACTERS, ComparisonReport
from voxlens.report.sweeps import sweep_section
from voxlens.study.tasks.summary import WriteReport


def write_report(task: WriteReport) -> None:
    figures = Figures(Path(task.figures))
    data = {name: DataReport(name, results) for name, results in task.data.items()}
    simulated = sorted(name for name, dataset in data.items() if dataset.simulated)
    decodings = [DecodingReport(name, results, figures) for name, results in task.decoding.items()]
    views = sum(len(results.maps.units) for results in task.comparisons.values() if results.maps)
    views += sum(len({one.unit for one in results.maps.mapped}) for results in task.decoding.values() if results.maps)
    families, allowance = defaultdict(list), VIEWER_CHARACTERS // max(views, 1)
    for name, results in task.comparisons.items():
        families[results.options.family].append(ComparisonReport(name, results, figures, allowance))

    sections = [decoding.section(task.max_steps, allowance) for decoding in decodings]
    if task.published:
        sections.append(published_section(Path(task.published), bool(simulated)))
    for family, points in families.items():
        sections.append(_family_section(family, points, figures))
    if task.contrasts:
        sections.append(contrasts_section(task.contrasts))
    sections += [
        data_section(data.values()),
        methods_section(task.seed, data, decodings, [points[0] for points in families.values()], bool(task.contrasts)),
        _provenance(task.seed, (path for path in task.inputs() if path.endswith((".json", ".npz")))),
    ]
    templates = FileSystemLoader(Path(__file__).parent / "templates")
    pages = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    with atomic(task.page) as partial:
        page = pages.get_template("report.html").render(sections=sections, simulated=simulated)
        partial.write_text(page, encoding="utf-8")


def _family_section(family: str, points: list[ComparisonReport], figures: Figures) -> Section:
    """Return an analysis's section or, for a sweep, one that holds those of its points."""
    sections = [point.build() for point in points]
    if not points[0].options.sweep:
        return sections[0]
    sweep = sweep_section(family, [point.results for point in points], figures, sections[0].simulated)
    sweep.blocks += sections
    return sweep


def _provenance(seed: int, files: Iterable[str]) -> Section:
    used = defaultdict(set)
    for found in [versions(), *map(stored_versions, files)]:
        for library, version in found.items():
            used[library].add(version)
    rows = pd.DataFrame({"library": library, "version": ", ".join(sorted(used[library]))} for library in sorted(used))
    listed = table(rows, {"library": "Library", "version": "Version"}, "As loaded by the jobs that made these results.")
    return Section(
        "Versions and seed", [f"The seed was {seed}. Each job derives its own from that and its names.", listed]
    )

"""Put the sections together into one page."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voxlens.files.storage import atomic, save_json, stored_versions, versions
from voxlens.report.content import Section, Viewer
from voxlens.report.contrasts import contrasts_section, read_contrasts
from voxlens.report.data import DataReport, data_section
from voxlens.report.decoding import DecodingReport, published_section
from voxlens.report.encoding import EncodingReport
from voxlens.report.figures import Figures
from voxlens.report.methods import methods_section
from voxlens.report.motion import ConfoundsReport
from voxlens.report.nouns import worded_section
from voxlens.report.rsa import ComparisonReport
from voxlens.report.sweeps import sweep_section
from voxlens.report.tables import table
from voxlens.report.terms import Glossary
from voxlens.report.viewer import VIEWER_CHARACTERS, shares
from voxlens.study.tasks.summary import WriteReport
from voxlens.types import Facts


def write_report(task: WriteReport) -> None:
    figures, allowance = Figures(Path(task.figures)), _allowance(task)
    data = {name: DataReport(name, results) for name, results in task.data.items()}
    simulated = sorted(name for name, dataset in data.items() if dataset.simulated)
    decodings = [
        DecodingReport(name, each, data[each.options.dataset], figures) for name, each in task.decoding.items()
    ]
    families = defaultdict(list)
    for name, results in task.comparisons.items():
        families[results.options.family].append(ComparisonReport(name, results, data[results.options.dataset], figures))
    encodings = [
        EncodingReport(name, each, data[each.options.dataset], figures) for name, each in task.encoding.items()
    ]
    confounds = {
        name: ConfoundsReport(path, task.decoding[name].options.target) for name, path in task.confounds.items()
    }
    contrasts = read_contrasts(task.contrasts) if task.contrasts else None

    analyses = [worded_section(each.section(task.max_steps, allowance), each.noun) for each in decodings]
    for name, section in zip(task.decoding, analyses):
        if name in confounds:
            confounds[name].add_to(section)
    analyses += [
        worded_section(_family_section(family, points, figures, allowance), points[0].noun)
        for family, points in families.items()
    ]
    comparisons = [point for points in families.values() for point in points]
    analyses += [worded_section(each.section(allowance, comparisons), each.noun) for each in encodings]
    analyses += [] if contrasts is None else [contrasts_section(contrasts)]
    quality = data_section(data.values())
    sections = [
        *analyses,
        *([published_section(Path(task.published), bool(simulated))] if task.published else []),
        quality,
        methods_section(
            task.seed, data, decodings, confounds, [points[0] for points in families.values()], encodings, contrasts
        ),
        _provenance(task.seed, (path for path in task.inputs() if path.endswith((".json", ".npz")))),
    ]
    templates = FileSystemLoader(Path(__file__).parent / "templates")
    pages = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    nouns = {dataset.noun for dataset in data.values()}
    page = pages.get_template("report.html").render(
        sections=sections,
        analyses=analyses,
        quality=quality,
        simulated=simulated,
        glossary=Glossary(noun=nouns.pop() if len(nouns) == 1 else None),
        cortices=_cortices(sections),
    )
    with atomic(task.page) as partial:
        partial.write_text(page, encoding="utf-8")
    save_json(task.findings, {"findings": [_in_words(section) for section in (*analyses, quality)]})


def _cortices(blocks: Iterable[object]) -> dict[str, Facts]:
    """Gather the viewers' pictures of the cortex, so that the page holds each once."""
    found: dict[str, Facts] = {}
    for block in blocks:
        if isinstance(block, Section | Viewer):
            found = (block.cortices if isinstance(block, Viewer) else _cortices(block.blocks)) | found
    return found


def _allowance(task: WriteReport) -> int:
    """Divide the viewers' characters among all that is mapped."""
    units = [unit for results in task.comparisons.values() if results.maps for unit in results.maps.units]
    units += [unit for results in task.encoding.values() for unit, files in results.units.items() if files.maps]
    for results in task.decoding.values():
        units += {one.unit for one in results.maps.mapped} if results.maps else []
    return VIEWER_CHARACTERS // max(sum(map(shares, units)), 1)


def _in_words(section: Section) -> tuple[str, str]:
    text = " ".join([section.lead.text if section.lead else "", *section.warnings]).strip()
    return section.title + (" (simulated data)" if section.simulated else ""), text


def _family_section(family: str, points: list[ComparisonReport], figures: Figures, allowance: int) -> Section:
    """Return an analysis's section or, for a sweep, one that holds those of its points."""
    sections = [point.section(allowance) for point in points]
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

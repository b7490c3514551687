"""Put the sections together into one page."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voxlens.files.storage import atomic, stored_versions, versions
from voxlens.report.account import Account, Page
from voxlens.report.content import Section, Viewer
from voxlens.report.contrasts import contrasts_section, read_contrasts
from voxlens.report.data import DataReport, data_section
from voxlens.report.figures import Figures, styled
from voxlens.report.methods import methods_section
from voxlens.report.published import published_section
from voxlens.report.shown import ShownResult
from voxlens.report.tables import table
from voxlens.report.terms import Glossary
from voxlens.report.viewer import VIEWER_CHARACTERS, weight_of
from voxlens.results.analysis import DataFiles
from voxlens.types import Facts, PathLike


@dataclass(frozen=True)
class Contents:
    seed: int
    data: Mapping[str, DataFiles]
    results: Sequence[ShownResult]
    contrasts: str | None
    published: str | None
    versions: Sequence[str]  # Files that tell which libraries wrote them.


def write_report(contents: Contents, path: PathLike, figures: Figures) -> list[tuple[str, str]]:
    """Return the titles and words of the first screen."""
    data = {name: DataReport(name, files) for name, files in contents.data.items()}
    simulated = sorted(name for name, dataset in data.items() if dataset.simulated)
    by_kind: dict[type[ShownResult], list[Account]] = defaultdict(list)
    for result in contents.results:
        by_kind[type(result)].append(result.account(data[result.files.options.dataset], figures))
    accounts = [account for each in by_kind.values() for account in each]
    mapped = sum(weight_of(unit) for account in accounts for unit in account.mapped_units)
    page = Page(VIEWER_CHARACTERS // max(mapped, 1), accounts)
    contrasts = read_contrasts(contents.contrasts) if contents.contrasts else None

    with styled():
        analyses = [section for each in by_kind.values() for section in type(each[0]).sections(each, page)]
    analyses += [] if contrasts is None else [contrasts_section(contrasts)]
    quality = data_section(data.values())
    sections = [
        *analyses,
        *([published_section(Path(contents.published), bool(simulated))] if contents.published else []),
        quality,
        methods_section(contents.seed, data, by_kind, contrasts),
        _provenance(contents.seed, contents.versions),
    ]
    templates = FileSystemLoader(Path(__file__).parent / "templates")
    pages = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    nouns = {dataset.noun for dataset in data.values()}
    text = pages.get_template("report.html").render(
        sections=sections,
        analyses=analyses,
        quality=quality,
        simulated=simulated,
        glossary=Glossary(noun=nouns.pop() if len(nouns) == 1 else None),
        cortices=_cortices(sections),
    )
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")
    return [section.in_words for section in (*analyses, quality)]


def _cortices(blocks: Iterable[object]) -> dict[str, Facts]:
    """Gather the viewers' pictures of the cortex, so that the page holds each once."""
    found: dict[str, Facts] = {}
    for block in blocks:
        if isinstance(block, Section | Viewer):
            found = (block.cortices if isinstance(block, Viewer) else _cortices(block.blocks)) | found
    return found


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

"""A methods text with references, written from what the jobs recorded."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from voxlens import __version__
from voxlens.errors import counted, in_prose
from voxlens.report.account import Account
from voxlens.report.content import Section
from voxlens.report.contrasts import contrast_methods
from voxlens.report.data import DataReport
from voxlens.report.methods_phrases import paragraph, quoted, span
from voxlens.report.nouns import worded
from voxlens.report.references import REFERENCES
from voxlens.report.shown import ShownResult


def methods_section(
    seed: int,
    data: Mapping[str, DataReport],
    analyses: Mapping[type[ShownResult], Sequence[Account]],
    contrasts: pd.DataFrame | None,
) -> Section:
    software = f"Analyses used voxlens {__version__} on Snakemake (Mölder et al. 2021), with the random seed {seed}."
    preparation = paragraph({name: _preparation(dataset) for name, dataset in data.items()})
    paragraphs = [" ".join([software, *map(_dataset, data.values()), preparation]).strip()]
    for noun in dict.fromkeys(dataset.noun for dataset in data.values()):
        for kind, accounts in analyses.items():
            paragraphs += [worded(text, noun) for text in kind.methods([one for one in accounts if one.noun == noun])]
    paragraphs += [] if contrasts is None else [" ".join(contrast_methods(contrasts))]
    paragraphs = list(filter(None, paragraphs))
    cited = [reference for key, reference in REFERENCES.items() if any(key in text for text in paragraphs)]
    return Section("Methods", [*paragraphs, Section("References", list(cited))], defines_terms=False)


def _dataset(dataset: DataReport) -> str:
    rows, results = dataset.rows, dataset.results
    opening = f"The {'simulated ' if dataset.simulated else ''}dataset {quoted(dataset.name)} held"
    people = counted(results.used, "subject")
    if rows.empty:
        return (
            f"{opening} representational dissimilarity matrices (RDMs) of {in_prose(results.regions, 8)} in {people}."
        )
    sizes = dict.fromkeys(" × ".join(f"{side:.3g}" for side in size) for size in rows["voxel_size"] if size)
    space = (
        f"{results.space} space"
        if results.space
        else "each subject's own space"
        if results.used > 1
        else "the subject's own space"
    )
    features = f"voxels of {' or '.join(sizes)} mm in {space}" if sizes else "features without positions"
    if dataset.is_surface:
        subcortex = f", which are vertices and subcortical voxels of {' or '.join(sizes)} mm," if sizes else ""
        features = f"{dataset.noun.many}{subcortex} in {space}"
    runs = f"{span(rows['runs'])} run{'s' if rows['runs'].max() > 1 else ''}"
    return (
        f"{opening} {people}, {'each ' if results.used > 1 else ''}with {span(rows['trials'])} responses to "
        f"{span(rows['stimuli'])} stimuli in {runs}, at {span(rows['voxels'])} {features}."
    )


def _preparation(dataset: DataReport) -> Iterator[str]:
    yield from filter(None, [dataset.results.description])
    if (rows := dataset.rows).empty:
        return
    yield from rows["steps"].explode().dropna()
    yield from dataset.motion.methods()
    if dataset.units:
        yield f"Responses were in {' or '.join(dataset.units)}."
    if count := rows["left_out"].map(len).sum():
        yield f"The design could hardly estimate {counted(count, 'response')}, which stayed out."
    if rows["dropped"].any():
        yield f"{dataset.noun.many.capitalize()} were dropped if missing in a trial, constant, or zero in a run."

"""The methods text of encoding analyses."""

from collections.abc import Iterator, Sequence

from voxlens.datasets.conditions import in_words
from voxlens.encoding.candidates import PENALTIES
from voxlens.encoding.features import WILDEST
from voxlens.encoding.matching import GROUP, MOST_DRAWS
from voxlens.errors import counted, in_prose
from voxlens.report.encoding import EncodingReport
from voxlens.report.methods_phrases import (
    MAXIMUM,
    correction_phrase,
    data_phrase,
    paragraph,
    quoted,
    regions_phrase,
    span,
)


def encoding_methods(analyses: Sequence[EncodingReport]) -> list[str]:
    openings = " ".join(map(_opening, analyses))
    fitting, testing = (paragraph({each.name: part(each) for each in analyses}) for part in (_fitting, _testing))
    return [f"{openings} {fitting}".strip(), testing]


def _opening(analysis: EncodingReport) -> str:
    options, people = analysis.options, analysis.people
    models = (
        f"{quoted(name)}, with {span(facts['widths'][name] for facts in people)} features, was {words}."
        for name, words in analysis.results.descriptions.items()
    )
    opening = (
        f"The encoding analysis {quoted(analysis.name)} predicted each voxel's mean response to "
        f"{span(facts['stimuli'] for facts in people)} stimuli in "
        f"{data_phrase(options.dataset, options.subjects, options.only)} from each model's features."
    )
    return " ".join([opening, *(f"The model {sentence}" for sentence in models)])


def _fitting(analysis: EncodingReport) -> Iterator[str]:
    options, people, lineup = analysis.options, analysis.people, analysis.lineup
    for scheme in sorted({facts["scheme"] for facts in people}):
        folds = span(facts["folds"] for facts in people if facts["scheme"] == scheme)
        yield {
            "stimuli": f"Whole stimuli were held out in {folds} folds.",
            "sets": f"Separate sets of runs, with their stimuli, were held out in {folds} folds.",
            "fixed": f"The stimuli with {in_words(options.test)} were held out as a fixed test set.",
        }[scheme]
    yield (
        "The mean of each run's training trials was subtracted from its responses and features"
        + ("." if all(facts["shares_runs"] for facts in people) else ", and a held-out run lost its own mean.")
    )
    scaled = f"standardised and cut at {WILDEST} standard deviations" if options.standardise else "centred"
    yield f"Features were {scaled}, and each model's scaled to a total variance of 1, by the training stimuli."
    ridge = "banded ridge regression (Nunez-Elizalde et al. 2019)" if len(lineup.models) > 1 else "ridge regression"
    if options.penalties:
        penalties = in_prose(f"{value:g} for {quoted(name)}" for name, value in options.penalties.items())
        yield f"Weights came from {ridge}, with a penalty of {penalties}."
    else:
        mixtures = len(lineup.candidates(options)[lineup.models])
        ratios = f" at each of {mixtures} weightings of the models" if mixtures > 1 else ""
        yield (
            f"Weights came from {ridge}. Each voxel took the penalty with the highest marginal likelihood in the "
            f"training stimuli, among {len(PENALTIES)}{ratios}."
        )
    unique = ", and a model's unique part was the gain in R² when it joined its rivals" if lineup.has_rivals else ""
    yield f"R² was the share of the held-out squared error of the training mean that the predictions removed{unique}."
    yield f"It was averaged over the voxels of {regions_phrase(analysis.group['region'])}."
    yield (
        f"Pairs of held-out stimuli, in groups of up to {GROUP}, were matched with their predicted patterns by the "
        "sum of cosines (Mitchell et al. 2008)."
    )
    if analysis.group["ceiling"].notna().any():
        yield "The noise ceiling was the share of variance that the scatter of repeated trials left to explain."


def _testing(analysis: EncodingReport) -> Iterator[str]:
    options, people = analysis.options, analysis.people
    if not options.draws or analysis.group["p"].isna().all():
        return
    lots = f", summed in {span(lots)} lots" if (lots := [facts["lots"] for facts in people if facts["lots"]]) else ""
    yield (
        f"R² was tested one-sidedly by flipping the signs of the held-out stimuli's gains in squared error{lots}, with "
        f"the same {counted(options.draws, 'draw')} everywhere."
    )
    yield (
        "As folds depend on each other, the observed gain was capped at the product of the change in the predictions "
        "with the error before it."
    )
    widened = ", whose null was widened by √2 for the dependence between folds" * any(f["folds"] > 1 for f in people)
    yield f"Matching was tested by {min(options.draws, MOST_DRAWS):,} shuffles of the predictions{widened}."
    if len(people) > 1:
        yield (
            "For the group, the subjects shared those draws, the variance of R² between subjects was added to its "
            "null, and the p-value was the larger of that and one from flipping the subjects' signs."
        )
    if options.p_map == "pfwe" and analysis.group["region"].nunique() > 1:
        yield f"P-values were corrected over regions by {MAXIMUM}."
    if options.p_map == "pfwe" and analysis.maps:
        yield f"Maps were corrected by {correction_phrase(options, analysis.noun)}."

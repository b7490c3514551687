"""The methods text of encoding analyses."""

from collections.abc import Iterator, Sequence

from voxlens.datasets.conditions import in_words
from voxlens.encoding.association import BATCHES
from voxlens.encoding.candidates import PENALTIES
from voxlens.encoding.ceiling import RELIABLE_P
from voxlens.encoding.features import WILDEST
from voxlens.encoding.matching import GROUP, MOST_DRAWS
from voxlens.encoding.words.account import EncodingAccount
from voxlens.errors import counted, in_prose
from voxlens.report.methods_phrases import (
    STEP_DOWN,
    correction_phrase,
    data_phrase,
    paragraph,
    quoted,
    regions_phrase,
    span,
)


def encoding_methods(analyses: Sequence[EncodingAccount]) -> list[str]:
    openings = " ".join(map(_opening, analyses))
    fitting, testing = (paragraph({each.name: part(each) for each in analyses}) for part in (_fitting, _testing))
    return [f"{openings} {fitting}".strip(), testing]


def _opening(analysis: EncodingAccount) -> str:
    options, people = analysis.options, analysis.people
    models = (
        f"{quoted(name)}, with {span(facts['widths'][name] for facts in people)} features, was {words}."
        for name, words in analysis.files.descriptions.items()
    )
    opening = (
        f"The encoding analysis {quoted(analysis.name)} predicted each voxel's mean response to "
        f"{span(facts['stimuli'] for facts in people)} stimuli in "
        f"{data_phrase(options.dataset, options.subjects, options.only)} from each model's features."
    )
    return " ".join([opening, *(f"The model {sentence}" for sentence in models)])


def _fitting(analysis: EncodingAccount) -> Iterator[str]:
    options, people, lineup = analysis.options, analysis.people, analysis.lineup
    for scheme in sorted({facts["scheme"] for facts in people}):
        folds = span(facts["folds"] for facts in people if facts["scheme"] == scheme)
        yield {
            "stimuli": f"Whole stimuli were held out in {folds} folds.",
            "sets": f"Separate sets of runs, with their stimuli, were held out in {folds} folds.",
            "stretches": f"As neighbouring trials were alike, {folds} stretches of time were held out in turn.",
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
    unique = (
        ", and a model's unique part was the gain in R² when it joined the other models"
        if lineup.has_other_models
        else ""
    )
    yield f"R² was the share of the held-out squared error of the training mean that the predictions removed{unique}."
    unique = ", and the unique r was that of the change in the predictions with the errors before it" if unique else ""
    yield f"Held-out r correlated the responses with predictions that were scaled alike in each fold{unique}."
    yield f"Both were averaged over the voxels of {regions_phrase(analysis.group['region'])}."
    yield (
        f"Pairs of held-out stimuli, in groups of up to {GROUP}, were matched with their predicted patterns by the "
        "sum of cosines (Mitchell et al. 2008)."
    )
    if analysis.group["ceiling"].notna().any():
        yield (
            "The noise ceiling was the share of variance that the scatter of repeats between runs left to explain. "
            f"Scores were divided by it, or r by its root, in voxels whose repeats agreed at p < {RELIABLE_P:g}."
        )


def _testing(analysis: EncodingAccount) -> Iterator[str]:
    options, people = analysis.options, analysis.people
    if not options.draws or analysis.group["p"].isna().all():
        return
    pairs = "a training and a test stimulus" if options.test else "stimuli"
    yield (
        "Prediction was tested one-sidedly by the score test of a kernel machine (Liu et al. 2007), which sums over "
        f"pairs of {pairs} the product of their features' similarity and their responses, after the runs' offsets "
        "were removed."
    )
    if analysis.lineup.has_other_models:
        yield (
            "For a unique part, responses and similarities were first whitened by the other models, at each voxel's "
            "likeliest ratio of signal to noise. Those models' similarities under other scalings were regressed out."
        )
    yield (
        f"Its null came from {counted(options.draws, 'draw')}, the same everywhere, of random signs for {BATCHES} "
        "batches of stimuli. A voxel also needed a positive held-out r, and a region's statistic was the larger of the "
        "standardised mean and maximum of its voxels'."
    )
    widened = (
        ", whose null was widened by √2 for the dependence between folds" if any(f["folds"] > 1 for f in people) else ""
    )
    yield f"Matching was tested by {min(options.draws, MOST_DRAWS):,} shuffles of the predictions{widened}."
    if len(people) > 1:
        yield (
            "For the group, the subjects shared those draws, the statistic's variance between subjects was added to "
            "its null, and the p-value was the larger of that and one from flipping the subjects' signs."
        )
    if options.p_map == "pfwe":
        yield f"P-values by region were corrected together by {STEP_DOWN}, over {analysis.regions.family}."
    if options.p_map == "pfwe" and analysis.maps:
        yield f"Each map was corrected by {correction_phrase(options, analysis.noun)}."

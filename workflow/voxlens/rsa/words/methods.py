"""The methods text of the model comparisons."""

from collections.abc import Iterator, Sequence

from voxlens.errors import in_prose
from voxlens.report import methods_phrases as phrases
from voxlens.results.units import AVERAGE
from voxlens.rsa.flips import DOMINATING
from voxlens.rsa.words.account import ComparisonAccount
from voxlens.rsa.words.lead import family_of
from voxlens.rsa.words.similarity import MEASURES
from voxlens.stats.people import BOTH, PEOPLE

_DISTANCES = {
    "correlation": "one minus Pearson's r",
    "euclidean": "squared Euclidean distance",
    "crossrun": "squared distance between run-centred, normalised patterns, from products between different runs only",
    "crossnobis": "cross-validated Mahalanobis distance with a shrinkage noise estimate (Walther et al. 2016)",
}


def comparison_methods(comparisons: Sequence[ComparisonAccount]) -> list[str]:
    """Return a paragraph on what was compared, and one on how it was tested."""
    models = dict.fromkeys(sentence for comparison in comparisons for sentence in _models(comparison))
    fitting = phrases.paragraph({each.options.family: _fitting(each) for each in comparisons})
    tests = phrases.paragraph({each.options.family: [*_permutations(each), *_bootstrap(each)] for each in comparisons})
    return [" ".join([*map(_design, comparisons), *models, fitting]).strip(), tests]


def _name(model: str, comparison: ComparisonAccount) -> str:
    sweep = comparison.options.sweep
    return phrases.quoted(sweep[model].base if model in sweep else model)


def _design(comparison: ComparisonAccount) -> str:
    options = comparison.options
    places = [phrases.regions_phrase(comparison.regions.subjects["region"])] if comparison.regions else []
    places += [phrases.searchlight_phrase(options, comparison.noun)] if comparison.maps else []
    stimuli = phrases.span(facts["stimuli"] for facts in comparison.facts())
    excluded = f" It excluded {in_prose(options.exclude, 8)}." if options.exclude else ""
    return (
        f"The analysis {phrases.quoted(options.family)} compared the representational dissimilarity matrices (RDMs) of "
        f"{stimuli} stimuli in {phrases.data_phrase(options.dataset, options.subjects, options.only)} with those of "
        f"{in_prose(_name(model, comparison) for model in options.models)}, in {' and in '.join(places)}.{excluded}"
    )


def _models(comparison: ComparisonAccount) -> Iterator[str]:
    for name, model in comparison.files.models.items():
        features = f"; its features were compared by {_DISTANCES[model.distance]}" if model.distance else ""
        yield f"The model {_name(name, comparison)} was {model.description}{features}."
        if swept := comparison.options.sweep.get(name):
            yield f"The analysis was repeated for other values of its {in_prose(swept.values)}."


def _fitting(comparison: ComparisonAccount) -> Iterator[str]:
    options, facts = comparison.options, comparison.facts()
    if distances := comparison.distances:
        either = " or, for subjects with every stimulus in two runs, ".join(map(_DISTANCES.__getitem__, distances))
        yield f"The dissimilarity of two brain patterns was {either}."
    if options.method == "dbrda":
        fit = "distance-based redundancy analysis with adjusted R² (Legendre and Anderson 1999)"
    else:
        fit = "rank regression" if options.rank else "least-squares regression"
    if len(options.models) > 1:
        yield f"The brain RDM's variance was partitioned among the models (Ramakrishnan et al. 2014) by {fit}."
    else:
        yield f"The variance that the model explained was found by {fit}."
    if any(each.get("run_nuisance") for each in facts):
        yield "As runs held different stimuli, run membership was regressed out of all effects and ceilings."
    if comparison.maps and AVERAGE in comparison.maps.units:
        yield "Maps were also made from the responses averaged over subjects."
    if comparison.regions and len(group := comparison.regions.similarities.group):
        source = " (Diedrichsen et al. 2021)" if any("whitened" in name for name in options.similarity) else ""
        yield (
            f"A region's similarity with a model was {in_prose(map(MEASURES.__getitem__, options.similarity))}{source}."
        )
        if group["ceiling_lower"].notna().any():
            yield "Its noise ceiling compared each subject with the mean of the others, and of all (Nili et al. 2014)."


def _permutations(comparison: ComparisonAccount) -> Iterator[str]:
    options, groups = comparison.options, comparison.facts(group=True)
    for facts in [*comparison.facts(), *groups]:
        yield from (f"No p-value was given where {reason}." for reason in facts.get("withheld", {}).values())
    if not (tested := [facts for facts in comparison.facts() if facts.get("smallest_p")]):
        return
    floors = [floor for facts in tested for floor in facts["smallest_p"].values()]
    fewer = ", or all distinct ones where there were fewer" if max(floors) * options.draws > 1.5 else ""
    yield f"One-sided tests used {options.draws:,} draws{fewer}."
    ways = {
        (True, False): "permuting the stimuli",
        (True, True): "permuting stimuli that shared their runs",
        (
            False,
            True,
        ): "flipping the signs of directions in stimulus space, as too few stimuli shared their runs",
    }
    used = dict.fromkeys(ways[facts["shuffled"], facts["run_nuisance"] or not facts["shuffled"]] for facts in tested)
    yield f"The correlation of a brain RDM with a model's was tested by {' or, in some subjects, by '.join(used)}."
    if len(options.models) > 1:
        yield (
            "A model's unique variance was tested by a semipartial correlation. The model's RDM was U-centred (Székely "
            "and Rizzo 2014), the other models' RDMs were regressed out of it in linear, squared and rescaled forms, "
            "and the remainder was correlated with the brain's RDM."
        )
        yield (
            "In one subject, its null came from flipping the signs of the other models' eigenvectors, the leading ones "
            f"of which were damped where those models explained over {DOMINATING:.0%} of the brain RDM's variance."
        )
    if any(facts["studentised"] for facts in tested):
        yield "Each draw was studentised by the noise within runs."
    claims = {(test, claim) for facts in groups for test, claim in facts.get("claim", {}).items()}
    both = [test for test, claim in claims if claim == BOTH]
    if any(test.endswith("_total") for test in both):
        yield (
            "The group's mean correlation was tested for new subjects and new stimuli, by the largest p from three "
            "nulls: sign flips of subjects, draws that all subjects shared, and those draws widened by the remaining "
            "variance between subjects."
        )
    if any(test.endswith("_unique") for test in both) and len(options.models) > 1:
        yield (
            "The group's mean semipartial correlation got a t-test with subjects and stimuli as random effects, whose "
            "variance over stimuli was the cluster-robust one of dyadic data (Aronow et al. 2015). Its p was at least "
            "that of Student's test across subjects, and its correction had to hold under both a multiplier bootstrap "
            "and sign flips of subjects."
        )
    if any(claim == PEOPLE for _, claim in claims):
        opening = "Where the stimuli were too few, the" if both else "The"
        yield (
            f"{opening} group's mean effect was tested by sign flips of subjects alone, which holds for these stimuli."
        )
    if comparison.regions and (family := family_of(comparison.regions.subjects)):
        how = f"corrected together by {phrases.STEP_DOWN}," if options.p_map == "pfwe" else "not corrected"
        yield f"P-values by region were {how} over {family}."
    if comparison.maps:
        size = f", in clusters of {options.min_cluster} voxels or more" if options.min_cluster > 1 else ""
        if options.p_map == "pfwe":
            how = phrases.correction_phrase(options, comparison.noun)
            yield f"Each map was corrected by {how}, and thresholded at a family-wise p of {options.alpha:g}{size}."
        else:
            yield f"Maps were thresholded at an uncorrected p of {options.alpha:g}{size}."


def _bootstrap(comparison: ComparisonAccount) -> Iterator[str]:
    if not comparison.regions or (group := comparison.regions.similarities.group)["ci_low"].isna().all():
        return
    over = "a bootstrap over stimuli"
    if group["n"].max() > 1:
        over = "the corrected bootstrap over subjects and stimuli (Schütt et al. 2023)"
    yield f"The similarities' intervals came from {over}, with {comparison.options.draws:,} draws."
    if (group["test"] == "permutation").any():
        yield "Where an interval and its test disagreed about zero, the lower end was derived from the p-value."
    compared = ["zero"] if (group["test"] == "bootstrap").any() else []
    compared += ["each other"] if comparison.regions.similarities.pairs["p"].notna().any() else []
    compared += ["the ceiling"] if group["p_ceiling"].notna().any() else []
    if compared:
        yield f"It also gave t-tests of the models against {in_prose(compared)}, corrected by {phrases.HOLM}."

"""The methods text of a decoding analysis."""

from collections.abc import Iterator, Mapping

from voxlens.datasets.conditions import in_words
from voxlens.decoding.splits import SCHEMES
from voxlens.report.decoding import DecodingReport
from voxlens.report.methods_places import correction_phrase, searchlight_phrase

_SPLITS = {
    "runs": "leaving out one run at a time",
    "stimuli": "leaving out whole stimuli",
    "pooled": "leaving out the same run of all subjects, pooled",
    "subjects": "leaving out one subject at a time",
    "paper": "on {repeats} random sets of trials",
    "paper-pooled": "on {repeats} random sets of trials of all subjects, pooled",
}


def decoding_methods(decoding: DecodingReport) -> str:
    sentences = [*_fitting(decoding), *(_tests(decoding) if decoding.results.options.permutations else [])]
    if decoding.results.options.features:
        sentences.append("Word features were tested by leaving out two words (Mitchell et al. 2008).")
    return " ".join(sentences)


def _listed(decoders: Mapping[str, str]) -> str:
    return "; ".join(f"{name}, {phrase}" for name, phrase in decoders.items())


def _fitting(decoding: DecodingReport) -> Iterator[str]:
    results, options = decoding.results, decoding.results.options
    subset = f", in the trials with {in_words(options.only)}" if options.only else ""
    places = (
        [f"{'in each region ' if options.region_images else ''}with: {_listed(results.decoders)}"]
        if results.tables
        else []
    )
    places += [f"in {searchlight_phrase(options)} with: {_listed(results.maps.decoders)}"] if results.maps else []
    yield f"In {options.dataset}{subset}, {options.target} was decoded {'; and '.join(places)}."
    yield "Voxels were standardised, unless stated."
    if options.train:
        yield (
            f"Decoders were trained on {in_words(options.train)} and tested on {in_words(options.test)}, and the "
            "reverse."
        )
    splits = ", and ".join(_SPLITS[split].format(repeats=options.repeats) for split in results.splits)
    if results.numeric:
        yield f"The correlation of predicted and true values within folds was measured {splits}."
    else:
        yield f"Every class had the same weight in training. Balanced accuracy was measured {splits}."
    if decoding.centred:
        part = "each side of each run" if options.train else "each run"
        yield (
            f"For {', '.join(dict.fromkeys(decoding.centred))}, {part} was first centred on its own mean, without "
            "labels."
        )
    yield f"All {'other ' if decoding.centred else ''}scaling, selection and fitting used training trials only."
    if results.tables and not results.numeric:
        yield "A subject's 95% interval came from resampling the held-out runs, stimuli or subjects."


def _tests(decoding: DecodingReport) -> Iterator[str]:
    results, options = decoding.results, decoding.results.options
    tests = set(decoding.scores.get("test", []))
    if results.tables and not results.numeric:
        yield "It was at least as wide as a binomial interval scaled to the spread of the null distribution."
    stimuli = ", or between whole stimuli where those were held out" if "stimuli" in results.splits else ""
    yield f"P-values came from {options.permutations} permutations of the labels within runs{stimuli}."
    if results.numeric:
        yield "Values that drifted within runs also had to beat circular shifts of them."
    else:
        yield "Trials of a class that came together kept one label" + (
            ", and then held-out stimuli were also tested in held-out runs." if stimuli else "."
        )
    if options.train:
        yield (
            "Only test labels were permuted, and a result also had to beat permutations of the test classes as wholes."
        )
    elif "refit" in tests or results.maps:
        yield "Linear decoders were refitted for each."
    if "refit-t" in tests:
        yield "With alignment or over 1,000 trials they were refitted for ten, whose mean and spread gave a t-test."
    if "held-out" in tests and not options.train:
        yield (
            "For networks and for each new subject the predictions were kept, and a null over several folds was "
            "widened "
            "by √2 for their dependence."
        )
    if len(options.subjects) > 1:
        yield from _group(decoding)
    if options.region_images:
        rough = ", or by Holm's method where they came from that t-test" if "refit-t" in tests else ""
        yield f"P-values were corrected over regions by {correction_phrase(None)}{rough}."
    if results.maps:
        yield f"Maps were corrected by {correction_phrase(options)}."


def _group(decoding: DecodingReport) -> Iterator[str]:
    results, schemes = decoding.results, [SCHEMES[split] for split in decoding.results.splits]
    if not all(scheme.across_subjects for scheme in schemes):
        shared = ", which they shared where stimuli were held out" if "stimuli" in results.splits else ""
        yield f"A group's null averaged the subjects' own permutations (Stelzer et al. 2013){shared}."
    if any(scheme.across_subjects for scheme in schemes):
        together = "made the same permutations of classes" if results.options.train else "were refitted together"
        yield f"Subjects who shared training data {together}."
    if results.tables and not all(scheme.across_subjects or scheme.holds_out_stimuli for scheme in schemes):
        yield "Prevalence was bounded from the number of significant subjects, by a one-sided 95% binomial interval."

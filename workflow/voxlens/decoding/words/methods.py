"""The methods text of the decoding analyses."""

from collections.abc import Iterator, Sequence

import pandas as pd

from voxlens.datasets.conditions import in_words
from voxlens.decoding.decoder import FEW_REFITS
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.words.account import DecodingAccount
from voxlens.decoding.words.lead import family_of
from voxlens.errors import in_prose
from voxlens.report import methods_phrases as phrases

_SPLITS = {
    "runs": "leaving out one run at a time",
    "stimuli": "leaving out whole stimuli, in {folds} folds",
    "pooled": "leaving out the same run of all subjects, whose trials were pooled",
    "subjects": "leaving out one subject at a time",
    "paper": "testing on {folds} random sets of trials (Nathawani et al. 2016)",
    "paper-pooled": "testing on {folds} random sets of all subjects' pooled trials (Nathawani et al. 2016)",
}
_SAFEGUARDS = {
    "class blocks": "Trials of a class that came together in time kept one label in the permutations.",
    "runs too": "Held-out stimuli were also tested in held-out runs.",
    "rotations": "As the values drifted within runs, a result also had to beat circular shifts of them.",
    "one order": "As runs shared an order of trials, a result also had to beat permutations that all runs made alike.",
}


def decoding_methods(decodings: Sequence[DecodingAccount]) -> list[str]:
    """Return a paragraph on what was fitted, one on how it was tested, and one on the confounds."""
    analyses = [_Analysis(decoding) for decoding in decodings]
    decoders = dict.fromkeys(sentence for analysis in analyses for sentence in analysis.decoders())
    fitting = phrases.paragraph({analysis.name: analysis.fitting() for analysis in analyses})
    tests = phrases.paragraph({analysis.name: analysis.tests() for analysis in analyses})
    confounds = phrases.paragraph({each.name: each.confounds.methods() if each.confounds else () for each in decodings})
    return [" ".join([*(analysis.design() for analysis in analyses), *decoders, fitting]).strip(), tests, confounds]


def _phrase(split: str, ran: pd.DataFrame) -> str:
    if "grouped runs" not in set(ran["safeguards"].explode()):
        return _SPLITS[split]
    return "leaving out whole runs, in {folds} folds" + (
        " of all subjects' pooled trials" if SCHEMES[split].across_subjects else ""
    )


class _Analysis:
    def __init__(self, report: DecodingAccount) -> None:
        self.name, self.files, self.options = report.name, report.files, report.files.options
        self.noun, self.scores, self.group, maps = report.noun, report.scores, report.group, report.files.maps
        ran = [facts | {"mapped": False} for facts in report.procedures]
        mapped = [(one, one.about()) for one in maps.mapped] if maps else []
        for one, facts in mapped:
            ran += [facts | {"decoder": one.decoder, "split": one.split, "mapped": True}] if "folds" in facts else []
        self.mapped = pd.DataFrame([facts for _, facts in mapped], columns=["shared", "inflated"])
        self.ran = pd.DataFrame(
            ran,
            columns=[
                "decoder",
                "split",
                "mapped",
                "classes",
                "folds",
                "unequal",
                "centred",
                "safeguards",
                "variants",
                "devices",
                "withheld",
            ],
        )
        self.has_group_maps = bool(maps and any(one.unit == "group" for one in maps.mapped))
        self.has_tested_maps = (
            bool(self.options.permutations) and self.ran.loc[self.ran["mapped"], "withheld"].isna().any()
        )

    def design(self) -> str:
        options, ran = self.options, self.ran
        if ran.empty:
            return f"The analysis {phrases.quoted(self.name)} had no region with data."
        places = [phrases.regions_phrase(self.group["region"])] if len(self.group) else []
        places += [phrases.searchlight_phrase(options, self.noun)] if self.files.maps else []
        kind = "a number" if self.files.numeric else f"{phrases.span(ran['classes'])} classes"
        kind = in_prose(options.classes, 12) or kind
        splits = [
            _phrase(split, some).format(folds=phrases.span(some["folds"]))
            for split, some in ran.groupby("split", sort=False)
        ]
        text = (
            f"The analysis {phrases.quoted(self.name)} decoded {options.target} ({kind}) from "
            f"{phrases.data_phrase(options.dataset, options.subjects, options.only)} in "
            f"{' and in '.join(places)}, with "
            f"{in_prose(map(phrases.quoted, ran['decoder'].unique()))}, by {', and by '.join(splits)}."
        )
        if options.train:
            text += f" It trained on {in_words(options.train)} and tested on {in_words(options.test)}, and the reverse."
        return text

    def decoders(self) -> Iterator[str]:
        """Describe each decoder in the forms that it took."""
        for (name, mapped), some in self.ran.groupby(["decoder", "mapped"], sort=False):
            known = (self.files.maps if mapped and self.files.maps else self.files).decoders[name]
            forms = dict.fromkeys(known[variant] for variant in some["variants"].explode())
            differs = known != self.files.decoders.get(name) and name == "auto"
            where = "In searchlights, the" if mapped and differs else "The"
            yield from (f"{where} decoder {phrases.quoted(name)} was {form}." for form in forms)

    def fitting(self) -> Iterator[str]:
        centred = self.ran.loc[self.ran["centred"].astype(bool), "decoder"].unique()
        if len(centred):
            some = (
                ""
                if len(centred) == self.ran["decoder"].nunique()
                else f" for {in_prose(map(phrases.quoted, centred))}"
            )
            part = "Each side of each run" if self.options.train else "Each run"
            yield f"{part} was first centred on its own mean{some}, which uses no labels."
        if len(devices := self.ran["devices"].explode().dropna().unique()):
            yield f"Networks were trained on {' and on '.join(devices)}."
        yield "Scaling and all fitting used training trials only."
        if self.scores.get("calibration_runs", pd.Series()).notna().any():
            yield "A new subject was aligned on calibration runs, which were not scored."
        if self.ran["unequal"].any():
            yield "Classes differed in size, and had the same weight in training."
        if self.files.numeric:
            yield "The score was the correlation of predicted and true values within folds."
        else:
            yield "The score was balanced accuracy."
        if self.options.features:
            yield (
                "Word features were tested by matching two left-out words with their responses (Mitchell et al. 2008)."
            )

    def tests(self) -> Iterator[str]:
        options, kinds = self.options, set(self.scores.get("test", pd.Series()).dropna())
        if len(self.group):
            yield from self._intervals(bool(kinds))
        for reason in dict.fromkeys(
            [*self.group.get("withheld", pd.Series()).dropna(), *self.ran["withheld"].dropna()]
        ):
            yield f"No p-value was given where {reason}."
        for reason in self._recorded("inflated"):
            yield f"Scores were marked as inflated where {reason}."
        if not (kinds or self.has_tested_maps):
            return
        yield f"One-sided p-values came from {options.permutations:,} permutations of the labels."
        splits = set(self.ran["split"])
        if splits - {"stimuli"}:
            yield "Labels were permuted within runs."
        if "stimuli" in splits:
            yield "Where stimuli were left out, whole stimuli traded their labels."
        yield from (_SAFEGUARDS[name] for name in self.ran["safeguards"].explode() if name in _SAFEGUARDS)
        if options.train:
            yield (
                "Only test labels were permuted, and a result also had to beat permutations of the test classes "
                "as wholes."
            )
        else:
            yield from self._refits(kinds)
        yield from self._groups()
        if kinds and (family := family_of(self.group)):
            yield f"P-values were corrected over {family} together, by {phrases.STEP_DOWN}."
        if self.has_tested_maps:
            how = phrases.correction_phrase(options, self.noun)
            yield f"Each map was corrected by {how}, and thresholded at a family-wise p of 0.05."

    def _recorded(self, column: str) -> list[str]:
        """List the different entries of a column, over the group's rows and the maps."""
        return list(dict.fromkeys([*self.group.get(column, pd.Series()).dropna(), *self.mapped[column].dropna()]))

    def _intervals(self, tested: bool) -> Iterator[str]:
        floor = ", and was no narrower than the null distribution implied" if tested else ""
        source = "Fisher's transform" if self.files.numeric else "resampling the left-out units"
        yield f"A score's 95% interval came from {source}{floor}."
        alone = ~self.group["split"].map(lambda split: SCHEMES[split].across_subjects).astype(bool)
        if (self.group.loc[alone, "n"] > 1).any():
            yield "The interval of a mean over subjects was Student's."
        if tested:
            yield "Where an interval and its test disagreed about chance, the lower end was derived from the p-value."

    def _refits(self, kinds: set[str]) -> Iterator[str]:
        if "refit" in kinds or self.has_tested_maps:
            yield "Linear decoders were refitted for each permutation."
        if "refit-t" in kinds:
            yield f"Slow decoders were refitted for {FEW_REFITS} permutations, whose mean and spread gave a t-test."
        if "held-out" in kinds:
            held = self.scores[self.scores["test"] == "held-out"]
            is_person = (held["split"] == "subjects") & (held["subject"] != "all")
            if is_person.any():
                yield "Each left-out subject was tested by permuting the labels of their fixed predictions."
            if not is_person.all():
                yield (
                    "Networks were not refitted: the labels of their fixed predictions were permuted, and that "
                    "null was widened by √2 for the dependence between folds."
                )

    def _groups(self) -> Iterator[str]:
        schemes = [SCHEMES[split] for split in self.ran["split"].unique()]
        has_group = self.has_group_maps or (len(self.group) and self.group["n"].max() > 1)
        alone = [scheme for scheme in schemes if has_group and not scheme.across_subjects]
        if any(not scheme.holds_out_stimuli for scheme in alone):
            yield "The group's null was the mean of one random permutation of each subject (Stelzer et al. 2013)."
        if any(scheme.holds_out_stimuli for scheme in alone):
            yield "Where stimuli were left out, all subjects shared their folds and permutations."
        if alone and self.options.train:
            yield "All subjects shared each permutation of the classes."
        if any("order" in shared for shared in self._recorded("shared")):
            yield "Subjects who had a repeated or common order of trials shared their permutations."
        if any(scheme.across_subjects for scheme in schemes):
            yield "Subjects who shared training data were permuted together."
        if self.group.get("p_people", pd.Series()).notna().any():
            yield "The test across subjects alone flipped the sign of each subject's score above chance."
        if self.group.get("prevalence", pd.Series()).notna().any():
            yield (
                "Prevalence was bounded from the number of significant subjects, by a one-sided 95% binomial interval."
            )

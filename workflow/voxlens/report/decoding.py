"""The sections on decoding."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import bdtrc

from voxlens.errors import counted, listing
from voxlens.files.storage import load_table
from voxlens.report.content import Gallery, Picture, Section, table, unit_name
from voxlens.report.decoding_figures import accuracy_figure, confusion_figure, curves_figure
from voxlens.report.figures import Figures
from voxlens.study.tasks.summary import DecodingResults

ALPHA = 0.05
MOST_CONFUSIONS = 12
_SHARED = (
    "Its test trials share runs and stimuli with training, so it may reflect single stimuli and "
    "is no evidence of a category code. Where a class's trials come together, their shared noise inflates it too."
)
SPLITS = {
    "runs": (
        "the same stimuli in a new run",
        "Patterns tied to single stimuli also score here, so this alone is no evidence of a category code.",
    ),
    "stimuli": ("stimuli that it never saw", "Only a pattern common to a class scores here."),
    "pooled": ("a new run, with one model for all subjects", "Every subject and stimulus was also in training."),
    "subjects": ("a new person", "No trial of that person trained the decoder."),
    "paper": ("random trials, as in Nathawani et al.", _SHARED),
    "paper-pooled": ("random trials of all subjects, as in Nathawani et al.", _SHARED),
}
_SCORES = {
    "split": "Split",
    "decoder": "Decoder",
    "subject": "Subject",
    "balanced": "Balanced accuracy|.1%",
    "interval": "95% interval",
    "chance": "Chance|.1%",
    "p": "p|.3g",
    "test": "Test",
    "top1": "Top-1|.1%",
    "top3": "Top-3|.1%",
    "n_test": "Trials|,",
    "calibration": "Calibration runs",
}
_TESTS = (
    "Balanced accuracy is the mean of the classes' accuracies; the interval, chance and p refer to it. "
    "The refit test repeats all fitting for every permutation of the "
    "labels, and refit-t takes the null's mean and spread from ten. The held-out test permutes the labels of fixed "
    "predictions: it is exact for one new subject, and approximate over folds. P-values are not corrected across rows."
)


class DecodingReport:
    def __init__(self, name: str, results: DecodingResults, figures: Figures) -> None:
        self.name, self.results, self.figures = name, results, figures
        self.scores = self._table("scores")
        self.simulated = bool(self.scores["simulated"].any())

    def _table(self, name: str) -> pd.DataFrame:
        return load_table(self.results.tables[name])

    def _picture(self, figure: Figure, name: str, title: str) -> Picture:
        return self.figures.add(figure, f"{self.name}_{name}", title, self.simulated)

    def section(self, max_steps: int | None) -> Section:
        options, section = self.results.options, Section(f"Decoding: {self.name}", simulated=self.simulated)
        section.blocks.append(f"Predicting {options.target} in {options.dataset}.")
        if self.results.planted:
            section.blocks.append(
                "Planted truth: each category has a weak pattern of its own, so decoders should beat chance."
            )
        if max_steps and (self.scores["steps"] == max_steps).any():
            cut = f"The networks were cut to {counted(max_steps, 'step')}, so their scores mean little."
            section.findings.append(cut)
            section.blocks.append(cut)
        self._add_scores(section)
        self._add_comparisons(section)
        self._add_details(section)
        if self.results.pairs:
            _add_pairs(section, load_table(self.results.pairs))
        return section

    def _add_scores(self, section: Section) -> None:
        pictures = []
        for split, rows in self.scores.groupby("split", sort=False):
            section.findings.append(finding(split, rows))
            pictures.append(self._picture(accuracy_figure(rows), f"accuracy_{split}", f"Accuracy, {split} split"))
        calibration = self.scores["calibration_runs"].map(lambda runs: str(runs).removesuffix(".0"), na_action="ignore")
        section.blocks += [
            Gallery(
                pictures, "Each dot is a subject, or all pooled, with its 95% interval. The dashed line is chance."
            ),
            table(self.scores.assign(interval=_intervals(self.scores), calibration=calibration), _SCORES, _TESTS),
        ]
        if calibration.notna().any():
            section.blocks.append(
                "A new subject's calibration runs, with their stimulus names, aligned them and were not scored."
            )

    def _add_comparisons(self, section: Section) -> None:
        if len(rows := self._table("comparisons")):
            columns = {key: key.title() for key in ("split", "decoder", "baseline", "subject")}
            columns |= {"difference": "Difference|+.1%", "interval": "95% interval"}
            listed = table(
                rows.assign(interval=_intervals(rows)), columns, "Balanced accuracy, on the same test trials."
            )
            section.blocks.append(Section("Decoders compared", [listed], folded=True))

    def _add_details(self, section: Section) -> None:
        pictures = [
            self._picture(curves_figure(steps), f"curve_{split}", f"Learning, {split} split")
            for split, steps in self._table("curves").groupby("split", sort=False)
        ]
        confusions = list(self._table("confusion").groupby(["split", "decoder"], sort=False))
        for (split, decoder), counts in confusions[:MOST_CONFUSIONS]:
            title = f"Confusions of {decoder}, {split} split"
            pictures.append(self._picture(confusion_figure(counts), f"confusion_{decoder}_{split}", title))
        caption = (
            "Confusions are summed over subjects. Learning curves show test accuracy, which never steered the training."
        )
        section.blocks.append(Section("Confusions and learning curves", [Gallery(pictures, caption)], folded=True))


def _add_pairs(section: Section, pairs: pd.DataFrame) -> None:
    section.findings.append(
        f"Leave-two-words-out matching was right for {pairs['accuracy'].mean():.1%} of pairs (chance 50%)."
    )
    columns = {"subject": "Subject", "accuracy": "Accuracy|.1%", "n_pairs": "Pairs|,", "p": "p|.3g"}
    section.blocks.append(table(pairs, columns, "Leave-two-words-out matching; chance is 50%."))


def finding(split: str, scores: pd.DataFrame) -> str:
    """Say what one split's scores show, and what that split can show."""
    question, caveat = SPLITS[split]
    parts, surprises = [], []
    for decoder, rows in scores.groupby("decoder", sort=False):
        rows = rows[rows["subject"] != "all"] if len(rows) > 1 else rows
        accuracy, rows = rows["balanced"].mean(), rows.dropna(subset="p")
        if rows.empty:
            parts.append(f"{decoder} {accuracy:.1%}, untested")
            continue
        above = int((rows["p"] <= ALPHA).sum())
        surprises.append(rows["p"].iloc[0] if len(rows) == 1 else bdtrc(above - 1, len(rows), ALPHA))
        verdict = "above chance" + (f" in {above} of {counted(len(rows), 'subject')}" if len(rows) > 1 else "")
        verdict = verdict if above else "not above chance"
        if not above and (floor := rows["smallest_p"].min()) > ALPHA:
            verdict = f"but this design and these permutations allow no p below about {floor:.2g}"
        parts.append(f"{decoder} {accuracy:.1%}, {verdict}")
    if len(parts) > 4:
        means = scores.groupby("decoder")["balanced"].mean()
        parts = [f"{len(parts)} decoders from {means.min():.1%} to {means.max():.1%}; the best of many is optimistic"]
    if split == "stimuli" and (scores[["p", "smallest_p"]] <= ALPHA).any(axis=None):
        caveat = "So there is no evidence of a category code."
        if min(surprises) * len(surprises) <= ALPHA:
            caveat = "This points to a code for the classes themselves."
        elif (scores["p"] <= ALPHA).any():
            caveat = "So many tests can give that by chance, so it is only weak evidence of a category code."
    if "calibration_runs" in scores and scores["calibration_runs"].notna().any():
        caveat += " Aligned decoders used that person's calibration runs, which were not scored."
    for reason, rows in scores.groupby("withheld") if "withheld" in scores else []:
        caveat += f" No p-value is given for {listing(unit_name(who) for who in rows['subject'].unique())}: {reason}."
    chance = " to ".join(dict.fromkeys(f"{level:.1%}" for level in (scores["chance"].min(), scores["chance"].max())))
    return f"Balanced accuracy on {question} ({split} split, chance {chance}): {'; '.join(parts)}. {caveat}"


def _intervals(rows: pd.DataFrame) -> list[str]:
    return [f"{low:.1%} to {high:.1%}" for low, high in zip(rows["ci_low"], rows["ci_high"])]


def published_section(path: Path, simulated: bool) -> Section:
    columns = {"row": "Row", "subject": "Subject", "measure": "Measure", "published": "Published|.4f"}
    columns |= {"ours": "Ours|.4f", "note": "Note"}
    rows = load_table(path).replace({"note": {"": None}})
    parts = [Section(str(name), [table(some, columns, "")]) for name, some in rows.groupby("table", sort=False)]
    return Section("Published scores beside ours", list(parts), simulated=simulated)

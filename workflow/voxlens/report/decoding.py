"""The sections on decoding."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import bdtrc

from voxlens.datasets.conditions import in_words
from voxlens.errors import counted, listing
from voxlens.files.storage import load_table
from voxlens.files.tables import column_name
from voxlens.report.content import Gallery, Picture, Section, table, unit_name
from voxlens.report.decoding_figures import confusion_figure, curves_figure
from voxlens.report.decoding_group import group_finding, group_table
from voxlens.report.decoding_maps import AccuracyReport
from voxlens.report.figures import Figures, decoder_colours
from voxlens.report.group_figure import ALPHA, CAPTION, group_figure
from voxlens.spaces.places import WHOLE
from voxlens.study.tasks.summary import DecodingResults

MOST_CONFUSIONS, MOST_UNFOLDED = 6, 12
_CALIBRATED = " Aligned decoders used that person's calibration runs, which were not scored."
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
    "direction": "Direction",
    "decoder": "Decoder",
    "region": "Region",
    "subject": "Subject",
    "balanced": "Balanced accuracy|.1%",
    "r": "r|+.3f",
    "interval": "95% interval",
    "chance": "Chance|.1%",
    "p": "p|.3g",
    "test": "Test",
    "top1": "Top-1|.1%",
    "top3": "Top-3|.1%",
    "pairwise": "Pairwise|.1%",
    "auc": "AUC|.3f",
    "r2": "R²|.3f",
    "chosen": "Chosen",
    "withheld": "No p, as",
    "n_test": "Trials|,",
    "calibration": "Calibration runs",
}
_NUMERIC_TESTS = "r and R² compare predicted and true values within each fold. P-values are not corrected across rows."
_TESTS = (
    "Balanced accuracy is the mean of the classes' accuracies; the interval, chance and p refer to it. "
    "The refit test repeats all fitting for every permutation of the "
    "labels, and refit-t takes the null's mean and spread from ten. The held-out test permutes the labels of fixed "
    "predictions: it is exact for one new subject, and approximate over folds. P-values are not corrected across rows."
)


class DecodingReport:
    def __init__(self, name: str, results: DecodingResults, figures: Figures) -> None:
        self.name, self.results, self.figures = name, results, figures
        self.maps = AccuracyReport(name, results.maps, results.numeric, figures) if results.maps else None
        self.scores = self._table("scores") if results.tables else pd.DataFrame(columns=["simulated", "centred"])
        mapped = self.maps.facts if self.maps else []
        self.simulated = bool(self.scores["simulated"].any()) or any(facts["simulated"] for facts in mapped)
        self.centred = list(self.scores[self.scores["centred"].astype(str) == "True"].get("decoder", []))
        self.centred += [
            one.decoder for one, facts in zip(results.maps.mapped if results.maps else [], mapped) if facts["centred"]
        ]

    def _table(self, name: str) -> pd.DataFrame:
        return load_table(self.results.tables[name])

    def _picture(self, figure: Figure, name: str, title: str) -> Picture:
        return self.figures.add(figure, f"{self.name}_{name}", title, self.simulated)

    def section(self, max_steps: int | None, allowance: int) -> Section:
        options, section = self.results.options, Section(f"Decoding: {self.name}", simulated=self.simulated)
        subset = f", in the trials with {in_words(options.only)}" if options.only else ""
        section.blocks.append(f"Predicting {options.target} in {options.dataset}{subset}.")
        if self.results.planted:
            section.blocks.append(
                "Planted truth: each category has a weak pattern of its own, so decoders should beat chance."
            )
        if self.results.tables:
            if max_steps and (self.scores["steps"] == max_steps).any():
                cut = f"The networks were cut to {counted(max_steps, 'step')}, so their scores mean little."
                section.findings.append(cut)
                section.blocks.append(cut)
            self._add_group(section)
            self._add_scores(section)
            self._add_comparisons(section)
            self._add_details(section)
        if self.maps:
            section.blocks.append(searchlights := self.maps.section(allowance))
            section.findings += searchlights.findings
        if self.results.pairs:
            _add_pairs(section, load_table(self.results.pairs))
        return section

    def _add_group(self, section: Section) -> None:
        group, numeric, pictures = self._table("group"), self.results.numeric, []
        colours, scores = decoder_colours(self.results.decoders), _directed(self.scores)
        for (split, direction), rows in _directed(group).groupby(["split", "direction"], sort=False):
            theirs = scores[(scores["split"] == split) & (scores["direction"] == direction)]
            section.findings.append(self._finding(split, direction, rows, theirs))
            people = theirs[theirs["subject"] != "all"].rename(columns={"r" if numeric else "balanced": "value"})
            figure = group_figure(rows, people, "decoder", colours, self._measure, percent=not numeric)
            title = f"{self.results.options.target}, {split} split" + (f", {direction}" if direction else "")
            pictures.append(self._picture(figure, "_".join(filter(None, ["accuracy", split, direction])), title))
        if group.empty:
            section.findings.append("No region had voxels with data in all the subjects of a decoder.")
            return
        section.blocks += [Gallery(pictures, f"{CAPTION} The dashed line is chance."), group_table(group, numeric)]

    @property
    def _measure(self) -> str:
        return "Correlation of predicted and true values" if self.results.numeric else "Balanced accuracy"

    def _finding(self, split: str, direction: str, group: pd.DataFrame, scores: pd.DataFrame) -> str:
        numeric, (question, caveat) = self.results.numeric, SPLITS[split]
        if not (direction or numeric) and group["region"].nunique() == group["n"].max() == 1:
            return finding(split, scores.dropna(subset="balanced"))
        if direction:
            question, caveat = (
                f"the other side, {direction}",
                "Only a code that both sides share scores here; whether other classes would is not tested.",
            )
        elif split == "runs" and column_name(self.results.options.target) == "stimulus":
            caveat = ""
        elif numeric and split != "subjects":
            caveat = (
                "" if split == "stimuli" else "Where each stimulus has one value, telling stimuli apart scores too."
            )
        elif split == "stimuli" and (group["smallest_p"] <= ALPHA).any():
            found = (group["pfwe"] * group["decoder"].nunique() <= ALPHA).any()
            caveat = (
                "This points to a code for the classes themselves."
                if found
                else "That is no firm evidence of a category code."
            )
        if scores["calibration_runs"].notna().any():
            caveat += _CALIBRATED
        chance = "" if numeric else f", chance {group['chance'].mean():.1%}"
        return (
            f"{self._measure} on {question} ({split} split{chance}). {group_finding(group, numeric)} {caveat}".strip()
        )

    def _add_scores(self, section: Section) -> None:
        calibration = self.scores["calibration_runs"].map(lambda runs: str(runs).removesuffix(".0"), na_action="ignore")
        rows = self.scores.assign(interval=_intervals(self.scores, self.results.numeric), calibration=calibration)
        blocks: list = [table(_without_whole(rows), _SCORES, _NUMERIC_TESTS if self.results.numeric else _TESTS)]
        if calibration.notna().any():
            blocks.append(
                "A new subject's calibration runs, with their stimulus names, aligned them and were not scored."
            )
        section.blocks.append(Section("Each subject", blocks, folded=len(rows) > MOST_UNFOLDED))

    def _add_comparisons(self, section: Section) -> None:
        if len(rows := self._table("comparisons")):
            columns = {key: key.title() for key in ("split", "direction", "region", "decoder", "baseline", "subject")}
            columns |= {"difference": "Difference|+.1%", "interval": "95% interval"}
            rows = _without_whole(rows.assign(interval=_intervals(rows)))
            listed = table(rows, columns, "Balanced accuracy, on the same test trials.")
            section.blocks.append(Section("Decoders compared", [listed], folded=True))

    def _add_details(self, section: Section) -> None:
        pictures = [
            self._picture(curves_figure(steps), f"curve_{split}", f"Learning, {split} split")
            for split, steps in self._table("curves").groupby("split", sort=False)
        ]
        confusions = _directed(self._table("confusion"))
        places = list(confusions["region"].unique())
        for (split, direction, decoder, region), counts in list(
            confusions.groupby(["split", "direction", "decoder", "region"], sort=False)
        )[:MOST_CONFUSIONS]:
            named = "" if region == WHOLE else region
            title = ", ".join(filter(None, [f"Confusions of {decoder}", f"{split} split", direction, named]))
            name = "_".join(
                filter(None, ["confusion", decoder, split, direction, named and str(places.index(region) + 1)])
            )
            pictures.append(self._picture(confusion_figure(counts), name, title))
        caption = (
            "Confusions are summed over subjects. Learning curves show test accuracy, which never steered the training."
        )
        if pictures:
            section.blocks.append(Section("Confusions and learning curves", [Gallery(pictures, caption)], folded=True))


def _directed(rows: pd.DataFrame) -> pd.DataFrame:
    """Give a plain decoding an empty direction, by which it can be grouped."""
    return rows.astype({"direction": object}).fillna({"direction": ""})


def _without_whole(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns="region") if (rows["region"] == WHOLE).all() else rows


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
        caveat += _CALIBRATED
    for reason, rows in scores.groupby("withheld") if "withheld" in scores else []:
        caveat += f" No p-value is given for {listing(unit_name(who) for who in rows['subject'].unique())}: {reason}."
    chance = " to ".join(dict.fromkeys(f"{level:.1%}" for level in (scores["chance"].min(), scores["chance"].max())))
    return f"Balanced accuracy on {question} ({split} split, chance {chance}): {'; '.join(parts)}. {caveat}"


def _intervals(rows: pd.DataFrame, numeric: bool = False) -> list[str | None]:
    style = "+.3f" if numeric else ".1%"
    return [
        None if pd.isna(low) else f"{low:{style}} to {high:{style}}"
        for low, high in zip(rows["ci_low"], rows["ci_high"])
    ]


def published_section(path: Path, simulated: bool) -> Section:
    columns = {"row": "Row", "subject": "Subject", "measure": "Measure", "published": "Published|.4f"}
    columns |= {"ours": "Ours|.4f", "note": "Note"}
    rows = load_table(path).replace({"note": {"": None}})
    parts = [Section(str(name), [table(some, columns, "")]) for name, some in rows.groupby("table", sort=False)]
    return Section("Published scores beside ours", list(parts), simulated=simulated)

"""The sections on decoding."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import bdtrc

from voxlens.datasets.conditions import in_words
from voxlens.errors import counted, listing
from voxlens.files.storage import load_json, load_table
from voxlens.files.tables import column_name
from voxlens.report.content import Gallery, Lead, Picture, Section, unit_name
from voxlens.report.data import DataReport
from voxlens.report.decoding_figures import confusion_figure, curves_figure
from voxlens.report.decoding_group import group_finding, group_table, without_whole
from voxlens.report.decoding_lead import group_plot, lead_text, measure_name, setting
from voxlens.report.decoding_maps import AccuracyReport
from voxlens.report.figures import Figures, decoder_colours
from voxlens.report.group_figure import LEAD_POINTS, MOST_POINTS
from voxlens.report.pvalues import ALPHA, p_text
from voxlens.report.tables import table, with_floors, with_intervals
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
    "interval": "95% interval|s",
    "chance": "Chance|.1%",
    "p": "p|p",
    "test": "Test|s",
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
_UNCORRECTED = "P-values are not corrected across rows."


class DecodingReport:
    def __init__(self, name: str, results: DecodingResults, data: DataReport, figures: Figures) -> None:
        self.name, self.results, self.figures = name, results, figures
        self.maps = AccuracyReport(name, results.maps, results.numeric, data, figures) if results.maps else None
        self.scores, self.group = (
            self._table(table) if results.tables else pd.DataFrame() for table in ("scores", "group")
        )
        self.procedures = load_json(results.facts)["procedures"] if results.facts else []
        self.simulated = data.simulated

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
        leads = []
        if self.results.tables:
            if max_steps and (self.scores["steps"] == max_steps).any():
                section.warnings.append(
                    f"The networks were cut to {counted(max_steps, 'step')}, so their scores mean little."
                )
            leads.append(self._add_group(section))
            self._add_scores(section)
            self._add_comparisons(section)
            self._add_details(section)
        if self.maps:
            section.blocks.append(searchlights := self.maps.section(options.target, allowance))
            leads += filter(None, [searchlights.lead])
        if self.results.pairs:
            leads.append(_add_pairs(section, load_table(self.results.pairs)))
        section.lead = Lead.joined(leads)
        return section

    def _add_group(self, section: Section) -> Lead:
        group, scores, numeric = _directed(self.group), _directed(self.scores), self.results.numeric
        if group.empty:
            return Lead("No region had voxels with data in all the subjects of a decoder.")
        colours, target = decoder_colours(self.results.decoders), self.results.options.target
        for (split, direction), rows in group.groupby(["split", "direction"], sort=False):
            theirs = scores[(scores["split"] == split) & (scores["direction"] == direction)]
            section.findings.append(self._finding(split, direction, rows, theirs))
            if len(group) > LEAD_POINTS:
                plot, title = group_plot(rows, theirs, colours, numeric), f"{target}, {setting(split, direction)}"
                name = "_".join(filter(None, ["accuracy", split, direction]))
                picture = self._picture(plot.figure(MOST_POINTS), name, title)
                section.blocks.append(Gallery([picture], plot.caption(MOST_POINTS)))
        section.blocks.append(group_table(self.group, numeric))
        plot = group_plot(group, scores, colours, numeric)
        picture = self._picture(plot.figure(LEAD_POINTS), "summary", f"Decoding of {target}")
        return Lead(lead_text(target, group, numeric), [picture], plot.caption(LEAD_POINTS))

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
        measure = measure_name(numeric)
        return f"{measure} on {question} ({split} split{chance}). {group_finding(group, numeric)} {caveat}".strip()

    def _add_scores(self, section: Section) -> None:
        calibration = self.scores["calibration_runs"].map(lambda runs: str(runs).removesuffix(".0"), na_action="ignore")
        rows = with_intervals(self.scores.assign(calibration=calibration), "+.3f" if self.results.numeric else ".1%")
        blocks: list = [table(with_floors(without_whole(rows)), _SCORES, _UNCORRECTED)]
        if calibration.notna().any():
            blocks.append(
                "A new subject's calibration runs, with their stimulus names, aligned them and were not scored."
            )
        section.blocks.append(Section("Each subject", blocks, folded=len(rows) > MOST_UNFOLDED))

    def _add_comparisons(self, section: Section) -> None:
        if len(rows := self._table("comparisons")):
            columns = {key: key.title() for key in ("split", "direction", "region", "decoder", "baseline", "subject")}
            columns |= {"difference": "Difference|+.1%", "interval": "95% interval|s"}
            rows = without_whole(with_intervals(rows, "+.1%"))
            listed = table(rows, columns, "Balanced accuracy, on the same test trials.")
            section.blocks.append(Section("Decoders compared", [listed], folded=True))

    def _add_details(self, section: Section) -> None:
        """Draw the confusions of the best results, and the networks' learning."""
        keys, pictures = ["split", "direction", "decoder", "region"], []
        confusions = dict(list(_directed(self._table("confusion")).groupby(keys)))
        places, best = list(self.group["region"].unique()), _directed(self.group).dropna(subset="mean")
        best = best.nlargest(MOST_CONFUSIONS, "mean").sort_index() if confusions else best[:0]
        for split, direction, decoder, region in best[keys].to_numpy():
            named = "" if region == WHOLE else f" in {region}"
            name = "_".join(
                filter(None, ["confusion", decoder, split, direction, named and str(places.index(region) + 1)])
            )
            figure = confusion_figure(confusions[split, direction, decoder, region])
            pictures.append(self._picture(figure, name, f"{decoder}{named}, {setting(split, direction)}"))
        if pictures:
            some = f" The best {len(pictures)} results are drawn." if len(confusions) > len(pictures) else ""
            gallery = Gallery(pictures, f"What each class was taken for, summed over subjects.{some}")
            section.blocks.append(Section("Confusions", [gallery]))
        curves = [
            self._picture(curves_figure(steps), f"curve_{split}", f"Learning, {split} split")
            for split, steps in self._table("curves").groupby("split", sort=False)
        ]
        if curves:
            gallery = Gallery(curves, "Top-1 accuracy on the test trials, which never steered the training.")
            section.blocks.append(Section("Learning curves", [gallery], folded=True))


def _directed(rows: pd.DataFrame) -> pd.DataFrame:
    """Give a plain decoding an empty direction, by which it can be grouped."""
    return rows.astype({"direction": object}).fillna({"direction": ""})


def _add_pairs(section: Section, pairs: pd.DataFrame) -> Lead:
    columns = {"subject": "Subject", "accuracy": "Accuracy|.1%", "n_pairs": "Pairs|,", "p": "p|p"}
    caption = "How often two left-out words were matched with their responses. Chance is 50%."
    section.blocks.append(Section("Matching words by their features", [table(pairs, columns, caption)]))
    return Lead(f"Word features matched {pairs['accuracy'].mean():.1%} of left-out pairs (chance 50%).")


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
            verdict = f"but this design and these permutations allow no p below about {p_text(floor)}"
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


def published_section(path: Path, simulated: bool) -> Section:
    columns = {"row": "Row", "subject": "Subject", "measure": "Measure", "published": "Published|.4f"}
    columns |= {"ours": "Ours|.4f", "note": "Note"}
    rows = load_table(path).replace({"note": {"": None}})
    parts = [Section(str(name), [table(some, columns)]) for name, some in rows.groupby("table", sort=False)]
    return Section("Published scores beside ours", list(parts), simulated=simulated)

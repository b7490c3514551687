"""The sections on decoding."""

import pandas as pd
from matplotlib.figure import Figure

from voxlens.datasets.conditions import in_words
from voxlens.decoding.result_files import DecodingFiles
from voxlens.decoding.tables import NO_VOXELS
from voxlens.decoding.words.confounds import ConfoundsReport
from voxlens.decoding.words.figures import confusion_figure, curves_figure
from voxlens.decoding.words.group import group_table, score_table, what_it_shows, without_whole
from voxlens.decoding.words.lead import group_plot, lead_text, setting
from voxlens.decoding.words.maps import AccuracyReport
from voxlens.errors import counted, in_prose
from voxlens.files.storage import load_json
from voxlens.report.account import Account, Page
from voxlens.report.content import Gallery, Lead, Picture, Section, unit_name
from voxlens.report.data import DataReport
from voxlens.report.figures import Figures, decoder_colours
from voxlens.report.group_figure import LEAD_POINTS, MOST_POINTS, GroupPlot
from voxlens.report.maps import Layer
from voxlens.report.tables import table, with_intervals
from voxlens.results.result import Result
from voxlens.spaces.places import WHOLE
from voxlens.spaces.space import Space

MOST_CONFUSIONS, MOST_UNFOLDED = 6, 12
_SCORES = {
    "split": "Split",
    "direction": "Direction",
    "decoder": "Decoder",
    "region": "Region",
    "subject": "Subject",
    "balanced": "Balanced accuracy|.1%",
    "r": "r|+.3f",
    "inflated": "Inflated|s",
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


class DecodingAccount(Account[DecodingFiles]):
    def __init__(self, result: Result[DecodingFiles], data: DataReport, figures: Figures) -> None:
        super().__init__(result, data, figures)
        self.options, self.scores, self.group = self.files.options, result.table("scores"), result.table("group")
        self.maps = AccuracyReport(result, self.files.maps, data, figures) if self.files.maps else None
        self.procedures = load_json(self.files.facts)["procedures"] if self.files.facts else []
        self.confounds = None
        if "confounds" in self.files.tables:
            self.confounds = ConfoundsReport(result.table("confounds"), self.options.target, self.options.alpha)

    def summary(self) -> GroupPlot | None:
        return None if self.group.empty else self._plot(_directed(self.group), _directed(self.scores))

    def _plot(self, group: pd.DataFrame, scores: pd.DataFrame) -> GroupPlot:
        colours = decoder_colours(self.files.decoders)
        return group_plot(group, scores, colours, self.files.numeric, self.options.criterion)

    @property
    def mapped_units(self) -> list[str]:
        return list(self.maps.units) if self.maps else []

    def layers(self, unit: str) -> tuple[list[Layer], Space]:
        assert self.maps
        return self.maps.layers(unit)

    def _picture(self, figure: Figure, name: str, title: str) -> Picture:
        return self.figures.add(figure, f"{self.name}_{name}", title, self.simulated)

    def section(self, page: Page) -> Section:
        options, max_steps = self.options, self.files.max_steps
        section = Section(f"Decoding: {self.name}", simulated=self.simulated)
        if options.only:
            section.blocks.append(f"Only the trials with {in_words(options.only)} were used.")
        if self.files.planted:
            section.blocks.append(
                "Planted truth: each category has a weak pattern of its own, so decoders should beat chance."
            )
        leads = []
        if self.files.facts:
            if max_steps and (self.scores["steps"] == max_steps).any():
                section.warnings.append(
                    f"The networks were cut to {counted(max_steps, 'step')}, so their scores mean little."
                )
            leads.append(self._add_group(section))
            self._add_scores(section)
            self._add_comparisons(section)
            self._add_details(section)
        if self.maps:
            section.blocks.append(searchlights := self.maps.section(options.target, page.allowance))
            leads += filter(None, [searchlights.lead])
        if options.features:
            leads.append(_add_pairs(section, self.result.table("leave_two_out")))
        if self.confounds:
            self.confounds.add_to(section)
        section.lead = Lead.joined(leads)
        return section

    def _add_group(self, section: Section) -> Lead:
        group, scores, numeric = _directed(self.group), _directed(self.scores), self.files.numeric
        if group.empty:
            return Lead("No region had voxels with data in all the subjects of a decoder.")
        target, criterion = self.options.target, self.options.criterion
        for (split, direction), rows in group.groupby(["split", "direction"], sort=False):
            theirs = scores[(scores["split"] == split) & (scores["direction"] == direction)]
            if reading := what_it_shows(split, rows, target, numeric, criterion):
                section.findings.append(f"Decoding {setting(split, direction)} (the {split} split): {reading}")
            if len(group) > LEAD_POINTS:
                plot, title = self._plot(rows, theirs), f"{target}, {setting(split, direction)}"
                name = "_".join(filter(None, ["accuracy", split, direction]))
                picture = self._picture(plot.figure(MOST_POINTS), name, title)
                section.blocks.append(Gallery([picture], plot.caption(MOST_POINTS)))
        section.blocks.append(group_table(self.group, numeric))
        for reason, rows in (
            scores[scores["withheld"] != NO_VOXELS].groupby("withheld") if group["pfwe"].notna().any() else []
        ):
            who = in_prose(map(unit_name, rows["subject"].unique()), 6)
            section.warnings.append(f"No p-value is given for {who}: {reason}.")
        plot = self._plot(group, scores)
        picture = self._picture(plot.figure(LEAD_POINTS), "summary", f"Decoding of {target}")
        return Lead(lead_text(target, group, numeric, criterion), [picture], plot.caption(LEAD_POINTS))

    def _add_scores(self, section: Section) -> None:
        calibration = self.scores["calibration_runs"].map(lambda runs: str(runs).removesuffix(".0"), na_action="ignore")
        rows, style = self.scores.assign(calibration=calibration), "+.3f" if self.files.numeric else ".1%"
        blocks: list = [score_table(rows, _SCORES, style, _UNCORRECTED)]
        if calibration.notna().any():
            blocks.append(
                "A new subject's calibration runs, with their stimulus names, aligned them and were not scored."
            )
        section.blocks.append(Section("Each subject", blocks, folded=len(rows) > MOST_UNFOLDED))

    def _add_comparisons(self, section: Section) -> None:
        if len(rows := self.result.table("comparisons")):
            columns = {key: key.title() for key in ("split", "direction", "region", "decoder", "baseline", "subject")}
            columns |= {"difference": "Difference|+.1%", "interval": "95% interval|s"}
            rows = without_whole(with_intervals(rows, "+.1%"))
            listed = table(rows, columns, "Balanced accuracy, on the same test trials.")
            section.blocks.append(Section("Decoders compared", [listed], folded=True))

    def _add_details(self, section: Section) -> None:
        """Draw the confusions of the best results, and the networks' learning."""
        keys, pictures = ["split", "direction", "decoder", "region"], []
        confusions = dict(list(_directed(self.result.table("confusion")).groupby(keys)))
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
            for split, steps in self.result.table("curves").groupby("split", sort=False)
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

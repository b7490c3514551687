"""What the report says of decoding from the confounds alone."""

from collections.abc import Iterator

import pandas as pd

from voxlens.decoding.confounds import GROUP
from voxlens.decoding.result_files import CONFOUND_PERMUTATIONS
from voxlens.errors import in_prose
from voxlens.report.content import MOST_NAMED, Section
from voxlens.report.motion import subjects_named
from voxlens.report.pvalues import p_phrase
from voxlens.report.tables import table, with_floors


class ConfoundsReport:
    """One decoding analysis's table of the confounds alone."""

    def __init__(self, rows: pd.DataFrame, target: str, alpha: float) -> None:
        self.rows, self.target, self.alpha = rows, target, alpha
        self.group = self.rows[(self.rows["subject"] == GROUP) & self.rows["p"].notna()]
        self.people = self.rows[self.rows["subject"] != GROUP]
        self.style = "+.2f" if (self.rows["measure"] == "r").any() else ".1%"

    def add_to(self, section: Section) -> None:
        if (rows := self.rows)["confounds"].isna().all():
            return
        if self.group.empty:
            reasons = in_prose(rows["withheld"].dropna().unique())
            text = f"Whether the confounds alone decode {self.target} could not be tested, as {reasons}."
        elif self.group["p"].min() <= self.alpha:
            section.warnings.append(text := self._warning())
        elif self.group["smallest_p"].min() > self.alpha:
            text = f"The runs are too few to test whether the confounds alone decode {self.target} ({self._score()})."
        else:
            text = f"The confounds alone did not significantly decode {self.target} ({self._score()})."
        columns = {"subject": "Subject", "direction": "Direction", "confounds": "Confounds|,.0f"}
        columns |= {
            "score": f"Score|{self.style}",
            "chance": f"Chance|{self.style}",
            "p": "p|p",
            "withheld": "No p, as",
        }
        caption = "Head motion and any other measured confounds, fitted like voxels and decoded in held-out runs."
        shown = rows if self.people["subject"].nunique() > 1 else self.people
        listed = table(with_floors(shown), columns, caption)
        section.blocks.append(Section("Decoding from the confounds alone", [text, listed]))

    def _score(self) -> str:
        best = self.group.loc[self.group["p"].idxmin()]
        test = p_phrase([best["p"]], corrected=len(self.group) > 1)
        if best["measure"] == "r":
            return f"r = {best['score']:+.2f}; {test}"
        return f"{best['score']:.1%}, where chance is {best['chance']:.1%}; {test}"

    def _warning(self) -> str:
        clearest = self.people[self.people["p"] <= self.alpha].sort_values("score", ascending=False)["subject"].unique()
        who = ""
        if len(clearest) and self.people["subject"].nunique() > 1:
            who = f", most clearly in {subjects_named(clearest, MOST_NAMED)}"
        return (
            f"Head motion and the other confounds alone decode {self.target} ({self._score()}){who}. No regression "
            "removes all their traces from the images, so any decoding here may reflect them and not brain activity."
        )

    def methods(self) -> Iterator[str]:
        if len(self.group):
            yield (
                "As a control, the time courses of head motion and of any other measured confounds were fitted like "
                "voxels, and the labels were decoded from their betas by ridge regression in held-out runs, with "
                f"{CONFOUND_PERMUTATIONS} permutations."
            )

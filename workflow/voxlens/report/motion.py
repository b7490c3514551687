"""What the report says of each run's head motion."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import pandas as pd

from voxlens.datasets.motion import DISPLACEMENT_LIMIT, HEAD_RADIUS
from voxlens.datasets.task_motion import LEVEL
from voxlens.errors import counted, in_prose
from voxlens.parallel import blocks
from voxlens.report.content import MOST_NAMED, Section
from voxlens.report.tables import MOST_ROWS, table
from voxlens.types import Facts

# A run moved much if its mean or largest displacement in mm, or its share of moved scans, is above these.
MUCH = {"mean": 0.5, "largest": 3.0, "moved": 0.2}
MOST_UNFOLDED = 12
_RUNS = {"subject": "Subject", "run": "Run", "mean": "Mean, mm|.2f", "largest": "Largest, mm|.2f"}
_RUNS |= {"moved": f"Scans over {DISPLACEMENT_LIMIT:g} mm|.1%", "note": "Note"}
_CAPTION = (
    f"Framewise displacement. A run moved much if its mean is over {MUCH['mean']:g} mm, its largest over "
    f"{MUCH['largest']:g} mm, or more than {MUCH['moved']:.0%} of its scans are over {DISPLACEMENT_LIMIT:g} mm."
)


class MotionReport:
    def __init__(self, runs: Mapping[str, Sequence[Facts]]) -> None:
        """Take each subject's `RunMotion` records."""
        self.subjects = list(runs)
        self.rows = pd.DataFrame({"subject": subject, **run} for subject, theirs in runs.items() for run in theirs)

    @property
    def _moved_much(self) -> pd.Series:
        return (self.rows[list(MUCH)] > pd.Series(MUCH)).any(axis=1)

    @property
    def _too_short(self) -> pd.Series:
        return self.rows["needs_expansion"] & ~self.rows["has_expansion"]

    def _who(self, marked: pd.Series, most: int) -> str:
        return subjects_named(self.rows["subject"][marked].unique(), most)

    def _summary(self) -> str:
        means = self.rows["mean"]
        spread = f" ({means.min():.2f} to {means.max():.2f} mm by run)" if len(means) > 1 else ""
        return f"averaged {means.mean():.2f} mm{spread}, and was at most {self.rows['largest'].max():.2f} mm"

    def blocks(self) -> Iterator[str | Section]:
        if (rows := self.rows).empty:
            yield "Head motion was not checked, as these data came without motion parameters."
            return
        yield f"Head motion: framewise displacement {self._summary()}."
        if unknown := [subject for subject in self.subjects if subject not in set(rows["subject"])]:
            yield f"There were no motion parameters for {counted(len(unknown), 'subject')}: {in_prose(unknown, 6)}."
        marks = {"moved much": self._moved_much, "26 motion regressors": rows["has_expansion"]}
        notes = [", ".join(note for note, marked in marks.items() if marked[row]) or None for row in rows.index]
        # No result file holds these rows, so none may be cut.
        tables: list = [table(rows.assign(note=notes)[part], _RUNS, _CAPTION) for part in blocks(len(rows), MOST_ROWS)]
        yield Section("Head motion in each run", tables, folded=len(rows) > MOST_UNFOLDED)

    def concerns(self, dataset: str) -> Iterator[str]:
        if (rows := self.rows).empty:
            return
        if len(much := rows[self._moved_much].sort_values("mean", ascending=False)):
            runs = (
                f"run {row.run} of subject {row.subject} (mean {row.mean:.2f} mm, largest {row.largest:.1f} mm, "
                f"{row.moved:.0%} of scans over {DISPLACEMENT_LIMIT:g} mm)"
                for row in much.itertuples()
            )
            yield (
                f"In {dataset}, the head moved much in {len(much)} of {counted(len(rows), 'run')}, which stayed in: "
                f"{in_prose(runs, MOST_NAMED)}."
            )
        if (needed := rows["needs_expansion"]).any():
            text = f"In {dataset}, head motion differed between conditions in {self._who(needed, MOST_NAMED)}"
            if rows["has_expansion"].any():
                text += ", so 26 motion regressors were used in place of six, which may not remove all its traces"
            if short := self._too_short.sum():
                text += f"; {counted(short, 'run')} had too few scans for those regressors, and may show its traces"
            yield f"{text}."
        if rows.groupby("subject")["has_expansion"].any().nunique() > 1:
            yield (
                "Their betas are therefore noisier than the other subjects'. Before comparing groups, set "
                "`confounds: [motion, spin_history]` to treat everybody alike."
            )

    def methods(self) -> Iterator[str]:
        if (rows := self.rows).empty:
            return
        yield f"Framewise displacement (Power et al. 2012), at a radius of {HEAD_RADIUS} mm, {self._summary()}."
        if (needed := rows["needs_expansion"]).any():
            short = self._too_short.sum()
            exception = f", except in {counted(short, 'run')} with too few scans" if short else ""
            yield (
                f"In {self._who(needed, 12)}, head motion differed between conditions (p ≤ {LEVEL:g} against circular "
                "shifts in time), so the model also held the parameters' derivatives, the squares of both, and the "
                f"framewise displacement of each scan and of the one before{exception}."
            )


def subjects_named(subjects: Collection[str], most: int) -> str:
    return f"subject{'s' if len(subjects) > 1 else ''} {in_prose(subjects, most)}"

"""The tasks that match the data of a study's contrasts, and test them."""

from typing import NamedTuple

import pandas as pd

from voxlens.datasets.conditions import comparable
from voxlens.datasets.subjects import participants_column
from voxlens.errors import InputError, listing, suggestion
from voxlens.files.storage import load_arrays, load_table
from voxlens.stats.contrasts import CELL
from voxlens.study.options import ContrastOptions
from voxlens.study.tasks.task import Given, Input, Output, Record, Task


class MatchTrials(Task):
    script = "match_trials"

    dataset: Input
    unused: list[str]
    dropped: list[int]  # Places among the trials of the stimuli in use, since an import may leave the others out.
    matched: Output


class EffectFiles(Record):
    subjects: Input  # A decoding's scores, or a comparison's similarities.
    group: Input | None = None  # Of a decoding.
    resampled: Input | None = None  # Of a comparison.

    def load(self) -> pd.DataFrame:
        """Return each subject's `effect` above chance, with the variance that all of them have in common."""
        rows = load_table(self.subjects)
        if not self.group:
            resampled = load_arrays(str(self.resampled))[1]["similarities"]
            return rows.assign(effect=rows["similarity"], shared=0.0, resampled=list(resampled))
        cell = ["region", "split", "direction", "decoder"]
        rows = rows[rows["subject"] != "all"].merge(load_table(self.group)[[*cell, "shared_sd"]], "left", on=cell)
        return rows.assign(effect=rows["balanced"].fillna(rows["r"]) - rows["chance"], shared=rows["shared_sd"] ** 2)


class Groups(NamedTuple):
    members: dict[str, bool]  # Of each subject in the two groups, whether they are in the first.
    names: tuple[str, str]

    @property
    def sizes(self) -> list[int]:
        return [list(self.members.values()).count(side) for side in (True, False)]


class People(Record):
    """Whom a contrast compares."""

    options: ContrastOptions
    subjects: list[str]  # Those who are in all of its analyses.
    participants: Given | None  # If it is between groups.

    def groups(self) -> Groups:
        path, column = str(self.participants), str(self.options.between)
        entries = participants_column(path, column, self.subjects)
        held = {comparable(entry): entry for entry in sorted(entries.values(), key=str.casefold)}
        names = [str(name) for name in self.options.groups] or list(held.values())
        for name in names:
            if comparable(name) not in held:
                raise InputError(f"No subject has the {column} '{name}' in {path}. {suggestion(name, held.values())}")
        if len(names) != 2:
            raise InputError(f"{path} gives the subjects the {column} {listing(names)}. Name two of them as `groups`.")
        first, second = map(comparable, names)
        chosen = {subject: comparable(entry) for subject, entry in entries.items()}
        members = {subject: entry == first for subject, entry in chosen.items() if entry in (first, second)}
        return Groups(members, (held[first], held[second]))


class Contrast(People):
    effects: dict[str, EffectFiles]  # By analysis.
    matched_effects: dict[str, EffectFiles]  # Those of their copies, if its sides have unequal data.
    matched: str | None  # What those were matched to.
    withheld: str | None  # Why unequal data could not be.
    seed: int

    def load(self) -> pd.DataFrame:
        """Return the effects to test, of all its analyses."""
        rows = _stacked(self.effects)
        if self.matched_effects:
            # Fewer trials may hide a fault of the design, such as one order in all runs, but do not mend it.
            keys, whole = [name for name in ("analysis", "subject", *CELL) if name in rows], rows
            rows = _stacked(self.matched_effects)
            reasons = rows[keys].merge(whole.reindex(columns=[*keys, "withheld"]), "left", on=keys)["withheld"]
            rows["withheld"] = reasons.astype(object).where(reasons.notna(), rows.get("withheld"))
        return rows.assign(withheld=self.withheld) if self.withheld else rows


def _stacked(effects: dict[str, EffectFiles]) -> pd.DataFrame:
    return pd.concat([files.load().assign(analysis=name) for name, files in effects.items()], ignore_index=True)


class ContrastEffects(Task):
    script = "contrast_effects"

    contrasts: dict[str, Contrast]
    table: Output

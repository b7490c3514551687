"""The task that tests a study's contrasts."""

import pandas as pd

from voxlens.datasets.conditions import comparable
from voxlens.datasets.subjects import participants_column
from voxlens.errors import InputError, listing, suggestion
from voxlens.files.storage import load_arrays, load_table
from voxlens.study.options import ContrastOptions
from voxlens.study.tasks.task import Given, Input, Output, Record, Task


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


class Contrast(Record):
    options: ContrastOptions
    subjects: list[str]  # Those who are in all of its analyses.
    effects: dict[str, EffectFiles]  # By analysis.
    participants: Given | None
    seed: int

    def groups(self) -> tuple[dict[str, bool], str]:
        """Say of each subject in the two groups whether they are in the first, and name their difference."""
        path, column = str(self.participants), str(self.options.between)
        entries = participants_column(path, column, self.subjects)
        held = {comparable(entry): entry for entry in sorted(entries.values())}
        names = [str(name) for name in self.options.groups] or list(held.values())
        for name in names:
            if comparable(name) not in held:
                raise InputError(f"No subject has the {column} '{name}' in {path}. {suggestion(name, held.values())}")
        if len(names) != 2:
            raise InputError(f"{path} gives the subjects the {column} {listing(names)}. Name two of them as `groups`.")
        first, second = map(comparable, names)
        chosen = {subject: comparable(entry) for subject, entry in entries.items()}
        members = {subject: entry == first for subject, entry in chosen.items() if entry in (first, second)}
        return members, f"{held[first]} minus {held[second]}"


class ContrastEffects(Task):
    script = "contrast_effects"

    contrasts: dict[str, Contrast]
    table: Output

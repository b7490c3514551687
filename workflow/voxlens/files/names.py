"""Join stimuli by name, however each file spells them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxlens.errors import InputError, listing
from voxlens.types import Array

IMAGE_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def stimulus_name(text: str) -> str:
    """Return the stimulus that a cell or file name stands for: 'scenes/beach 1.JPG' is 'beach 1'."""
    text = unicodedata.normalize("NFC", text.strip())  # macOS stores accents in file names decomposed.
    while text.lower().endswith(IMAGE_SUFFIXES):  # A converted file may be called img0.jpg.png.
        text = re.split(r"[/\\]", text)[-1].rpartition(".")[0].strip()
    return text


def as_stimuli(names: Iterable[str]) -> tuple[str, ...]:
    """Return the stimuli that a config lists, in lower case and in one order."""
    return tuple(sorted({stimulus_name(name).casefold() for name in names}))


def one_spelling(names: Iterable[str]) -> list[str]:
    """Spell names that differ only in letter case as the first of them is spelt."""
    first: dict[str, str] = {}
    return [first.setdefault(name.casefold(), name) for name in names]


@dataclass(frozen=True)
class Wanted:
    """Which of a file's stimuli are read at all. Both lists are in lower case."""

    exclude: Collection[str] = ()
    only: Collection[str] | None = None

    def among(self, names: Iterable[str]) -> list[int]:
        """Return the positions of the wanted names."""
        exclude, only = set(self.exclude), None if self.only is None else set(self.only)
        folded = (name.casefold() for name in names)
        return [place for place, name in enumerate(folded) if name not in exclude and (only is None or name in only)]


ALL = Wanted()


def refuse_merging(cells: Iterable[str], where: object) -> None:
    """Refuse faces/01.jpg beside houses/01.jpg, which would both be the stimulus 01."""
    first: dict[str, tuple[str, str]] = {}
    for cell in dict.fromkeys(cells):
        folder = "".join(re.split(r"[/\\]", cell.casefold())[-2:-1])
        other_folder, other = first.setdefault(stimulus_name(cell), (folder, cell)) if folder else ("", "")
        if other_folder != folder:
            raise InputError(f"{where} has {other} and {cell}, which share a name. Give each stimulus its own.")


def refuse_case_twins(names: Iterable[str], where: object) -> None:
    """Refuse 'Face' beside 'face', which may be one thing or two."""
    first: dict[str, str] = {}
    for name in names:
        if first.setdefault(name.casefold(), name) != name:
            raise InputError(
                f"{where} has both '{first[name.casefold()]}' and '{name}', which differ only in letter case. "
                "Spell them alike if they are one thing, or rename one."
            )


def refuse_repeats(names: Sequence[str], where: object) -> None:
    refuse_case_twins(names, where)
    values, counts = np.unique(names, return_counts=True)
    if (counts > 1).any():
        raise InputError(f"{where} holds {listing(values[counts > 1])} more than once. Keep one of each.")


def positions(wanted: Iterable[str], available: Iterable[str], source: object, item: str = "entry") -> Array:
    """Return where each wanted stimulus stands among the available ones, ignoring letter case."""
    index = {name.casefold(): position for position, name in enumerate(available)}
    wanted = list(wanted)
    if missing := [name for name in dict.fromkeys(wanted) if name.casefold() not in index]:
        unpadded = {name.lstrip("0") for name in index}
        zeros = all(name.casefold().lstrip("0") in unpadded for name in missing)
        fix = "The names differ in leading zeros, which spreadsheets drop." if zeros else "Add it, or correct the name."
        raise InputError(f"{source} has no {item} for stimulus {listing(missing)}. {fix}")
    return np.array([index[name.casefold()] for name in wanted], dtype=int)


def as_name(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.15g}" if isinstance(value, float | np.floating) else str(value).strip()

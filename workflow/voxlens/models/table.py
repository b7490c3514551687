"""A model's features of named stimuli, which may lie on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import h5py
import numpy as np

from voxlens.errors import InputError, listing
from voxlens.files.large import release
from voxlens.files.names import positions
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class FeatureTable:
    stimuli: Sequence[str]
    values: Any  # (rows, features): an array, or an HDF5 dataset.
    source: str
    columns: Sequence[str] = ()  # The features' names, if they have any.
    are_categories: bool = False
    rows: Array | None = None  # Those of the stimuli, if not all in their order.

    @classmethod
    def stored(cls, path: PathLike, source: str) -> "FeatureTable":
        """Open what an image model wrote."""
        file = h5py.File(path)
        return cls(list(file["stimuli"].asstr()), file["features"], source)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def of(self, stimuli: Sequence[str]) -> "FeatureTable":
        """Return the table of these stimuli, in their order."""
        rows = positions(stimuli, self.stimuli, self.source, "label" if self.are_categories else "row")
        return replace(self, stimuli=stimuli, rows=rows if self.rows is None else self.rows[rows])

    def band(self, columns: slice = slice(None)) -> Array:
        values = np.asarray(self.values[:, columns][slice(None) if self.rows is None else self.rows], float)
        release(self.values)
        return values

    def laid_out_as(self, columns: Sequence[str], width: int) -> Array:
        """Return the features in the order of another table's columns, matched by name where both have names."""
        known, given = ([name.casefold() for name in names] for names in (columns, self.columns))
        if self.are_categories or (known and given and known != given):
            lacking = [] if self.are_categories else sorted(set(known) - set(given))
            if faults := sorted(set(given) - set(known)) or lacking:
                raise InputError(
                    f"{self.source} and the saved model differ in {listing(faults)}. "
                    f"Give the {'categories' if self.are_categories else 'columns'} that it was fitted to."
                )
            values = np.zeros((len(self.stimuli), width))
            values[:, [known.index(name) for name in given]] = self.band()
            return values
        if self.width != width:
            raise InputError(
                f"{self.source} has {self.width:,} features. Give the {width:,} that the model was fitted to."
            )
        return self.band()

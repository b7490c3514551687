"""Read and write features and RDMs with their stimulus names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import h5py
import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from voxlens import limits
from voxlens.errors import InputError, listing
from voxlens.files.containers import is_container
from voxlens.files.matrix_formats import Stored, read_binary, read_text_matrix
from voxlens.files.names import ALL, Wanted, positions, refuse_repeats, stimulus_name
from voxlens.files.storage import atomic, save_table
from voxlens.files.tables import numbers
from voxlens.types import Array, PathLike


@dataclass(frozen=True)
class RDM:
    """A square, symmetric matrix of dissimilarities, and the stimuli along its axes."""

    stimuli: list[str]
    square: Array
    source: str = "The RDM"

    def pairs(self, stimuli: Iterable[str]) -> Array:
        """Return the upper triangle for these stimuli, in their order."""
        order = positions(stimuli, self.stimuli, self.source, "row")
        return squareform(self.square[np.ix_(order, order)], checks=False)


def pair_positions(chosen: Array, count: int) -> Array:
    """Return where the pairs of some stimuli, given by their numbers, lie among the pairs of all `count`."""
    low, high = np.sort(chosen[np.array(np.triu_indices(len(chosen), 1))], axis=0)
    return low * count - low * (low + 1) // 2 + high - low - 1


def read_features(path: PathLike, names: PathLike | None = None, wanted: Wanted = ALL) -> tuple[list[str], Array]:
    """Return the stimuli and their features, (stimuli, features). A whole .npy file stays on disk."""
    return read_named_features(path, names, wanted)[:2]


def read_named_features(
    path: PathLike, names: PathLike | None = None, wanted: Wanted = ALL
) -> tuple[list[str], Array, list[str]]:
    """Also return the features' names, if the file has a header."""
    columns = []
    if is_container(path):
        stored = read_binary(path, names)
        if len(stored.matrices) > 1:
            raise InputError(f"{path} holds {listing(name for name, _ in stored.matrices)}. Save one matrix in it.")
        listed, values = stored.stimuli, stored.matrices[0][1]
        if len(values) != len(listed):
            raise InputError(f"{path} has {len(values)} rows for {len(listed)} names. Give one row per stimulus.")
        rows, values = wanted.among(listed), values.reshape(len(values), -1)
        values = values if len(rows) == len(values) else values[rows]
    else:
        listed, table = read_text_matrix(path, names)
        values = numbers(table.iloc[rows := wanted.among(listed)], path)
        columns = [] if names else list(map(str, table.columns))
    refuse_repeats(stimuli := [listed[row] for row in rows], names or path)
    if broken := [name for name, row in zip(stimuli, values) if not np.isfinite(row).all()]:
        raise InputError(f"{path} has NaN or infinite features for {listing(broken)}. Fill them in.")
    return stimuli, values, columns


def read_rdm(
    path: PathLike, names: PathLike | None = None, choice: str | Sequence[str] = (), wanted: Wanted = ALL
) -> RDM:
    """Read a square RDM, one of its triangles, or its vector of pairs.

    Among several, `choice` is a name or a pattern, or else words that a name must hold. All that fit are averaged.
    """
    stored = read_binary(path, names) if is_container(path) else None
    listed, table = (stored.stimuli, None) if stored else read_text_matrix(path, names)
    rows = wanted.among(listed)
    limits.refuse_above(limits.RSA_STIMULI, len(rows), path, "stimuli", "Analyse a subset.")
    refuse_repeats(stimuli := [listed[row] for row in rows], names or path)
    if not stimuli:
        raise InputError(f"{path} has none of the stimuli that are analysed; it names {listing(listed)}.")
    if stored:
        chosen = _chosen(_unstacked(stored, path), choice, path)
        squares = [_square(values, len(listed), rows) for values in chosen]
    else:
        squares = [_from_table(table, stimuli, rows, bool(names), wanted, path)]
    return RDM(stimuli, np.mean([_symmetric(square, stimuli, path) for square in squares], axis=0), str(path))


def square_rdm(stimuli: list[str], values: Array, source: str) -> RDM:
    """Check a (stimuli, stimuli) array as a file's would be."""
    if not stimuli:
        raise InputError(f"{source} has none of the stimuli that are analysed. Check its names.")
    return RDM(stimuli, _symmetric(np.array(values, float), stimuli, source), source)


def _from_table(
    table: pd.DataFrame, stimuli: list[str], rows: list[int], bare: bool, wanted: Wanted, path: PathLike
) -> Array:
    if bare:
        return numbers(table.reindex(columns=range(len(table)), fill_value="").iloc[rows, rows], path, blanks=True)
    table = table.iloc[rows, wanted.among(map(stimulus_name, table.columns))]
    refuse_repeats(columns := [stimulus_name(name) for name in table.columns], f"The header of {path}")
    positions(columns, stimuli, path, "row")
    return numbers(table, path, blanks=True)[:, positions(stimuli, columns, path, "column")]


def _unstacked(stored: Stored, path: PathLike) -> list[tuple[str, Array]]:
    """List every RDM of a file. Those of a stack, along its first or last axis, are named by their number from 1."""
    count, rdms = len(stored.stimuli), []
    shapes = [(count, count), (count * (count - 1) // 2,)]
    for name, values in ((name, values.squeeze()) for name, values in stored.matrices):
        if values.shape in shapes:
            rdms.append((name, values))
        elif values.shape[1:] in shapes or values.shape[:-1] in shapes:
            first = values.shape[1:] in shapes
            if first and values.shape[:-1] in shapes:  # As many RDMs as stimuli: only symmetry shows the axes.
                first = np.allclose(values[0], values[0].T, equal_nan=True)
            stack = values if first else np.moveaxis(values, -1, 0)
            label = f"{name} " if len(stored.matrices) > 1 else ""
            rdms += [(f"{label}{number}", rdm) for number, rdm in enumerate(stack, start=1)]
    if not rdms:
        shape = stored.matrices[0][1].shape
        raise InputError(f"{path} has shape {shape} for {count} names. Give a square RDM, or its vector of pairs.")
    return rdms


def _chosen(rdms: list[tuple[str, Array]], choice: str | Sequence[str], path: PathLike) -> list[Array]:
    names = [name.strip().casefold() for name, _ in rdms]
    if isinstance(choice, str):
        pattern = choice.casefold()
        fits = [name == pattern if pattern in names else fnmatchcase(name, pattern) for name in names]
    else:
        fits = [True] if len(rdms) == 1 else _named_for(names, [word.casefold() for word in choice])
    if not any(fits):
        missing = (
            f"no RDM named {choice!r}"
            if isinstance(choice, str)
            else f"no RDM clearly named for {' and '.join(choice)}"
        )
        held = listing((repr(name) for name, _ in rdms), 12)
        raise InputError(f"{path} has {missing if choice else 'several RDMs'}; it holds {held}. Choose with `rdm`.")
    return [values for (_, values), fit in zip(rdms, fits) if fit]


def _named_for(names: list[str], words: list[str]) -> list[bool]:
    """Mark the names that have each word as a field of its own, or else the one name that holds them all."""

    def as_field(word: str) -> re.Pattern[str]:
        # Only a subject's or a region's label may stand before a number, or 1 would match `Session: 1`.
        label = r"(sub\w*|participant|roi|region)\W*" if word.isdigit() else r"[^|]*: *|sub-"
        return re.compile(rf"(^|\|) *({label})?{re.escape(word)} *($|\|)")

    def as_word(word: str) -> re.Pattern[str]:
        return re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])")

    in_fields, anywhere = (
        [bool(words) and all(form(word).search(name) for word in words) for name in names]
        for form in (as_field, as_word)
    )
    return anywhere if not any(in_fields) and sum(anywhere) == 1 else in_fields


def _square(values: Array, count: int, rows: list[int]) -> Array:
    """Return some stimuli's part of a square matrix, or of a vector of pairs."""
    if values.ndim == 2:
        return np.array(values[np.ix_(rows, rows)], float)
    return squareform(np.array(values[pair_positions(np.array(rows), count)], float), checks=False)


def _symmetric(values: Array, stimuli: list[str], path: PathLike) -> Array:
    upper, lower = np.triu_indices(len(values), 1), np.tril_indices(len(values), -1)
    scale, diagonal = np.abs(np.nan_to_num(values)).max(), np.nan_to_num(np.diag(values))
    for half in (upper, lower):
        if not np.nan_to_num(values[half]).any():
            values[half] = values.T[half]
    values = np.where(np.isnan(values), values.T, values)
    np.fill_diagonal(values, 0)
    if (missing := ~np.isfinite(values)).any():
        first, second = (stimuli[place] for place in np.argwhere(missing)[0])
        raise InputError(f"{path} has no value for {first} and {second}. Fill it in, or `exclude` the stimulus.")
    # Between two halves of the data, a stimulus differs from itself, and each pair has two values.
    cross_validated = np.abs(diagonal).max() > 1e-3 * scale
    if cross_validated and _favours_diagonal(diagonal, values):
        raise InputError(f"{path} is highest on its diagonal, so it may hold similarities. Give dissimilarities.")
    if not cross_validated and (uneven := np.abs(values - values.T) > 1e-3 * scale).any():
        first, second = (stimuli[place] for place in np.argwhere(uneven)[0])
        raise InputError(f"{path} gives {first} and {second} two different values. Make it symmetric.")
    return (values + values.T) / 2


def _favours_diagonal(diagonal: Array, others: Array) -> bool:
    """Is a stimulus's value with itself above its values with the others, by more than noise would put it?"""
    if len(diagonal) < 2:
        return False
    excess = diagonal - (others.sum(axis=0) + others.sum(axis=1)) / (2 * len(diagonal) - 2)
    return bool(excess.mean() > 3 * excess.std(ddof=1) / np.sqrt(len(excess)) or (diagonal >= others.max(axis=1)).all())


def write_rdm(path: PathLike, rdm: RDM) -> None:
    table = pd.DataFrame(rdm.square, columns=rdm.stimuli)
    table.insert(0, "" if "stimulus" in rdm.stimuli else "stimulus", rdm.stimuli)
    save_table(path, table, digits=9)


def write_rsatoolbox(path: PathLike, names: Sequence[str], stimuli: Sequence[str], pairs: Array) -> None:
    """Write RDMs, (names, pairs), for rsatoolbox.rdm.load_rdm."""
    with atomic(path) as partial, h5py.File(partial, "w") as file:
        file["dissimilarities"] = np.asarray(pairs, dtype=float)
        file.attrs["dissimilarity_measure"] = "dissimilarity"
        file.create_group("descriptors")
        for group, key, texts in (("rdm_descriptors", "name", names), ("pattern_descriptors", "stimulus", stimuli)):
            file.create_group(group).attrs[key] = list(texts)  # From a dataset, rsatoolbox would read only ASCII.

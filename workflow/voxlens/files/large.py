"""Arrays that may be too large for memory. They lie on disk, and are gone through a block of rows at a time."""

import mmap
import os
import struct
import tempfile
from collections.abc import Iterator
from math import prod
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from voxlens.errors import InputError
from voxlens.parallel import blocks
from voxlens.types import Array, PathLike

HELD_BYTES = 200_000_000  # A larger array of responses goes to a temporary file.
BLOCK_VALUES = 4_000_000
_LENGTHS_AT = 26  # In the header of a ZIP file's member: those of its name and extras, which its data follow.


def scratch_array(shape: tuple[int, ...]) -> Array:
    """Return an empty float32 array."""
    if (size := 4 * prod(shape)) <= HELD_BYTES:
        return np.empty(shape, np.float32)
    try:
        with tempfile.TemporaryFile() as file:
            for _ in blocks(size, BLOCK_VALUES):  # A full disk is an error here, and a crash if found later.
                file.write(bytes(BLOCK_VALUES))
            file.flush()
            return np.memmap(file, np.float32, "r+", shape=shape)
    except OSError as error:
        raise InputError(
            f"The temporary folder {tempfile.gettempdir()} cannot take {size / 1e6:,.0f} MB of responses "
            f"({error.strerror}). Set TMPDIR to a folder with room."
        ) from error


def row_blocks(*arrays: Array) -> Iterator[slice]:
    """Cut arrays of as many rows into blocks. Of those on disk, only the current block stays in memory."""
    width = max(prod(array.shape[1:]) for array in arrays)
    for rows in blocks(len(arrays[0]), BLOCK_VALUES // max(width, 1)):
        yield rows
        for array in arrays:
            release(array)


def release(array: object) -> None:
    """Leave the pages of an array on disk to the system's cache. Nothing that was written to them is lost."""
    while isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray):
        array = array.base
    # A caller's copy-on-write array holds its changes in those pages alone.
    if isinstance(array, np.memmap) and array.mode != "c" and isinstance(array.base, mmap.mmap):
        array.base.madvise(mmap.MADV_DONTNEED)


def take(values: Array, rows: Array | None = None, columns: Array | slice = slice(None)) -> Array:
    """Copy some rows and columns, each given by its number, into a scratch array."""
    rows = np.arange(len(values)) if rows is None else rows
    taken = scratch_array((len(rows), values[:0, columns].shape[1]))
    for part in blocks(len(rows), BLOCK_VALUES // values.shape[1]):
        chosen = rows[part]
        is_stretch = (np.diff(chosen) == 1).all()  # A slice reads only the columns that are asked for.
        taken[part] = (values[chosen[0] : chosen[-1] + 1] if is_stretch else values[chosen])[:, columns]
        release(values)
        release(taken)
    return taken


def append_to_npz(path: PathLike, name: str, values: Array) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(values.dtype), "fortran_order": False, "shape": values.shape}
    with ZipFile(path, "a") as archive, archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        for rows in row_blocks(values):
            member.write(values[rows].tobytes())


def mapped_from_npz(path: PathLike, name: str) -> Array:
    """Open an array of an uncompressed NPZ file without reading it, which NumPy does only for an NPY file."""
    with ZipFile(path) as archive, Path(path).open("rb") as file:
        file.seek(archive.getinfo(f"{name}.npy").header_offset + _LENGTHS_AT)
        file.seek(sum(struct.unpack("<2H", file.read(4))), os.SEEK_CUR)
        np.lib.format.read_magic(file)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.hasobject:
            raise ValueError("it holds pickles")
        return np.asarray(np.memmap(file, dtype, "r", file.tell(), shape, "F" if by_columns else "C"))

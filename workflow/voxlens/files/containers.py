"""Open the files that hold named variables: NumPy's, MATLAB's and HDF5."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from voxlens.errors import MOST_COMPRESSION, reading, too_short
from voxlens.files.large import HELD_BYTES
from voxlens.types import PathLike

_KINDS = {
    ".npy": "a NumPy array",
    ".npz": "a file of NumPy arrays",
    ".mat": "a MATLAB file",
    ".h5": "an HDF5 file",
    ".hdf5": "an HDF5 file",
}


def is_container(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _KINDS


@contextmanager
def open_variables(path: PathLike) -> Iterator[dict[str, Any]]:
    """Yield a file's variables by name. Those of an HDF5 file are read by `[()]`, and an .npy file stays on disk."""
    suffix = Path(path).suffix.lower()
    with reading(path, _KINDS[suffix]):
        if suffix == ".npy":
            yield {"": np.load(path, mmap_mode="r", allow_pickle=False)}
        elif suffix == ".npz":
            with np.load(path, allow_pickle=False) as file:
                yield dict(file)
        elif suffix == ".mat":
            yield _matlab(path)
        else:
            with open_hdf5(path) as file:
                yield _datasets(file)


def variable_names(path: PathLike) -> set[str]:
    """List the variables of a MATLAB or HDF5 file without reading them. Any other file has none."""
    from scipy.io import whosmat

    suffix = Path(path).suffix.lower()
    if suffix not in (".mat", ".h5", ".hdf5"):
        return set()
    with reading(path, _KINDS[suffix]):
        if suffix == ".mat" and not h5py.is_hdf5(path):
            return {name for name, *_ in whosmat(path)}
        with open_hdf5(path) as file:
            return set(file)


@contextmanager
def open_hdf5(path: PathLike) -> Iterator[h5py.File]:
    with h5py.File(path, locking=False) as file:  # Many network file systems have no locks.
        claimed = max((dataset.nbytes for dataset in _datasets(file).values()), default=0)
        if claimed > max(MOST_COMPRESSION * Path(path).stat().st_size, HELD_BYTES):
            raise too_short(path)
        yield file


def is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray | h5py.Dataset) and value.dtype.kind in "biuf" and (value.size or 0) > 1


def _datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    names: list[str] = []
    file.visit(names.append)
    return {name: item for name in names if isinstance(item := file[name], h5py.Dataset)}


def _matlab(path: PathLike) -> dict[str, Any]:
    from pymatreader import read_mat
    from scipy.io import loadmat

    # pymatreader reads version 7.3, but in older files it loses all but the first layer of a struct array.
    if h5py.is_hdf5(path):
        with open_hdf5(path):
            content = read_mat(str(path))
    else:
        content = loadmat(path, squeeze_me=True)
    return {name: value for name, value in content.items() if not name.startswith("__")}

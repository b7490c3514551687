"""Read and write the formats that give each hemisphere a file: GIFTI, and FreeSurfer's MGH, .annot and .label."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import nibabel as nib
import numpy as np
from nibabel.gifti import GiftiDataArray, GiftiMetaData
from nibabel.openers import ImageOpener

from voxlens import limits
from voxlens.errors import MOST_COMPRESSION, InputError, reading, too_short
from voxlens.spaces.annot import read_annot
from voxlens.spaces.grayordinates import Grayordinates
from voxlens.spaces.hemispheres import (
    GIFTI,
    HEMI,
    MGH,
    STRUCTURES,
    is_gifti,
    is_mgh,
    refuse_other_side,
    side_in_name,
)
from voxlens.spaces.nifti import refuse_truncated_image
from voxlens.spaces.surface_image import SIMULATED, Names, SurfaceImage
from voxlens.types import Array

_WHAT = "a file of values on a surface"
_STRUCTURE = "AnatomicalStructurePrimary"


@dataclass(frozen=True, eq=False)
class _Hemisphere:
    vertices: int
    count: int
    read: Callable[[], Array]  # (maps, vertices)
    names: Callable[[], Names] = dict
    structure: str | None = None
    simulated: bool = False


def open_hemispheres(source: str, paths: Sequence[str], vertices: tuple[int, int] = (0, 0)) -> SurfaceImage:
    """Open the left and right file, or a lone one that shows its side. A .label file needs the number of `vertices`."""
    by_side = dict(enumerate(paths)) if len(paths) == 2 else {_side_of(paths[0], vertices): paths[0]}
    files = {side: _open(path, vertices[side]) for side, path in by_side.items()}
    for side, file in files.items():
        refuse_other_side(by_side[side], file.structure, side)
    first, last = files[min(files)], files[max(files)]
    if first.count != last.count:
        raise InputError(f"{paths[0]} has {first.count} maps, and {paths[1]} {last.count}. Give both the same.")
    left, right = (files[side].vertices if side in files else 0 for side in range(2))
    places = Grayordinates((left, right))
    limits.refuse_above(limits.IMAGE_VALUES, first.count * len(places), source, "values", "Split it into datasets.")

    def read() -> Iterator[tuple[slice, Array]]:
        for side, file in files.items():
            with reading(by_side[side], _WHAT):
                values = file.read().reshape(file.count, file.vertices)
            yield places.hemispheres[side], values

    def names(number: int) -> list[Names]:
        return [files[side].names() if side in files else {} for side in range(2)]

    suffix = MGH if is_mgh(paths[0]) else GIFTI
    return SurfaceImage(source, places, np.arange(len(places)), first.count, read, names, suffix, first.simulated)


def _side_of(path: str, vertices: tuple[int, int]) -> int:
    structure, side = _open(path, max(vertices)).structure, side_in_name(path)
    if side is None and structure not in STRUCTURES:
        raise InputError(f"{path} does not show which hemisphere it is. Name it lh or rh, or give both with {HEMI}.")
    return STRUCTURES.index(str(structure)) if side is None else side


def _open(path: str, vertices: int) -> _Hemisphere:
    with reading(path, _WHAT):
        if is_gifti(path):
            return _gifti(path)
        if is_mgh(path):
            return _mgh(path)
        if path.lower().endswith(".annot"):
            numbers, table = read_annot(path)
            return _Hemisphere(len(numbers), 1, lambda: numbers, lambda: table)
        if path.lower().endswith(".label"):
            listed = np.atleast_1d(nib.freesurfer.read_label(path))
            if listed.max(initial=0) >= vertices:
                raise InputError(
                    f"{path} lists vertex {listed.max():,}, and the data have {vertices:,}. Give both on one mesh."
                )
            return _Hemisphere(vertices, 1, lambda: np.isin(np.arange(vertices), listed))
    raise InputError(
        f"{path} is no surface file, and the data lie on the surface. Give a .gii, .mgz, .annot, .label or CIFTI file."
    )


def _mgh(path: str) -> _Hemisphere:
    """FreeSurfer may fold a long list of vertices over two axes."""
    image = nib.load(path)
    refuse_truncated_image(image)
    shape = [int(side) for side in image.shape]
    if min(shape[:3]) > 1:
        raise InputError(f"{path} holds a volume. Project it to the surface, or use `format: nifti`.")
    vertices = prod(shape[:3])
    return _Hemisphere(vertices, prod(shape[3:]), lambda: np.asarray(image.dataobj).reshape(vertices, -1, order="F").T)


def _gifti(path: str) -> _Hemisphere:
    """Stop at the first array's data. nibabel would unpack a whole run to tell its size."""
    with ImageOpener(path) as file:
        elements = []
        for _, element in ElementTree.iterparse(file, ["start"]):
            elements.append(element)
            if element.tag == "Data":
                break
    root, first = elements[0], next(element for element in elements if element.tag == "DataArray")
    if first.get("Intent", "").endswith(("POINTSET", "TRIANGLE")):
        raise InputError(f"{path} holds a mesh, and no values. Give a .func.gii, .shape.gii or .label.gii.")
    about = {entry.findtext("Name"): entry.findtext("Value") for entry in elements if entry.tag == "MD"}
    vertices, arrays = int(first.attrib["Dim0"]), int(root.attrib["NumberOfDataArrays"])
    count = arrays * max(int(first.get("Dim1", 1)), 1)
    is_plain = first.get("Encoding") != "ExternalFileBinary" and not path.endswith(".gz")
    if is_plain and vertices * count > MOST_COMPRESSION * Path(path).stat().st_size:
        raise too_short(path)
    limits.refuse_above(limits.GRID_VOXELS, vertices, path, "vertices", "Resample it more coarsely.")
    is_indexed = first.get("Intent", "").endswith("NODE_INDEX")
    return _Hemisphere(
        vertices=vertices,
        count=len(_gifti_values(path, is_indexed)) if is_indexed else count,
        read=lambda: _gifti_values(path, is_indexed),
        names=lambda: {label.key: getattr(label, "label", "") for label in nib.load(path).labeltable.labels},
        structure=about.get(_STRUCTURE),
        simulated=SIMULATED.items() <= about.items(),
    )


def _gifti_values(path: str, is_indexed: bool) -> Array:
    """Return (maps, vertices) values. In an indexed file, the first array says which vertex each row is."""
    arrays = [array.data.T for array in nib.load(path).darrays]
    if not is_indexed:
        return np.vstack(arrays)
    nodes, *maps = arrays
    if not np.array_equal(np.sort(nodes.ravel()), np.arange(nodes.size)):
        raise InputError(f"{path} holds only some vertices. Pad it to the whole mesh.")
    return np.vstack(maps)[:, np.argsort(nodes.ravel())]


def hemisphere_image(values: Array, side: int, suffix: str, names: list[str], simulated: bool) -> Any:
    """Make an image of one hemisphere's (maps, vertices) values. An MGH file has no room for metadata."""
    if suffix == MGH:
        stacked = values.T[:, None, None]
        return nib.MGHImage(stacked if len(values) > 1 else stacked[..., 0], np.eye(4))
    about = {_STRUCTURE: STRUCTURES[side], "Provenance": "voxlens"} | (SIMULATED if simulated else {})
    arrays = [GiftiDataArray(row, meta=GiftiMetaData(Name=name)) for row, name in zip(values, names)]
    return nib.GiftiImage(meta=GiftiMetaData(about), darrays=arrays)

"""Read and write dense CIFTI-2 files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel import cifti2
from nibabel.arrayproxy import ArrayProxy

from voxlens import limits
from voxlens.errors import InputError, reading
from voxlens.files.large import BLOCK_VALUES
from voxlens.files.truncation import refuse_truncated
from voxlens.parallel import blocks
from voxlens.spaces.grayordinates import Grayordinates
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import CIFTI, STRUCTURES
from voxlens.spaces.surface_image import SIMULATED, Names, SurfaceImage
from voxlens.types import Array

_WHAT = "a CIFTI-2 file"
_EXTENSION = 32  # NIfTI's code for the one that holds CIFTI's XML.
_PREFIX = "CIFTI_STRUCTURE_"


def open_cifti(path: str) -> SurfaceImage:
    """Read it as the NIfTI-2 file that it is. nibabel's own loader refuses the many whose `pixdim` is all zero."""
    with reading(path, _WHAT):
        with Path(path).open("rb") as file:
            header = nib.Nifti2Header.from_fileobj(file, check=False)
        if not (extensions := [each for each in header.extensions if each.get_code() == _EXTENSION]):
            raise InputError(f"{path} is no CIFTI-2 file. Give a .dtseries.nii or .dscalar.nii.")
        matrix = extensions[0].get_content().matrix
        maps, brain = matrix.get_index_map(0), matrix.get_index_map(1)
        if [each.indices_map_to_data_type.endswith("BRAIN_MODELS") for each in (maps, brain)] != [False, True]:
            raise InputError(f"{path} holds parcels or connections. Give a dense file, with a value for each vertex.")
        (count, length), (places, rows) = header.get_data_shape()[4:], _places(brain, path)
        refuse_truncated(path, header.get_data_offset() + int(count) * int(length) * header.get_data_dtype().itemsize)
        values = ArrayProxy(path, header, mmap=False).reshape((count, length))
    limits.refuse_above(limits.IMAGE_VALUES, count * length, path, "values", "Split it into datasets.")

    def read() -> Iterator[tuple[slice, Array]]:
        with reading(path, _WHAT):
            yield from ((part, values[:, part]) for part in blocks(length, BLOCK_VALUES // count))

    def names(number: int) -> list[Names]:
        tables = [each.label_table for each in maps.named_maps if each.label_table]
        return [{key: label.label for key, label in tables[number].items()} if tables else {}]

    simulated = SIMULATED.items() <= dict(matrix.metadata or {}).items()
    return SurfaceImage(path, places, rows, count, read, names, CIFTI, simulated)


def _places(brain: Any, path: str) -> tuple[Grayordinates, Array]:
    models = {_plain(model.brain_structure): model for model in brain.brain_models}
    deep = {name: model for name, model in models.items() if model.model_type.endswith("VOXELS")}
    if others := sorted(models.keys() - deep.keys() - set(STRUCTURES)):
        raise InputError(f"{path} holds {others[0]} as a surface, and only the cortex can be one. Remove it.")
    left, right = (models[name].surface_number_of_vertices or 0 if name in models else 0 for name in STRUCTURES)
    places = Grayordinates((left, right))
    if deep:
        transform = brain.volume.transformation_matrix_voxel_indices_ijk_to_xyz
        millimetres = np.diag([10.0 ** (transform.meter_exponent + 3)] * 3 + [1])
        grid = Grid(tuple(brain.volume.volume_dimensions), millimetres @ transform.matrix)
        voxels = np.vstack([list(model.voxel_indices_ijk) for model in deep.values()])
        structures = np.repeat(list(deep), [model.index_count for model in deep.values()])
        places = Grayordinates((left, right), voxels, structures, grid)
    rows, next_voxel = np.empty(sum(model.index_count for model in models.values()), int), places.cortex
    for name, model in models.items():
        theirs = slice(model.index_offset, model.index_offset + model.index_count)
        if name in deep:
            rows[theirs] = next_voxel + np.arange(model.index_count)
            next_voxel += model.index_count
        else:
            side = places.hemispheres[STRUCTURES.index(name)]
            rows[theirs] = np.arange(side.start, side.stop)[list(model.vertex_indices or range(model.index_count))]
    return places, rows


def _plain(structure: str) -> str:
    """Spell CIFTI_STRUCTURE_CORTEX_LEFT as CortexLeft."""
    return structure.removeprefix(_PREFIX).title().replace("_", "")


def cifti_bytes(values: Array, places: Grayordinates, listed: Array, names: list[str], simulated: bool) -> bytes:
    """Return a dense scalar file of (maps, places) values, with a row for each place that is listed.

    nibabel's axes and its own writer go through all rows several times, which would take as long as a searchlight.
    """
    matrix = cifti2.Cifti2Matrix()
    matrix.metadata = cifti2.Cifti2MetaData({"Provenance": "voxlens"} | (SIMULATED if simulated else {}))
    matrix.extend([cifti2.ScalarAxis(names).to_mapping(0), _brain_models(places, listed)])
    image = nib.Nifti2Image(values[:, listed][None, None, None, None], None)
    image.header.set_intent("ConnDenseScalar", name="ConnDenseScalar")
    image.header.extensions.append(nib.nifti1.Nifti1Extension(_EXTENSION, cifti2.Cifti2Header(matrix).to_xml()))
    return image.to_bytes()


def _brain_models(places: Grayordinates, listed: Array) -> Any:
    models, rows = [], 0

    def add(structure: str, kind: str, count: int, **where: object) -> None:
        nonlocal rows
        if count:
            spelt = cifti2.BrainModelAxis.to_cifti_brain_structure_name(structure)
            models.append(cifti2.Cifti2BrainModel(rows, count, f"CIFTI_MODEL_TYPE_{kind}", spelt, **where))
            rows += count

    for structure, side, count in zip(STRUCTURES, places.hemispheres, places.vertices):
        vertices = cifti2.Cifti2VertexIndices(np.flatnonzero(listed[side]).tolist())
        add(structure, "SURFACE", len(vertices), n_surface_vertices=count, vertex_indices=vertices)
    deep = listed[places.cortex :]
    for structure in pd.unique(places.structures[deep]):
        voxels = cifti2.Cifti2VoxelIndicesIJK(places.voxels[deep & (places.structures == structure)].tolist())
        add(structure, "VOXELS", len(voxels), voxel_indices_ijk=voxels)
    transform = cifti2.Cifti2TransformationMatrixVoxelIndicesIJKtoXYZ(-3, places.grid.affine)
    volume = [cifti2.Cifti2Volume(places.grid.shape, transform)] if deep.any() else []
    return cifti2.Cifti2MatrixIndicesMap([1], "CIFTI_INDEX_TYPE_BRAIN_MODELS", maps=[*volume, *models])

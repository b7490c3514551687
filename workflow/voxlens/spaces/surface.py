"""Features that are vertices of the cortex and, from a CIFTI file, voxels of subcortical structures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import scipy
from nibabel.affines import apply_affine, voxel_sizes

from voxlens.errors import InputError
from voxlens.files.large import release, scratch_array
from voxlens.parallel import blocks, in_threads
from voxlens.spaces.grayordinates import Grayordinates
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import HEMI
from voxlens.spaces.label_images import without_negative_codes
from voxlens.spaces.mesh import Mesh
from voxlens.spaces.neighbourhoods import faces, neighbours, packed, sphere, stacked
from voxlens.spaces.space import LabelImage, Noun, Space
from voxlens.spaces.surface_files import marked, one_map, open_surface
from voxlens.spaces.surface_image import SurfaceImage
from voxlens.spaces.surface_maps import SurfaceMaps
from voxlens.spaces.volume import Volume
from voxlens.types import Array, Facts, PathLike

RADIUS = 8  # Millimetres, of a searchlight by default.
VERTEX, GRAYORDINATE = Noun("vertex", "vertices"), Noun("grayordinate", "grayordinates")
GIVE_MESH = (
    "Give `mesh`, the midthickness surfaces; TemplateFlow has those of the templates. Only fsaverage5 needs none."
)
_CENTRES_AT_ONCE = 2048
_LARGEST_WALL = 0.12  # Of a hemisphere's vertices. It is about 0.09.


@dataclass(frozen=True, eq=False)
class Surface(Space):
    places: Grayordinates
    listed: Array  # Marks the places that the data's file has a row for. A CIFTI map has the same rows.
    suffix: str  # Of its maps.
    mesh: Mesh | None = None  # Of both hemispheres. Regions can do without.

    @classmethod
    def of(cls, image: SurfaceImage) -> "Surface":
        listed = np.isin(np.arange(len(image.places)), image.rows)
        return cls(listed, image.places, listed, image.suffix)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (self.suffix,)

    @property
    def noun(self) -> Noun:
        return GRAYORDINATE if len(self.places.voxels) else VERTEX

    @property
    def resolution(self) -> list[float]:
        return voxel_sizes(self.places.grid.affine).round(3).tolist() if len(self.places.voxels) else []

    @cached_property
    def _columns(self) -> Array:
        """Return each place's column or -1. One more at the end answers for place -1."""
        return np.append(np.where(self.mask, np.cumsum(self.mask) - 1, -1), -1).astype(np.int32)

    @property
    def _vertices(self) -> Array:
        """List the features that are vertices. They come first, so their columns count from zero."""
        return np.flatnonzero(self.mask[: self.places.cortex])

    @property
    def _cortex(self) -> Mesh:
        if self.mesh is None:
            raise InputError(f"Searchlights and clusters on the surface need its shape. {GIVE_MESH}")
        return self.mesh

    def background(self, empty: Array) -> Array:
        """Tools fill the medial wall with zeros or NaN, unless the file leaves it out. A larger gap is lost data."""
        held, wall = self.subset(~empty).mask, np.zeros(len(self.places), bool)
        for side in self.places.hemispheres:
            if self.listed[side].all() and np.sum(~held[side]) <= _LARGEST_WALL * len(held[side]):
                wall[side] = ~held[side]
        return wall[self.mask]

    def subcortex(self) -> tuple[Volume, Array]:
        """Return the features that are voxels as a volume, and their columns here in its order."""
        places, columns = self.places, np.full(self.places.grid.shape, -1, np.int32)
        columns[*places.voxels.T] = self._columns[places.cortex : -1]
        return Volume(columns >= 0, places.grid), columns[columns >= 0]

    def positions_in(self, other: Space) -> Array:
        if not isinstance(other, Surface):
            raise InputError(f"Vertices cannot be matched with other data. Give a CIFTI file, or a path with {HEMI}.")
        self.places.refuse_other_mesh(other.places, "those that they are matched with", "One set of data")
        return other._columns[self.places.places_in(other.places)[self.mask]]

    # Neighbourhoods.

    def searchlights(self, radius: float | None = None, width: int = 3, threads: int | None = None) -> Array:
        return stacked(members for members, _ in self._nearby(radius or RADIUS, threads))

    def searchlight_size(self, radius: float | None = None, width: int = 3) -> int:
        """Take the usual disc or the sphere, whichever holds more."""
        if width != 3:
            raise InputError("A searchlight on the surface is a disc. Give its `radius` in place of `width`.")
        radius, areas = radius or RADIUS, self._cortex.areas[self._vertices]
        disc = np.pi * radius**2 / areas.mean() if len(areas) else 1
        return max(round(disc), len(sphere(radius, self.places.grid.affine)) if len(areas) < self.size else 1)

    def _nearby(self, radius: float, threads: int | None = 1) -> Iterator[tuple[Array, Array]]:
        """Yield the features within a radius of each, padded with -1, and their distances, a block at a time."""
        from voxlens.spaces.geodesic import Geodesics  # Numba is slow to import.

        vertices, geodesics = self._vertices, Geodesics(self._cortex)

        def discs(part: slice) -> tuple[Array, Array]:
            found, distances = geodesics.within(radius, vertices[part])
            return packed(self._columns[found], distances)

        yield from in_threads(discs, blocks(len(vertices), _CENTRES_AT_ONCE), threads)
        if len(vertices) < self.size:
            offsets = sphere(radius, affine := self.places.grid.affine)
            around, lengths = self._in_structure(offsets), np.linalg.norm(offsets @ affine[:3, :3].T, axis=1)
            for part in blocks(len(around), _CENTRES_AT_ONCE):
                yield packed(around[part], np.broadcast_to(lengths, around[part].shape))

    def _in_structure(self, offsets: Array) -> Array:
        """Return the features at these offsets from each voxel, or -1 outside its own structure."""
        (volume, columns), first = self.subcortex(), len(self._vertices)
        structures = self.places.structures[self.mask[self.places.cortex :]]
        around = np.empty((len(columns), len(offsets)), np.int32)
        for structure in np.unique(structures):
            inside = structures[columns - first] == structure
            theirs = columns[inside]
            around[theirs - first] = np.append(theirs, -1)[neighbours(volume.subset(inside).mask, offsets)]
        return around

    def adjacency(self) -> Array:
        return stacked([self._columns[self._cortex.adjacent[self._vertices]], self._in_structure(faces())])

    def extents(self) -> Array:
        """Return square millimetres. A voxel counts with the area of one face."""
        face = abs(np.linalg.det(self.places.grid.affine)) ** (2 / 3)
        return np.append(self._cortex.areas, np.full(len(self.places.voxels), face))[self.mask]

    def coordinates(self, feature: int) -> Array:
        place, places = np.flatnonzero(self.mask)[feature], self.places
        if place < places.cortex:
            return self._cortex.points[place].astype(float)
        return apply_affine(places.grid.affine, places.voxels[place - places.cortex])

    def locate(self, feature: int) -> Facts:
        structure, vertex = self.places.name(int(np.flatnonzero(self.mask)[feature]))
        return {"structure": structure, "peak_vertex": vertex}

    def area(self, features: Array) -> float | None:
        vertices = self._vertices
        return float(self._cortex.areas[vertices[features]].sum()) if features[0] < len(vertices) else None

    def smooth(self, rows: Array, among: Array, fwhm: float) -> None:
        """Weigh the marked features by their area and a Gaussian of their distance along the cortex."""
        inside, columns, sigma = self.subset(among), np.flatnonzero(among), fwhm / np.sqrt(8 * np.log(2))
        values, extents, done = np.ascontiguousarray(rows[:, among].T), inside.extents().clip(min=1e-9), 0
        for members, distances in inside._nearby(3 * sigma):
            held = members >= 0
            weights = np.where(held, np.exp(-0.5 * (distances / sigma) ** 2) * extents[members], 0)
            weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
            kernel = scipy.sparse.csr_array(
                (weights[held], (np.nonzero(held)[0], members[held])), (len(members), len(values))
            )
            rows[:, columns[done : done + len(members)]] = (kernel @ values).T
            done += len(members)

    # Files.

    def open(self, path: PathLike) -> SurfaceImage:
        """Open a file that must lie on this mesh."""
        image = open_surface(path, self.places.vertices)
        self.places.refuse_other_mesh(image.places, "the data", path)
        return image

    def _at_places(self, image: SurfaceImage, values: Array) -> Array:
        return np.nan_to_num(np.append(values, np.nan)[self.places.places_in(image.places)])

    def read_mask(self, path: PathLike) -> Array:
        image = self.open(path)
        return self._at_places(image, marked(image))[self.mask] > 0

    def read_labels(self, path: PathLike, number: int = 1) -> LabelImage:
        image = self.open(path)
        values = without_negative_codes(np.nan_to_num(one_map(image, number)))
        if np.abs(values - values.round()).max() > 0.01:
            raise InputError(f"{path} holds fractions, so it was interpolated. Resample the atlas as labels.")
        present = set(np.unique(values.round()).astype(int).tolist()) - {0}
        return LabelImage(self._at_places(image, values).round().astype(np.int32), present, set())

    def read_values(self, path: PathLike) -> Array:
        return self.values_of(self.open(path))

    def values_of(self, image: SurfaceImage) -> Array:
        """Return the features in all of an image's maps, with NaN for any that it lacks: (maps, features)."""
        row_of = np.full(len(image.places) + 1, -1)
        row_of[image.rows] = np.arange(len(image.rows))
        wanted, values = row_of[self.places.places_in(image.places)[self.mask]], scratch_array((image.count, self.size))
        values[:, wanted < 0] = np.nan
        for rows, block in image.blocks():
            features = np.flatnonzero((rows.start <= wanted) & (wanted < rows.stop))
            values[:, features] = block[:, wanted[features] - rows.start]
            release(values)
        return values

    def _maps(self, values: Array, name: str, simulated: bool, names: Sequence[str] = ()) -> SurfaceMaps:
        maps = np.full((len(np.atleast_2d(values)), len(self.places)), np.nan, np.float32)
        maps[:, self.mask] = values
        if len(names) != len(maps):
            names = [f"{name} {number + 1}" for number in range(len(maps))] if len(maps) > 1 else [name]
        labelled = [each + (" (simulated)" if simulated else "") for each in names]
        return SurfaceMaps(maps, self.places, self.listed | self.mask, self.suffix, labelled, simulated)

    def to_image(self, values: Array, simulated: bool = False) -> Any:
        return self._maps(values, "map", simulated).image()

    def write_map(self, path: PathLike, values: Array, simulated: bool = False, names: Sequence[str] = ()) -> None:
        self._maps(values, Path(path).name.removesuffix(self.suffix), simulated, names).write(path)

    def arrays(self) -> dict[str, Any]:
        places = self.places
        return {
            "mask": self.mask,
            "surface_vertices": places.vertices,
            "surface_voxels": places.voxels,
            "surface_structures": places.structures,
            "surface_shape": places.grid.shape,
            "surface_affine": places.grid.affine,
            "surface_listed": self.listed,
            "surface_suffix": self.suffix,
        } | ({"surface_points": self.mesh.points, "surface_triangles": self.mesh.triangles} if self.mesh else {})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        own = {name.removeprefix("surface_"): arrays[name] for name in arrays if name.startswith("surface_")}
        left, right = own["vertices"].tolist()
        grid = Grid(tuple(own["shape"].tolist()), own["affine"])
        places = Grayordinates((left, right), own["voxels"], own["structures"], grid)
        mesh = Mesh(own["points"], own["triangles"]) if "points" in own else None
        return cls(arrays["mask"], places, own["listed"], str(own["suffix"]), mesh)

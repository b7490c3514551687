"""Fit all models together to all of a person's stimuli, store them without pickle, and predict new responses."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from voxlens.encoding.crossvalidation import Problem
from voxlens.encoding.features import Scaling
from voxlens.errors import InputError, listing
from voxlens.files.large import release, row_blocks, scratch_array
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.means import group_means
from voxlens.models.table import FeatureTable
from voxlens.parallel import in_threads
from voxlens.spaces.loading import stored_space
from voxlens.spaces.maps import Map
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts, PathLike

KIND = "encoding"


@dataclass(frozen=True, eq=False)
class Band:
    """One model's part of the prediction."""

    scaling: Scaling
    centre: Array  # The mean of the scaled features.
    weights: Array  # (voxels, features) or, with a basis, (voxels, stimuli).
    basis: Array | None  # The stimuli's own scaled features, where those are the fewer.
    columns: list[str]

    def inputs(self, table: FeatureTable) -> Array:
        values = self.scaling(table.laid_out_as(self.columns, len(self.centre))) - self.centre
        return values if self.basis is None else values @ self.basis.T


@dataclass(frozen=True, eq=False)
class Encoder:
    bands: dict[str, Band]
    baseline: Array  # Each voxel's mean response.
    space: Space
    simulated: bool
    settings: dict[str, Facts] = field(default_factory=dict)  # Each model's options, where a study gave it,
    dictionaries: dict[str, dict[str, Array]] = field(default_factory=dict)  # and what an image model has learned.

    @classmethod
    def fit(cls, problem: Problem, threads: int | None = None) -> "Encoder":
        design, models, space = problem.design, problem.lineup.models, problem.dataset.space
        candidates = {models: problem.lineup.candidates(problem.fitting)[models]}
        ridge, count = problem.ridge(np.zeros(len(design.stimuli), bool), candidates, threads), len(design.stimuli)
        weights = {name: scratch_array((space.size, min(each.width, count))) for name, each in ridge.features.items()}
        baseline = np.empty(space.size, np.float32)

        def work(voxels: slice) -> None:
            trials = problem.trials(voxels)
            baseline[voxels] = group_means(trials, design.stimulus, count).mean(axis=0, dtype=float)
            for name, values in ridge.weights(ridge.centring.responses(trials)[0], models).items():
                weights[name][voxels] = values
                release(weights[name])

        list(in_threads(work, problem.blocks(0, space.size), threads, "voxels"))
        bands = {
            name: Band(
                each.scaling,
                each.centre(),
                weights[name],
                each.values if each.is_wide else None,
                list(problem.tables[name].columns),
            )
            for name, each in ridge.features.items()
        }
        return cls(bands, baseline, space, problem.dataset.simulated)

    def predict(self, tables: Mapping[str, FeatureTable]) -> Map:
        """Return (stimuli, voxels) responses to the first table's stimuli."""
        if tables.keys() != self.bands.keys():
            raise InputError(f"The saved model needs the features of {listing(self.bands)}. Give just those.")
        stimuli = next(iter(tables.values())).stimuli
        predicted = np.tile(self.baseline, (len(stimuli), 1))
        for name, band in self.bands.items():
            inputs = band.inputs(tables[name].of(stimuli))
            for voxels in row_blocks(band.weights):
                predicted[:, voxels] += inputs @ band.weights[voxels].T
        return Map(predicted, self.space, self.simulated)

    def save(self, path: PathLike) -> None:
        arrays: dict[str, Array] = {}
        for name, band in self.bands.items():
            own = vars(band.scaling) | {"centre": band.centre, "weights": band.weights, "basis": band.basis}
            own |= {f"dictionary/{key}": values for key, values in self.dictionaries.get(name, {}).items()}
            arrays |= {f"{name}/{key}": values for key, values in own.items() if values is not None}
        columns = {name: band.columns for name, band in self.bands.items()}
        facts = {"kind": KIND, "columns": columns, "settings": self.settings, "simulated": self.simulated}
        save_arrays(path, facts, baseline=self.baseline, **arrays, **self.space.arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Encoder":
        facts, arrays = load_arrays(path)

        def under(prefix: str) -> dict[str, Array]:
            return {key.removeprefix(prefix): values for key, values in arrays.items() if key.startswith(prefix)}

        bands = {}
        for name, columns in facts["columns"].items():
            own = under(f"{name}/")
            scaling = Scaling(own["mean"], own["gain"], own["limit"])
            bands[name] = Band(scaling, own["centre"], own["weights"], own.get("basis"), columns)
        dictionaries = {name: under(f"{name}/dictionary/") for name in bands}
        return cls(bands, arrays["baseline"], stored_space(arrays), facts["simulated"], facts["settings"], dictionaries)


def is_encoder(path: PathLike) -> bool:
    return load_arrays(path, skipping="")[0].get("kind") == KIND

"""What cross-validation leaves of one person: how well each effect predicted each voxel, and the sums that test it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxlens.encoding.candidates import Lineup
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.spaces.atlases import Regions
from voxlens.spaces.loading import stored_space
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts, PathLike


@dataclass(frozen=True, eq=False)
class Gains:
    lineup: Lineup
    space: Space
    facts: Facts  # With the sizes of its `regions`, and the models whose p-values are `withheld`.
    arrays: dict[str, Array]

    @cached_property
    def regions(self) -> Regions:
        ends = np.cumsum(list(self.facts["regions"].values()))
        return dict(zip(self.facts["regions"], np.split(self.arrays["members"], ends[:-1])))

    def number(self, effect: str) -> int:
        return self.lineup.comparisons.index(self.lineup.effects[effect])

    def measures(self, effect: str) -> dict[str, Array]:
        """Return each voxel's held-out R² and r, raw and over the ceiling, by the endings of their maps' names."""
        r2, r = (self.arrays[name][self.number(effect)] for name in ("r2", "r"))
        ceiling = np.where(self.arrays["reliable"], self.arrays["ceiling"], np.nan)
        return {"": r2, "_r": r, "_normalised": r2 / ceiling, "_r_normalised": r / np.sqrt(ceiling)}

    def pair_sums(self, effect: str) -> Array:
        """Return what `Association.fill` wrote: (voxels, pairs of batches), in half precision."""
        return self.arrays["pair_sums"][self.number(effect)]

    def withheld(self, effect: str) -> str | None:
        """Say why an effect has no p-value, if it has none."""
        fuller, lesser = self.lineup.effects[effect]
        return next(filter(None, (self.facts["withheld"].get(model) for model in fuller if model not in lesser)), None)

    def save(self, path: PathLike) -> None:
        arrays = {f"gains_{name}": values for name, values in self.arrays.items()}
        save_arrays(path, self.facts | {"families": self.lineup.families}, **arrays, **self.space.arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Gains":
        """The pairs' sums stay on disk."""
        facts, arrays = load_arrays(path, mapping="gains_pair_sums")
        own = {name.removeprefix("gains_"): values for name, values in arrays.items() if name.startswith("gains_")}
        return cls(Lineup(facts.pop("families")), stored_space(arrays), facts, own)

"""What cross-validation leaves of one person: how much each effect lowered each held-out stimulus's squared error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from voxlens.encoding.candidates import Lineup
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.seeds import derive_seed
from voxlens.spaces.loading import stored_space
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts, PathLike

MOST_UNITS = 256  # More stimuli are summed in so many lots, each of which flips as one. That costs little power.
_LOT = "lot "


def as_lots(stimuli: Sequence[str]) -> list[str]:
    """A stimulus falls in the same lot for everybody."""
    return [name if name.startswith(_LOT) else f"{_LOT}{derive_seed(name) % MOST_UNITS}" for name in stimuli]


def units_of(people: Sequence[Sequence[str]]) -> tuple[int, list[Array]]:
    """Count what flips as one among people's stimuli or lots, and number each one's unit."""
    names = {name for theirs in people for name in theirs}
    if len(names) > MOST_UNITS or any(name.startswith(_LOT) for name in names):
        people = list(map(as_lots, people))
    units = np.unique(np.concatenate(list(people)))
    return len(units), [np.searchsorted(units, theirs) for theirs in people]


def summing_into(units: Array, count: int) -> csr_array:
    """Return the (count, stimuli) matrix that adds each stimulus to its unit."""
    return csr_array((np.ones(len(units), np.float32), (units, np.arange(len(units)))), (count, len(units)))


class Evidence(NamedTuple):
    """What tests one effect in some places."""

    gains: Array  # (places, units): shares of the held-out sum of squares, which add up to the effect's R².
    caps: Array  # (places,)

    @property
    def r2(self) -> Array:
        return self.gains.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Gains:
    lineup: Lineup
    space: Space
    facts: Facts  # With the names of its `units` and `regions`, and the models whose p-values are `withheld`.
    arrays: dict[str, Array]

    def in_voxels(self, effect: str) -> Evidence:
        return Evidence(self.arrays["voxels"][self.number(effect)], self.arrays["voxel_caps"][self.number(effect)])

    def in_regions(self, effect: str) -> Evidence:
        """A region has the mean of its voxels."""
        return Evidence(self.arrays["regions"][self.number(effect)], self.arrays["region_caps"][self.number(effect)])

    def number(self, effect: str) -> int:
        return self.lineup.comparisons.index(self.lineup.effects[effect])

    def withheld(self, effect: str) -> str | None:
        """Say why an effect has no p-value, if it has none."""
        fuller, lesser = self.lineup.effects[effect]
        return next(filter(None, (self.facts["withheld"].get(model) for model in fuller if model not in lesser)), None)

    def save(self, path: PathLike) -> None:
        arrays = {f"gains_{name}": values for name, values in self.arrays.items()}
        save_arrays(path, self.facts | {"families": self.lineup.families}, **arrays, **self.space.arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Gains":
        """The voxels' gains stay on disk."""
        facts, arrays = load_arrays(path, mapping="gains_voxels")
        own = {name.removeprefix("gains_"): values for name, values in arrays.items() if name.startswith("gains_")}
        return cls(Lineup(facts.pop("families")), stored_space(arrays), facts, own)

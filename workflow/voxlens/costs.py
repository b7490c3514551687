"""The terms in which a job asks for memory and time: about twice what benchmarks/full_size.py measures."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

FLOPS_A_MINUTE = 60 * 20e9  # A slow pair of cores.
SPARE_MINUTES = 5  # Every job asks for so many beyond its work.
START_SECONDS = 2


class Cost(NamedTuple):
    megabytes: float = 1000
    minutes: float = SPARE_MINUTES

    @property
    def core_seconds(self) -> float:
        """Estimate what it takes: half the request for its work, on two cores."""
        return START_SECONDS + 60 * (self.minutes - SPARE_MINUTES)

    def megabytes_at(self, attempt: int) -> int:
        """Each retry doubles the request."""
        return 100 * ceil(self.megabytes * 2 ** (attempt - 1) / 100)

    def minutes_at(self, attempt: int) -> int:
        return ceil(self.minutes * 2 ** (attempt - 1))


@dataclass(frozen=True)
class Size:
    """How much data some subjects have together. The shape, stimuli and runs are one subject's."""

    trials: int
    voxels: int
    shape: tuple[int, ...]
    stimuli: int
    runs: int
    subjects: int = 1

    @property
    def megabytes(self) -> float:
        return 4e-6 * self.trials * self.voxels

    @property
    def pairs(self) -> float:
        return self.stimuli**2 / 2

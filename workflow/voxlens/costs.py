"""What a job is expected to take, and what it asks for. benchmarks/cluster_requests.py holds both against real jobs."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

FLOP = 2e-11  # Seconds, in large matrix products on one core.
START_SECONDS, START_MEGABYTES = 1.5, 220  # Of a job that does nothing.
LEAST_MINUTES, LEAST_MEGABYTES = 5, 1000
TIME_MARGIN, MEMORY_MARGIN = 2.5, 1.6


class Cost(NamedTuple):
    """The work of a job, beyond its start."""

    megabytes: float = 0
    seconds: float = 0  # On one core.
    per_thread: float = 0  # Further megabytes.
    gpu_seconds: float = 0

    @property
    def core_seconds(self) -> float:
        return START_SECONDS + self.seconds

    def peak(self, threads: int = 1) -> float:
        return START_MEGABYTES + self.megabytes + threads * self.per_thread

    def wall_seconds(self, threads: int = 1) -> float:
        return START_SECONDS + self.gpu_seconds + self.seconds / threads**0.7

    def megabytes_at(self, attempt: int, threads: int = 1) -> int:
        """Each retry doubles the request."""
        return 100 * ceil(max(MEMORY_MARGIN * self.peak(threads), LEAST_MEGABYTES) * 2 ** (attempt - 1) / 100)

    def minutes_at(self, attempt: int, threads: int = 1) -> int:
        return max(ceil(TIME_MARGIN * self.wall_seconds(threads) / 60), LEAST_MINUTES) * 2 ** (attempt - 1)

    def then(self, other: "Cost") -> "Cost":
        """Return the cost of doing one after the other."""
        megabytes, per_thread = max(self.megabytes, other.megabytes), max(self.per_thread, other.per_thread)
        return Cost(megabytes, self.seconds + other.seconds, per_thread, self.gpu_seconds + other.gpu_seconds)

    def plus(self, megabytes: float = 0, seconds: float = 0) -> "Cost":
        return self._replace(megabytes=self.megabytes + megabytes, seconds=self.seconds + seconds)


@dataclass(frozen=True)
class Size:
    """How much data some subjects have together. The shape, stimuli, runs and scans are one subject's."""

    trials: int
    voxels: int
    shape: tuple[int, ...]
    stimuli: int
    runs: int
    subjects: int = 1
    classes: int = 2  # Of a decoding.
    scans: tuple[int, ...] = ()  # In each run, if the responses are yet to be estimated.
    on_surface: bool = False

    @property
    def megabytes(self) -> float:
        return 4e-6 * self.trials * self.voxels

    @property
    def pairs(self) -> float:
        return self.stimuli**2 / 2

    @property
    def cells(self) -> float:
        """Count one subject's responses to a stimulus in a run."""
        return min(self.trials / self.subjects, self.stimuli * self.runs)

    def searchlights(self, neighbours: int) -> Cost:
        """Estimate finding them. Discs take a search each, and are stored as wide as the largest."""
        megabytes, seconds = (1.4e-5, 3.5e-7) if self.on_surface else (8e-6, 1e-8)
        return Cost(megabytes * self.voxels * neighbours, seconds * self.voxels * neighbours)

    @property
    def fold_seconds(self) -> float:
        """Estimate how long one fold takes to be standardised and turned into its Gram matrix."""
        values = self.trials * self.voxels
        return 1e-3 + 1.5e-8 * values + FLOP * values * min(self.trials, self.voxels)


def duration(seconds: float) -> str:
    for unit, size, most in (("s", 1, 90), ("min", 60, 90), ("h", 3600, 48)):
        if seconds <= most * size:
            return f"{max(round(seconds / size), 1)} {unit}"
    return f"{seconds / 86400:,.0f} days"

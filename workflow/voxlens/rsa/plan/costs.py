"""What the jobs of a model comparison take."""

from collections.abc import Sequence
from dataclasses import dataclass

from voxlens.costs import FLOP, Cost, Size
from voxlens.rsa.patterns import BETWEEN_RUNS
from voxlens.rsa.plan.options import ComparisonPoint

KEPT_MEGABYTES = 1100  # Tests run in several passes, so that their draws take no more.
_BOOTSTRAP_SECONDS = {"pearson": 8e-9, "kendall": 1e-7}  # For each value of a draw. Other measures take 3e-8.


@dataclass(frozen=True)
class ComparisonCosts:
    """`size` is that of all the subjects whom a job reads. A `fraction` is that of the centres which it works on."""

    size: Size
    options: ComparisonPoint
    neighbours: int = 0

    @property
    def _distance(self) -> str:
        repeats = self.size.cells >= 2 * self.size.stimuli
        return {"auto": "crossrun" if repeats else "correlation"}.get(asked := self.options.measuring.distance, asked)

    @property
    def _tests(self) -> int:
        return 2 * len(self.options.models) if len(self.options.models) > 1 else 1

    def _rdm_seconds(self, voxels: float, fraction: float = 1) -> float:
        """Estimate one RDM, from a share of the runs."""
        size = self.size
        ranking = 3e-8 * size.pairs * self.options.rank
        if self._distance not in BETWEEN_RUNS:
            return ranking + voxels * size.stimuli * (2e-9 + FLOP * size.stimuli) + 4e-9 * size.pairs
        values = voxels * (cells := fraction * size.cells)
        seconds = ranking + values * (1e-9 + 2.5e-11 * size.stimuli) + 1.5e-8 * size.pairs
        if self._distance == "crossnobis":
            whitened = min(voxels, cells)
            seconds += values * (6e-9 + whitened * (6e-11 if voxels <= cells else 4e-10)) + FLOP * whitened**3
        return seconds

    def _reading(self, held: float = 0) -> Cost:
        """Read the subjects one at a time and find the searchlights, keeping a share of each subject's data."""
        size, finding = self.size, self.size.searchlights(self.neighbours)
        megabytes = 60 + 6 * size.megabytes / size.subjects + held * size.megabytes + finding.megabytes
        return Cost(megabytes, 0.4 + 0.02 * size.megabytes + finding.seconds, per_thread=10)

    def _averaging(self) -> Cost:
        """The average of several subjects takes sums besides."""
        return self._reading(held=2 / self.size.subjects if self.size.subjects > 1 else 0)

    def _draws(self, centres: int, is_spatial: bool, fraction: float = 1) -> Cost:
        """Make every test's draws, and apply them to a share of so many RDMs."""
        size, draws, tests = self.size, self.options.draws, self._tests
        if not draws:
            return Cost()
        stored = size.pairs * (2 if self._distance in BETWEEN_RUNS else 1) + centres * is_spatial
        one_test, block = 4e-6 * draws * stored, min(min(centres, 1024) * size.pairs, 2**25)
        making = (draws + 500) * (3e-5 + 1e-8 * size.pairs + 3 * FLOP * size.stimuli**3)
        applying = draws * centres * (fraction * (1.2 * FLOP * size.pairs + 1e-8) + 9e-8 * is_spatial)
        megabytes = max(one_test, min(tests * one_test, KEPT_MEGABYTES))
        if 0 < fraction < 1 and is_spatial:  # A share keeps every test's draws until it ends, and fills no whole map.
            megabytes += 4e-6 * draws * centres * (fraction * tests - megabytes / one_test)
        return Cost(megabytes, tests * (making + applying), 6e-6 * block)

    def _passes(self) -> float:
        """Count how often the tests measure the RDMs."""
        held = self._tests * 4e-6 * self.options.draws * (self.size.pairs + self.size.voxels * self._is_spatial)
        return min(max(held / KEPT_MEGABYTES, 1), self._tests)

    @property
    def _is_spatial(self) -> bool:
        return self.options.correction != "max"

    def map_effects(self, fraction: float) -> Cost:
        size = self.size
        seconds = self._rdm_seconds(self.neighbours) + 4e-9 * size.pairs * (1 + len(self.options.models))
        seconds += 2e-10 * size.stimuli**3 * (self.options.method == "dbrda")
        if self.options.noise_ceiling and size.cells >= (4 if self._distance in BETWEEN_RUNS else 2) * size.stimuli:
            seconds += 2 * self._rdm_seconds(self.neighbours, fraction=0.5)
        return self._averaging().plus(seconds=fraction * size.voxels * seconds)

    def map_tests(self, fraction: float) -> Cost:
        centres = self.size.voxels
        measuring = (fraction * self._passes() * centres + min(centres, 512)) * self._rdm_seconds(self.neighbours)
        reading = self._averaging()
        return self._draws(centres, self._is_spatial, fraction).plus(reading.megabytes, reading.seconds + measuring)

    def _stored_rdm_seconds(self) -> float:
        """A group's subjects lie on disk, and each block of centres prepares their voxels anew."""
        return self._rdm_seconds(self.neighbours) + 2e-8 * self.size.cells * self.neighbours ** (2 / 3)

    def group_effects(self, fraction: float) -> Cost:
        size = self.size
        each = self._stored_rdm_seconds() + 1e-8 * size.pairs if self.options.noise_ceiling else 0
        return self._averaging().plus(100, size.subjects * (0.1 + fraction * size.voxels * each))

    def group_tests(self, fraction: float) -> Cost:
        size, reading = self.size, self._averaging()
        each = self._passes() * self._stored_rdm_seconds() + size.pairs * (1e-8 + 60 * FLOP * self._tests)
        effects = 1e-5 * size.subjects * size.voxels * self._tests
        drawn = self._draws(size.voxels, self._is_spatial, fraction)
        flipping = self._draws(size.voxels, self._is_spatial, 0).seconds * self._is_spatial
        measuring = size.subjects * (size.searchlights(self.neighbours).seconds + fraction * size.voxels * each)
        return drawn.plus(reading.megabytes + effects, reading.seconds + measuring + flipping)

    def partition_regions(self, regions: Sequence[int]) -> Cost:
        reading = self._averaging()
        measuring = sum(1e-3 + self._rdm_seconds(voxels) for voxels in regions)
        return self._draws(len(regions), False).plus(reading.megabytes, reading.seconds + measuring)

    def gather_regions(self, regions: int) -> Cost:
        held = 1e-5 * regions * self.size.pairs * self.size.subjects
        return self._draws(regions, False).plus(held, 0.02 * self.size.subjects) if self.size.subjects > 1 else Cost()

    def compare_regions(self, regions: int) -> Cost:
        values = self.size.pairs * self.size.subjects * (1 + len(self.options.models))
        each = sum(1.5e-4 + values * _BOOTSTRAP_SECONDS.get(name, 3e-8) for name in self.options.similarity)
        return Cost(5e-5 * values + 4e-6 * regions * values, regions * (self.size.subjects + self.options.draws) * each)

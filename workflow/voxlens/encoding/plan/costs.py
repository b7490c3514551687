"""What the jobs of an encoding analysis take."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from voxlens.costs import FLOP, Cost, Size
from voxlens.encoding.association import BATCHES, FIRST
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.plan.options import EncodingPoint
from voxlens.encoding.whitening import RATIOS, weightings

IMAGE_FEATURES = 10_000  # Taken for an image model, whose width only its first image tells.


@dataclass(frozen=True)
class EncodingCosts:
    size: Size  # One subject's.
    options: EncodingPoint
    widths: Mapping[str, int]
    folds: int
    regions: int

    @cached_property
    def _lineup(self) -> Lineup:
        return Lineup(self.options.families)

    @property
    def _gains(self) -> float:
        """Count the megabytes of all voxels' sums."""
        return 1e-6 * len(self._lineup.comparisons) * self.size.voxels * (2 * len(FIRST) + 40)

    @property
    def passes(self) -> int:
        """Count the passes over the voxels: one for each fold, and one for the tests."""
        return self.folds + 1

    @property
    def _matching(self) -> float:
        return 8e-5 * self.regions * len(self.widths) * self.size.stimuli

    def _fold(self, known: float) -> tuple[Cost, float]:
        """Return the cost of one fold's decompositions, and the seconds for all of its voxels."""
        size, width = self.size, sum(self.widths.values())
        mixtures = {each for theirs in self._lineup.candidates(self.options).values() for each in theirs}
        sides = [min(sum(self.widths[model] for model in mixture.weights), known) for mixture in mixtures]
        preparing = width * (3e-8 * size.trials + 2 * FLOP * size.stimuli * min(known, width))
        decomposing = sum(5e-4 + 1e-7 * side**2 + 1.2e-10 * side**3 for side in sides)
        per_voxel = 2e-8 * size.trials + 2 * FLOP * known * min(width, known)
        per_voxel += sum(2e-6 + side * (6e-9 + 2 * FLOP * side) for side in sides)
        held = sum(min(4e-6 * side**2, 200 * (side < 7000)) + 4e-6 * side * (size.stimuli - known) for side in sides)
        held += 2e-5 * max(sides) ** 2 + 8e-6 * size.stimuli * sum(min(each, known) for each in self.widths.values())
        block = min(2**25, 1024 * max(size.trials, size.stimuli * len(self._lineup.subsets)))
        bands = 2e-5 * min(size.trials * max(self.widths.values()), 2e7)
        per_thread = 2e-5 * block + 4e-6 * max(sides) ** 2 * (max(sides) >= 7000)
        return Cost(60 + held + bands, preparing + decomposing, per_thread), size.voxels * per_voxel

    def _testing(self) -> tuple[Cost, float]:
        """Return the cost of the tests' kernels, and the seconds for all voxels."""
        stimuli, preparing, per_voxel, held = self.size.stimuli, 0.0, 1e-8 * self.size.trials, 0.0
        for fuller, lesser in self._lineup.comparisons:
            width = sum(self.widths[model] for model in fuller)
            side, spectra = min(width, stimuli), len(weightings(np.ones(len(lesser))))
            narrow, forms = side * (stimuli + BATCHES * side), max(spectra * len(RATIOS), 1)
            preparing += (width + 2 * sum(self.widths[model] for model in lesser)) * stimuli * (3e-8 + 4 * FLOP * side)
            preparing += spectra * (1.2e-10 + 12 * FLOP * len(lesser)) * side**3
            preparing += forms * (2e-3 + 3e-8 * len(lesser) * side**2)
            if narrow > stimuli**2 and (lesser or side < stimuli):
                preparing += 4 * FLOP * forms * side * stimuli**2
            whitening = (spectra + 2 * bool(lesser)) * side * stimuli
            per_voxel += 1e-5 + 3e-8 * stimuli + 2 * FLOP * (min(narrow, stimuli**2) + whitening)
            bases = spectra * min(4e-6 * side * stimuli, 200)
            held = max(held, 4e-6 * side * (stimuli + side * (5 + 11 * len(lesser))) + bases)
            held = max(held, 8e-6 * stimuli**2 * (narrow > stimuli**2))
        responses = min(4e-6 * stimuli * self.size.voxels, 200)
        return Cost(60 + held + responses, preparing), self.size.voxels * per_voxel

    def fit(self, fraction: float) -> Cost:
        sums = self._gains + self._matching
        if not fraction:
            return Cost(300 + 3 * sums, 0.5 + 0.005 * self.passes * sums)
        fold, voxels = self._fold(self.size.stimuli * (1 - 1 / self.folds if self.folds > 1 else 1))
        tests, testing = self._testing()
        seconds = 0.5 + ceil(fraction * self.folds - 1e-9) * fold.seconds + fraction * self.folds * voxels
        seconds += fraction * (tests.seconds + testing)
        return fold._replace(megabytes=max(fold.megabytes, tests.megabytes) + 3 * sums, seconds=seconds)

    def save(self) -> Cost:
        fold, voxels = self._fold(self.size.stimuli)
        weights = [4e-6 * self.size.voxels * min(width, self.size.stimuli) for width in self.widths.values()]
        bases = sum(8e-6 * self.size.stimuli * width for width in self.widths.values() if width > self.size.stimuli)
        return fold.plus(sum(min(each, 200) for each in weights) + bases, voxels + 0.01 * sum(weights))

    def judge(self, people: int) -> Cost:
        size, draws, tests = self.size, self.options.draws, len(self._lineup.effects)
        is_spatial = self.options.correction != "max"
        flips = tests * size.voxels * draws * (8e-9 + 2 * FLOP * len(FIRST) + 1e-7 * is_spatial)
        if people == 1:
            seconds = 0.3 + flips + 5e-8 * self.regions * len(self.widths) * size.stimuli * min(draws, 1000)
        else:
            seconds = 0.3 + 3 * flips + people * (0.01 * self._gains + 1e-7 * self.regions * tests * draws)
        drawn = 4e-6 * self.regions * draws * (tests + len(self.widths)) * (people + 8)
        megabytes = 150 + 2 * self._gains + 4 * self._matching + drawn
        megabytes += 4e-6 * size.voxels * (draws * is_spatial * min(people, 2) + len(FIRST) * (people > 1))
        return Cost(
            megabytes + (3e-5 + 3e-5 * tests) * people * size.voxels, seconds + 8e-6 * tests * size.voxels, 0.03 * draws
        )

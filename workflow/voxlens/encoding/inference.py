"""P-values from the sums of `association`, whose batches of stimuli get the same random signs at every place."""

import numpy as np

from voxlens.encoding.association import BATCHES, FIRST, SECOND
from voxlens.files.large import release
from voxlens.parallel import blocks, in_threads
from voxlens.spaces.atlases import Regions
from voxlens.stats.correction import Correction, Outcome, Tally
from voxlens.stats.draws import sign_flips
from voxlens.stats.pooled import only_positive
from voxlens.stats.pvalues import standardised
from voxlens.types import Array

BLOCK = 1024


def pair_signs(draws: int, seed: int) -> Array:
    """Return (pairs of batches, draws) signs, the data first."""
    signs = sign_flips(BATCHES, draws, np.random.default_rng(seed))
    return np.ascontiguousarray((signs[:, FIRST] * signs[:, SECOND]).T)


def smallest_p(batches: int, draws: int) -> float:
    """Flipping all of the batches that hold a stimulus changes nothing."""
    return max(1 / max(draws, 1), 0.5 ** (batches - 1))


def flip_test(
    sums: Array, r: Array, regions: Regions, signs: Array, correction: Correction, threads: int | None = None
) -> tuple[Outcome, Array]:
    """Test each voxel, and return each region's standardised (regions, draws) statistics.

    A region has the larger of its mean's and its best voxel's, so that it passes by many weak voxels or by a few good
    ones. A voxel passes only if its held-out `r` is positive too.
    """
    tally, draws = Tally(len(sums), signs.shape[1], correction), signs.shape[1]
    totals, peaks = np.zeros((len(regions), draws)), np.full((len(regions), draws), -np.inf)
    members = [np.sort(voxels) for voxels in regions.values()]

    def work(voxels: slice) -> list[tuple[int, Array, Array]]:
        z, found = sums[voxels].astype(np.float32) @ signs, []
        for region, theirs in enumerate(members):
            if len(rows := theirs[slice(*np.searchsorted(theirs, [voxels.start, voxels.stop]))] - voxels.start):
                inside = z if len(rows) == len(z) else z[rows]
                found.append((region, inside.sum(axis=0), inside.max(axis=0)))
        tally.add(voxels, only_positive(z, r[voxels]), np.ones(len(z), bool))
        release(sums)
        return found

    for found in in_threads(work, blocks(len(sums), BLOCK), threads):
        for region, total, peak in found:
            totals[region] += total
            peaks[region] = np.maximum(peaks[region], peak)
    return tally.finish(np.nan, threads), standardised(np.maximum(standardised(totals), standardised(peaks)))

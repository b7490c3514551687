"""Noise ceilings: how much of a brain RDM any model could explain, as R²."""

from collections.abc import Sequence

import numpy as np

from voxlens.parallel import blocks, in_threads
from voxlens.rsa.membership import Membership
from voxlens.rsa.searchlight import Rows
from voxlens.rsa.standardise import standardise
from voxlens.types import Array


def split_half(
    halves: Sequence[Rows], rank: bool = False, nuisance: Array | None = None, threads: int | None = None
) -> Array:
    """One subject's ceiling: the Spearman-Brown reliability of the RDMs of two halves of the runs.

    `nuisance`, a centred unit-length RDM, is taken out first, since both halves share their run structure.
    """

    def work(centres: slice) -> Array:
        (first, valid), (second, also_valid) = (standardise(half[centres], rank) for half in halves)
        r = np.einsum("cp,cp->c", first, second).astype(float)
        left: Array | float = 1.0
        if nuisance is not None:
            a, b = first @ nuisance, second @ nuisance
            left = np.maximum(np.sqrt(np.abs((1 - a**2) * (1 - b**2))), 1e-12)
            r = (r - a * b) / left
        r = r.clip(0, 1)
        return np.where(np.isnan(valid + also_valid), np.nan, left * 2 * r / (1 + r))

    return np.concatenate(list(in_threads(work, _blocks(halves), threads, "noise ceiling")))


def across_subjects(
    subjects: Sequence[Rows], memberships: Sequence[Membership], rank: bool = False, threads: int | None = None
) -> Array:
    """Nili et al.'s (2014) lower and upper bounds, (2, centres): each subject against the others, and against all.

    People who saw the stimuli in the same sets of runs agree on those sets, which no model can explain.
    """

    def work(centres: slice) -> Array:
        rdms, means = map(np.array, zip(*(standardise(subject[centres], rank) for subject in subjects)))
        for rdm, membership in zip(rdms, memberships):
            rdm[:] = membership.removed_from(rdm)
        total, own = rdms.sum(axis=0), np.einsum("scp,scp->sc", rdms, rdms)
        with_all, size = np.einsum("scp,cp->sc", rdms, total), np.einsum("cp,cp->c", total, total)
        lower = (with_all - own) / np.sqrt(np.maximum(size - 2 * with_all + own, 1e-12))
        upper = with_all / np.sqrt(np.maximum(size, 1e-12))
        bounds = np.square(np.clip([lower, upper], 0, 1)).mean(axis=1)
        return np.where(np.isnan(means).any(axis=0), np.nan, bounds)

    return np.concatenate(list(in_threads(work, _blocks(subjects), threads, "noise ceiling")), axis=1)


def _blocks(sources: Sequence[Rows]) -> list[slice]:
    return blocks(len(sources[0]), min(4_000_000 // (len(sources) * sources[0][:1].size), 1024))

"""Find designs whose labels keep their positions from run to run, so that a response to position poses as a code."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from voxlens.decoding.class_blocks import SHUFFLES, class_blocks
from voxlens.decoding.sample import is_numeric
from voxlens.types import Array

ONE_ORDER = "the labels keep their positions from run to run, so any response to position would be decoded"
NOTABLE_SHARE = 0.2  # Of a group's people. More than this many decide for all, since fewer may be flagged by luck.


def has_positions(trials: pd.DataFrame) -> bool:
    return "position" in trials and bool((trials["position"] >= 0).all())


def run_orders(trials: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Spell out the labels of each subject's run with their positions, so that equal orders have equal text."""
    columns = [name for name in ("position", "label", "side") if name in trials]
    cells = trials[columns].to_numpy(str)
    return {scan: str(cells[rows].tolist()) for scan, rows in trials.groupby(["subject", "run"]).indices.items()}


def agreement(trials: pd.DataFrame, differing: str | None = None) -> float:
    """Return how alike the labels of two trials at one position are: 0 by luck, and 1 if they are always equal.

    That is Fleiss's kappa for classes, and a correlation for numbers. With `differing`, only pairs of trials count
    that differ in this column.
    """
    each = np.arange(len(trials))
    if is_numeric(trials):
        centred = trials["label"] - trials.groupby(["subject", "run"])["label"].transform("mean")
        values, columns = centred.to_numpy(), np.zeros_like(each)
    else:
        values, columns = np.ones(len(each)), pd.factorize(trials["label"])[0]

    def pairs_within(groups: Array) -> Array:
        """Sum the labels' products over all pairs of trials in a group, and count those pairs."""
        sums = csr_array((values, (groups, columns)))
        return np.array([np.square(sums.data).sum(), np.square(np.bincount(groups)).sum()])

    alike = trials.groupby(["position", differing]).ngroup().to_numpy() if differing else each
    products, pairs = pairs_within(trials["position"].to_numpy()) - pairs_within(alike)
    by_luck = np.divide(*pairs_within(np.zeros_like(each)))
    largest = np.mean(np.square(values)) - by_luck
    return float((products / pairs - by_luck) / largest) if pairs and largest else 0.0


def keeps_positions(trials: pd.DataFrame) -> bool:
    """Do the labels keep their positions from run to run more than luck would?"""
    if not has_positions(trials) or (scans := trials.groupby(["subject", "run"]).ngroups) < 2:
        return False
    items = len(trials) if (together := class_blocks(trials)) is None else together.max() + 1
    return agreement(trials) >= min(0.75, 2.5 / np.sqrt(items * (scans - 1) / 2))


def keeps_positions_across(trials: pd.DataFrame, column: str) -> bool:
    """Given that labels keep their positions, do they also between trials that differ in this column?"""
    return agreement(trials, column) > max(agreement(trials), 0) / 2


def blocks_keep_positions(trials: pd.DataFrame) -> bool:
    """Do classes that come in blocks, or once a run, keep their positions?"""
    once_a_run = len(trials) < 1.5 * trials.groupby(["subject", "run", "label"]).ngroups
    return (once_a_run or class_blocks(trials) is not None) and keeps_positions(trials)


def drift_keeps_positions(trials: pd.DataFrame) -> bool:
    """Do drifting values follow the position in the run more than they do once each run is rotated?"""
    if not has_positions(trials):
        return False
    scans = [table for _, table in trials.groupby(["subject", "run"])]
    rng, sums, squares = np.random.default_rng(0), np.zeros((SHUFFLES, trials["position"].max() + 1)), 0.0
    for scan in scans:
        means = scan.groupby("position")["label"].mean()
        values, shifts = means.to_numpy() - means.mean(), np.append(0, rng.integers(len(means), size=SHUFFLES - 1))
        sums[:, means.index] += values[(np.arange(len(values)) + shifts[:, None]) % len(values)]
        squares += values @ values
    if len(scans) < 2 or not squares:
        return False
    kept = (np.square(sums).sum(axis=1) / squares - 1) / (len(scans) - 1)  # The mean correlation of two runs.
    return bool(np.mean(kept >= kept[0] - 1e-9) <= 0.005 or kept[0] >= 0.9)

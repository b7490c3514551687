"""When the order of trials leaves a model without a valid p-value."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from voxlens.encoding.design import StimulusSplit
from voxlens.means import group_means
from voxlens.models.table import FeatureTable
from voxlens.stats.draws import permutations
from voxlens.types import Array

NEIGHBOURS = "trials that follow each other have alike features and share noise, which a model could learn"
SAME_POSITIONS = "the features follow the trials' positions in their runs, so a response to position would fit them"
SHUFFLES, SAMPLED_FEATURES, SAMPLED_PAIRS = 50, 500, 2000
CLEAR, NEGLIGIBLE = 4, 0.02  # A z-score against shuffled orders, and a correlation between stimuli's features.
CLEAR_IF_SHOWN_ONCE = 2.5  # No repeat in another order then averages the neighbours' noise away.


def reasons_to_withhold(
    positions: Array | None, design: StimulusSplit, tables: Mapping[str, FeatureTable]
) -> dict[str, str]:
    """Name the models for which trials close in time, or at one place in different runs, are more alike than others."""
    if positions is None:
        return {}
    run, rng = design.run, np.random.default_rng(0)
    pairs = {SAME_POSITIONS: _successive(design, positions, run)}
    if design.shares_runs:
        pairs[NEIGHBOURS] = _successive(design, run, positions)
    orders = np.vstack([np.arange(len(run)), permutations(np.arange(len(run)), run, SHUFFLES, rng)])
    reasons, clear = {}, CLEAR if len(run) > len(design.stimuli) else CLEAR_IF_SHOWN_ONCE
    for name, table in tables.items():
        features = table.band(slice(None, None, -(-table.width // SAMPLED_FEATURES))).astype(np.float32)
        features = ((features - features.mean(axis=0)) / features.std(axis=0).clip(min=1e-20))[design.stimulus]
        features -= group_means(features, run, run.max() + 1)[run]
        features /= np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-3)
        for reason, (first, second) in pairs.items():
            likeness = np.array([_likeness(features, design.stimulus, each[first], each[second]) for each in orders])
            if likeness[0] - likeness[1:].mean() > max(clear * likeness[1:].std(), NEGLIGIBLE):
                reasons[name] = reason
    return reasons


def _successive(design: StimulusSplit, within: Array, along: Array) -> tuple[Array, Array]:
    """Pair each trial with the next. Two stimuli count once, however often a fixed order brings them together."""
    order = np.lexsort((along, within))
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(within[order]) == 0]
    pairs = pairs[~pd.DataFrame(np.sort(design.stimulus[pairs], axis=1)).duplicated().to_numpy()]
    first, second = pairs[:: max(len(pairs) // SAMPLED_PAIRS, 1)].T
    return first, second


def _likeness(features: Array, stimulus: Array, first: Array, second: Array) -> float:
    differ = stimulus[first] != stimulus[second]
    return float(np.vdot(features[first[differ]], features[second[differ]]) / max(differ.sum(), 1))

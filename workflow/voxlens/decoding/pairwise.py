"""How well each two classes are told apart, from a decoder's outputs for all of them."""

import numpy as np
import pandas as pd

from voxlens.parallel import blocks
from voxlens.stats.draws import block_members
from voxlens.types import Array

MOST_CLASSES = 100
COLUMNS = ["subject", "first", "second", "accuracy", "auc"]


def pairwise(scores: Array, true: Array, models: Array, subjects: Array, classes: Array) -> pd.DataFrame:
    """Return each subject's balanced accuracy and AUC for each pair of classes, from (trials, classes) scores.

    `models` says which training gave each row. The AUC compares only trials of one training, as offsets differ.
    """
    if len(classes) > MOST_CLASSES:
        return pd.DataFrame(columns=COLUMNS)
    scores = scores.clip(-1e30, 1e30)
    margins = np.take_along_axis(scores, true[:, None], axis=1) - scores  # For a trial's class over each other.
    first, second = np.triu_indices(len(classes), 1)
    tables = []
    for subject in dict.fromkeys(subjects):
        rows = np.flatnonzero(subjects == subject)
        accuracy, auc = _accuracy(margins[rows], true[rows]), _auc(margins[rows], true[rows], models[rows])
        values = [subject, classes[first], classes[second], accuracy[first, second], auc[first, second]]
        tables.append(pd.DataFrame(dict(zip(COLUMNS, values)))[np.isfinite(values[3])])
    return pd.concat(tables, ignore_index=True)


def _wins(margins: Array) -> Array:
    return (np.sign(margins) + 1) / 2


def _share(wins: Array, counts: Array) -> Array:
    return wins / np.where(counts > 0, counts, np.nan)


def _accuracy(margins: Array, true: Array) -> Array:
    members = np.eye(margins.shape[1])[true]
    one_way = _share(members.T @ _wins(margins), members.sum(axis=0)[:, None])
    return (one_way + one_way.T) / 2


def _auc(margins: Array, true: Array, models: Array) -> Array:
    """Two trials of different classes are in the right order if their margins over each other's class sum above 0."""
    wins, pairs = np.zeros((2, margins.shape[1], margins.shape[1]))
    for rows in block_members(models):
        members = np.eye(margins.shape[1])[true[rows]]
        pairs += np.outer(members.sum(axis=0), members.sum(axis=0))
        for part in blocks(len(rows), 500):
            summed = margins[np.ix_(rows[part], true[rows])] + margins[np.ix_(rows, true[rows[part]])].T
            wins += members[part].T @ _wins(summed) @ members
    return _share(wins, pairs)

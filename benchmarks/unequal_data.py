"""Error rate and power of a contrast between groups whose amounts of data differ, with and without matching.

A participant here is 400 random voxels of one of the four people in `fingers` who have eight runs. They keep their real
code, or else their trials are shuffled within runs, and a simulated code is planted in that real noise. Power counts
only differences in the right direction.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from harness import processes, real_data, show
from voxlens.datasets.amounts import Amount, differ, matched
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.linear.ridge import RidgeDecoder
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import make_split
from voxlens.rsa.brain import Brain
from voxlens.rsa.options import Measuring
from voxlens.spaces.unplaced import Unplaced
from voxlens.stats.contrasts import between_people
from voxlens.types import Array

VOXELS, RUNS, POOL = 400, 8, 100
GAIN, WEAKER = 0.25, 0.18  # Of a planted code, in standard deviations of the noise.
MODEL = np.abs(np.subtract(*np.triu_indices(5, 1)))  # How far apart each two fingers are on the hand.


@dataclass(frozen=True)
class Design:
    name: str
    runs: tuple[tuple[int, ...], tuple[int, ...]]  # Each participant of a group has one of these numbers.
    people: tuple[int, int] = (12, 12)
    lost_trials: int = 0  # Of each participant in the second group, after their first two runs.
    gains: tuple[float, float] = (GAIN, GAIN)  # Zero stands for the real code.
    studies: int = 200


DESIGNS = [
    Design("The real code, 8 and 5 runs", ((8,), (5,)), gains=(0, 0), studies=100),
    Design("One code, 8 and 5 runs", ((8,), (5,))),
    Design("One code, 6 to 8 and 3 to 7 runs, 16 and 9 people", ((6, 7, 8), (3, 4, 5, 6, 7)), (16, 9)),
    Design("One code, 8 runs, one group lost 12 of 40 trials", ((8,), (8,)), lost_trials=12),
    Design("Power: a weaker code in the 8-run group", ((8,), (5,)), gains=(WEAKER, GAIN), studies=60),
    Design("Power: a weaker code in the 5-run group", ((8,), (5,)), gains=(GAIN, WEAKER), studies=60),
    Design("Power: 8 runs in both groups", ((8,), (8,)), gains=(GAIN, WEAKER), studies=60),
]


@cache
def people() -> list[tuple[Array, pd.DataFrame]]:
    files = sorted(real_data("fingers").glob("*_trials.tsv"))
    both = [
        (np.load(str(path).replace("trials.tsv", "patterns.npy")), pd.read_table(path, dtype=str)) for path in files
    ]
    return [(values, trials[["run", "stimulus"]]) for values, trials in both if trials["run"].nunique() == RUNS]


@cache
def trials_of(participant: int) -> pd.DataFrame:
    trials = people()[participant % len(people())][1]
    return trials.assign(kind=trials["stimulus"], label=trials["stimulus"], subject="1", trial=trials.index + 1)


@cache
def scores(participant: int, gain: float, rows: tuple[int, ...]) -> tuple[float, float]:
    """Return the accuracy in some trials, and the similarity of their RDM with the model."""
    rng, values = np.random.default_rng(participant), people()[participant % len(people())][0]
    values, trials = values[:, rng.choice(values.shape[1], VOXELS, replace=False)], trials_of(participant)
    if gain:
        for run in trials.groupby("run").indices.values():
            values[run] = values[rng.permutation(run)] - values[run].mean(axis=0)
        code = rng.normal(size=(5, VOXELS)).cumsum(axis=0)  # Its squared distances follow the model.
        values = values / values.std(axis=0) + gain * code[pd.factorize(trials["stimulus"], sort=True)[0]]
    kept = Dataset(values.astype(np.float32), trials, Unplaced.of(VOXELS)).at_trials(np.array(rows))
    sample = Sample(kept.responses, kept.trials, kept.space)
    accuracy = cross_validate(sample, make_split("runs", sample.trials), RidgeDecoder()).score
    rdm = Brain.of([kept], Measuring()).rdms(np.arange(VOXELS)[None]).keep()[:][0]
    return accuracy, np.corrcoef(rdm, MODEL)[0, 1]


def study(design: Design, seed: int) -> pd.DataFrame:
    rng, whole, group = np.random.default_rng(seed), {}, {}
    for participant, side in zip(rng.permutation(POOL), np.repeat([0, 1], design.people)):
        trials = trials_of(participant)
        trials = trials[trials["run"].astype(int) <= rng.choice(design.runs[side])]
        lost = rng.choice(trials.index[10:], design.lost_trials * side, replace=False)
        whole[str(participant)], group[str(participant)] = {"a": trials.drop(index=lost)}, side
    in_first = {name: bool(side == 0) for name, side in group.items()}
    amounts = [Amount.of([whole[name]["a"] for name in whole if group[name] == side]) for side in (0, 1)]
    cut = matched(whole, in_first, seed) if differ(amounts) else whole
    rows, is_first = {"Score": ["accuracy", "similarity"]}, np.array(list(in_first.values()))
    for label, tables in (("All data", whole), ("Matched", cut)):
        found = np.array(
            [scores(int(name), design.gains[group[name]], tuple(tables[name]["a"].index)) for name in whole]
        )
        ours = between_people(found, is_first, np.zeros(2), np.ones(2, bool), rng)
        is_right = ours["difference"] * (design.gains[0] - design.gains[1]) >= 0
        if tables is whole:
            rows["Welch's t"] = is_right & (
                ttest_ind(found[is_first], found[~is_first], equal_var=False).pvalue <= 0.05
            )
        rows[label] = is_right & (ours["p"] <= 0.05)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    with processes() as pool:
        for design in DESIGNS:
            studies = pool.map(study, [design] * design.studies, range(design.studies))
            rates = pd.concat(studies).groupby("Score").mean().reset_index()
            show(f"{design.name}: the share of {design.studies} studies at p ≤ .05", rates.to_dict("records"))

"""Error rates and power of the bootstrap over people and stimuli on real brains, and rsatoolbox's beside it."""

import argparse
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from scipy.special import stdtr

from harness import processes, real_data, show, timed
from voxlens.files.matrices import read_rdm
from voxlens.rsa.bootstrap import Evaluation
from voxlens.rsa.similarity import MEASURES
from voxlens.types import Array, Facts

DRAWS = 100
CASES = [("pearson", 15, 92), ("pearson", 6, 24), *((name, 8, 30) for name in MEASURES if name != "pearson")]


@cache
def squares(region: str) -> tuple[Array, dict[str, Array]]:
    """Return the 15 people's RDMs, and the published models'."""
    folder = real_data("objects92")
    brains = [read_rdm(path) for path in sorted(folder.glob(f"brain15/*_{region}.tsv"))]
    models = {name: read_rdm(folder / f"models/{name}.tsv") for name in ("hmax", "animacy", "v1")}
    stimuli = brains[0].stimuli
    return np.array([squareform(rdm.pairs(stimuli)) for rdm in brains]), {
        name: squareform(rdm.pairs(stimuli)) for name, rdm in models.items()
    }


def one_study(measure: str, people: int, stimuli: int, seed: int) -> Facts:
    """Two models mix animacy with random features alike. Of two more, one knows nothing, and one is better."""
    rng, (brains, models) = np.random.default_rng(seed), squares("IT")
    shown = np.ix_(*[rng.permutation(92)[:stimuli]] * 2)
    chosen = np.array([squareform(brain[shown]) for brain in rng.permutation(brains)])
    animacy, noise = squareform(models["animacy"][shown]), [pdist(rng.normal(size=(stimuli, 5))) for _ in range(4)]
    rdms = [animacy + noise[0], animacy + noise[1], noise[2], 3 * animacy + noise[3]]
    found = Evaluation.of(chosen[:people], np.array([rdms]), MEASURES[measure], DRAWS, seed)

    def tail(weights: dict[int, int], sides: int = 1, which: int = 0) -> bool:
        mean = found.observed.mean(axis=0)[list(weights)] @ list(weights.values())
        freedom, t = people - 1 if which else found.freedom, mean / np.sqrt(found.variances(weights)[which])
        return bool(sides * stdtr(freedom, -abs(t) if sides == 2 else -t) <= 0.05)

    row = {
        "Equal models differ": tail({0: 1, 1: -1}, 2),
        "People only": tail({0: 1, 1: -1}, 2, which=1),
        "Power": tail({3: 1, 0: -1}, 2),
        "A random model fits": tail({2: 1}),
        "Power to fit": tail({3: 1}),
        "Power, below the ceiling": tail({4: 1, 0: -1}),
    }
    shuffled = [squareform(squareform(rdm)[np.ix_(*[rng.permutation(stimuli)] * 2)]) for rdm in chosen[:people]]
    found = Evaluation.of(np.array(shuffled), np.array([rdms[:1]]), MEASURES[measure], DRAWS, seed)
    if MEASURES[measure].is_zero_by_chance:
        row["Below the ceiling, shuffled"] = tail({1: 1, 0: -1})
    else:
        del row["A random model fits"], row["Power to fit"]
    if 2 * people - 1 <= len(chosen):  # As many other people as the lower bound averages make a model as good as it.
        others = MEASURES[measure].prepare(chosen[people : 2 * people - 1]).mean(axis=0)
        found = Evaluation.of(chosen[:people], others[None, None], MEASURES[measure], DRAWS, seed)
        row["Below the ceiling, other people"] = tail({1: 1, 0: -1})
    return row


def against_rsatoolbox(region: str) -> list[Facts]:
    from rsatoolbox.inference import eval_dual_bootstrap
    from rsatoolbox.model import ModelFixed
    from rsatoolbox.rdm import RDMs

    warnings.simplefilter("ignore")
    brains, models = squares(region)
    brains, rdms = np.array(list(map(squareform, brains))), np.array(list(map(squareform, models.values())))
    fixed = [ModelFixed(name, rdm) for name, rdm in zip(models, rdms)]
    seconds, theirs = timed(partial(eval_dual_bootstrap, fixed, RDMs(brains), "corr", k_pattern=1, k_rdm=1, N=300))
    our_seconds, ours = timed(partial(Evaluation.of, brains, rdms[None], MEASURES["pearson"], 300, 0))
    rows, names, their_p = [], list(models), theirs.test_pairwise()
    for (first, second), variance in zip([(0, 1), (0, 2), (1, 2)], theirs.diff_var):
        difference, error = (
            np.mean(ours.observed[:, first] - ours.observed[:, second]),
            np.sqrt(ours.variances({first: 1, second: -1})[0]),
        )
        row = {
            "Region": region,
            "Models": f"{names[first]}, {names[second]}",
            "Difference": difference,
            "SE": error,
            "Their SE": np.sqrt(variance),
        }
        rows.append(
            row
            | {
                "p": 2 * stdtr(ours.freedom, -abs(difference) / error),
                "Their p": their_p[first, second],
                "Speed": seconds / our_seconds,
            }
        )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rates", "peer"])
    parser.add_argument("--studies", type=int, default=400)
    arguments = parser.parse_args()
    with processes() as pool:
        if "rates" in arguments.parts:
            rows = [
                dict(zip(["Measure", "People", "Stimuli"], case))
                | dict(pd.DataFrame(pool.map(partial(one_study, *case), range(arguments.studies))).mean())
                for case in CASES
            ]
            show(f"The share with p ≤ .05 in {arguments.studies} studies", rows)
        if "peer" in arguments.parts:
            show(
                "300 draws of Pearson's r",
                [row for rows in pool.map(against_rsatoolbox, ["EVC", "IT"]) for row in rows],
            )

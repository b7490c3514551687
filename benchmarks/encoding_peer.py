"""Banded ridge beside himalaya: accuracy on simulations and real words, and speed. It needs himalaya."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from himalaya.kernel_ridge import solve_multiple_kernel_ridge_random_search
from sklearn.model_selection import KFold

from harness import real_data, show, timed
from voxlens.datasets.dataset import Dataset
from voxlens.encoding.candidates import Lineup
from voxlens.encoding.crossvalidation import Problem, cross_validate
from voxlens.encoding.design import StimulusSplit
from voxlens.encoding.options import Method
from voxlens.models.table import FeatureTable
from voxlens.spaces.unplaced import Unplaced
from voxlens.types import Array

CANDIDATES = 20  # Mixtures, and overall penalties for each.


def simulate(kind: str, stimuli: int, voxels: int, widths: tuple[int, int], seed: int = 0) -> tuple[list[Array], Array]:
    """Each voxel reads either model, both or neither, with a strength of its own."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(stimuli, 20))
    features = [rng.normal(size=(stimuli, width)) + shared @ rng.normal(0, 0.25, (20, width)) for width in widths]
    responses = (
        rng.standard_t(3, (stimuli, voxels)) / 3**0.5 if kind == "sparse" else rng.normal(size=(stimuli, voxels))
    )
    for values in features:
        weights = rng.normal(size=(values.shape[1], voxels))
        weights *= rng.random(weights.shape) < 0.02 if kind == "sparse" else 1
        signal = np.tanh(values @ weights / 5) if kind == "saturating" else values @ weights
        responses += signal / signal.std(axis=0).clip(min=1e-9) * rng.random(voxels) * (rng.random(voxels) < 0.6)
    return features, responses.astype(np.float32)


def problem_of(features: list[Array], responses: Array, tested: int = 0, **options: object) -> Problem:
    names = [f"{number:05}" for number in range(len(responses))]
    trials = pd.DataFrame({"run": "1", "stimulus": names, "test": (np.arange(len(names)) < tested).astype(str)})
    method = Method.of(options | ({"test": {"test": True}} if tested else {}))
    tables = {name: FeatureTable(names, values, name) for name, values in zip("ab", features)}
    dataset = Dataset(responses, trials, Unplaced.of(responses.shape[1]))
    return Problem(dataset, StimulusSplit.of(trials, method), tables, Lineup({name: name for name in tables}), method)


def ours(problem: Problem) -> float:
    """Return the mean R² of both models together. Each alone, and the matching, come with it."""
    gains = cross_validate(problem, {"all": np.arange(problem.dataset.space.size)}, tested=False)
    return float(gains.measures("combined")[""].mean())


def theirs(problem: Problem, intercept: bool = True) -> float:
    """Give himalaya the same folds, scaling and count of candidates. It fits only both models together.

    An intercept in its inner folds helps it with few stimuli, and takes time.
    """
    responses, errors, squares = problem.dataset.responses, 0, 0
    for held in problem.design.held:
        kernels = []
        for table in problem.tables.values():
            values = table.band()
            values = (values - values[~held].mean(axis=0)) / values[~held].std(axis=0).clip(min=1e-9)
            kernels.append((values @ values[~held].T / table.width).astype(np.float32))
        centred, stacked = responses - responses[~held].mean(axis=0), np.array(kernels)
        search = {"n_iter": CANDIDATES, "alphas": np.geomspace(0.01, 3000, CANDIDATES), "progress_bar": False}
        search |= {"n_targets_batch": 2000, "n_alphas_batch": 5, "fit_intercept": intercept}
        folds = KFold(5, shuffle=True, random_state=0)
        found = solve_multiple_kernel_ridge_random_search(
            stacked[:, ~held], centred[~held], cv=folds, return_weights="dual", random_state=0, **search
        )
        predicted = np.einsum("mv,mtv->tv", np.exp(found[0]), stacked[:, held] @ found[1]) + (
            found[3] if intercept else 0
        )
        errors += np.square(centred[held] - predicted).sum(axis=0)
        squares += np.square(centred[held]).sum(axis=0)
    return float(np.mean(1 - errors / squares))


def word_problems() -> Iterator[Problem]:
    folder = real_data("mitchell-words")
    trials, verbs = pd.read_table(folder / "trials.tsv"), pd.read_table(folder / "verbs.tsv", index_col=0)
    features = [verbs.loc[trials["stimulus"]].to_numpy(), pd.get_dummies(trials["category"]).to_numpy(float)]
    return (problem_of(features, np.load(path).astype(np.float32)) for path in sorted(folder.glob("*_patterns.npy")))


def accuracy() -> None:
    cases = {
        "Simulated: normal weights": [problem_of(*simulate("normal", 500, 2000, (100, 1000)), tested=100)],
        "Simulated: few stimuli": [problem_of(*simulate("normal", 80, 2000, (10, 300)))],
        "Simulated: saturating responses": [problem_of(*simulate("saturating", 500, 2000, (50, 50)), tested=100)],
        "Simulated: sparse weights, heavy tails": [problem_of(*simulate("sparse", 500, 2000, (100, 1000)), tested=100)],
        "Real: Mitchell's words, nine people": list(word_problems()),
    }
    rows = [
        {"Data": name, "voxlens": np.mean(list(map(ours, some))), "himalaya": np.mean(list(map(theirs, some)))}
        for name, some in cases.items()
    ]
    show("Mean held-out R²", [row | {"Difference": row["voxlens"] - row["himalaya"]} for row in rows])


def speed() -> None:
    # Each model alone is a mixture too.
    problem = problem_of(*simulate("normal", 1000, 20_000, (1000, 1000)), tested=200, mixtures=CANDIDATES - 2)
    (seconds, score), (peer_seconds, peer_score) = (
        timed(lambda: ours(problem)),
        timed(lambda: theirs(problem, intercept=False)),
    )
    row = {"voxlens, s": seconds, "himalaya, s": peer_seconds, "Ratio": peer_seconds / seconds}
    show("Simulated: 1,000 stimuli, 20,000 voxels", [row | {"R²": score, "himalaya's R²": peer_score}])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "speed"])
    for part in parser.parse_args().parts:
        {"accuracy": accuracy, "speed": speed}[part]()

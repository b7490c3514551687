"""Decoders at Mitchell's size: permutation tests against scikit-learn, and the cost of a network's step."""

import argparse
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from harness import show, timed
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.linear.method import COUNTS
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import make_split
from voxlens.parallel import usable_threads
from voxlens.study.config import decoder_settings

WORDS, RUNS = np.tile(np.arange(60), 6), np.repeat(np.arange(6), 60)
LABELS = WORDS // 5


def linear() -> None:
    rng, threads = np.random.default_rng(0), usable_threads()
    responses = (rng.normal(size=(360, 20_000)) + 0.06 * rng.normal(size=(12, 20_000))[LABELS]).astype(np.float32)
    sample = Sample.from_arrays(responses, LABELS, RUNS, WORDS)
    split, rows = make_split("runs", sample.trials), []
    cross_validate(sample, split, decoder_settings("svm"))  # Compile first.
    for name, options, steps, count in (
        ("All voxels", {"select": "none"}, [], 0),
        ("500 voxels by F-test", {"voxels": 500}, [SelectKBest(k=500)], 9),
    ):
        ours = timed(partial(cross_validate, sample, split, decoder_settings("svm", **options), 200))[0]
        pipeline = make_pipeline(StandardScaler(), *steps, LinearSVC())
        rows.append({"SVM": name, "voxlens, s": ours, "scikit-learn, s": _peer(pipeline, responses, count, threads)})

    ours = timed(partial(cross_validate, sample, split, decoder_settings("svm"), 200))[0]
    pipeline = make_pipeline(StandardScaler(), SelectKBest(), LinearSVC())
    search = GridSearchCV(pipeline, {"selectkbest__k": [*COUNTS, "all"]}, cv=GroupKFold(3), n_jobs=threads)
    one_fold = timed(lambda: search.fit(responses[:300], LABELS[:300], groups=RUNS[:300]))[0]
    rows.append(
        {"SVM": "Count chosen in inner folds (default)", "voxlens, s": ours, "scikit-learn, s": 6 * 201 * one_fold}
    )
    show(
        f"200 permutations, 360 × 20,000 simulated, {threads} threads",
        [row | {"Ratio": row["scikit-learn, s"] / row["voxlens, s"]} for row in rows],
    )


def _peer(pipeline: object, responses: np.ndarray, count: int, threads: int) -> float:
    """Time permutation_test_score on a few permutations, and credit it with perfect use of the threads."""
    folds = list(LeaveOneGroupOut().split(responses, groups=RUNS))[: 6 if count else 1]
    test = partial(
        permutation_test_score, pipeline, responses, LABELS, groups=RUNS, cv=folds, n_permutations=count or 1
    )
    return timed(test)[0] / ((count or 1) + 1) / len(folds) * 6 * 201 / threads


def solvers() -> None:
    """One fit on 500 selected voxels, which is what each permutation repeats: our solvers against the library's."""
    rng, rows = np.random.default_rng(0), []
    features = (rng.normal(size=(360, 500)) + 0.15 * rng.normal(size=(12, 500))[LABELS])[:300]
    peers = {"svm": LinearSVC(), "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")}
    with threadpool_limits(1):
        for kind, peer in peers.items():
            ours = timed(partial(decoder_settings(kind).solve, features, LABELS[:300], 500), 3)[0]
            theirs = timed(partial(peer.fit, features, LABELS[:300]), 3)[0]
            rows.append({"Solver": kind, "voxlens, s": ours, "scikit-learn, s": theirs, "Ratio": theirs / ours})
    show("One fit, 300 × 500 simulated, one thread", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["linear", "solvers"])
    for part in parser.parse_args().parts:
        {"linear": linear, "solvers": solvers}[part]()

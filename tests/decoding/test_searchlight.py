"""Searchlight scores against a plain scikit-learn loop, and their tests against a planted truth."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.searchlight.search import Member, group_search, search
from voxlens.decoding.splits import make_split
from voxlens.stats.options import Correcting
from voxlens.study.config import decoder_settings

RIDGE = decoder_settings("ridge", centre=False)


def by_loop(sample, split, members, estimator, targets):
    """Return each centre's predictions of the tested trials."""
    for features in members:
        values = sample.responses[:, features[features >= 0]].astype(float)
        model = make_pipeline(StandardScaler(), estimator(values.shape[1]))
        yield np.concatenate(
            [model.fit(values[f.train], targets[f.train]).predict(values[f.test]) for f in split.folds]
        )


@pytest.mark.parametrize(
    ("scheme", "width", "decoder", "estimator"),
    [
        ("runs", 3, RIDGE, lambda voxels: RidgeClassifier(0.3 * voxels)),
        ("stimuli", 5, RIDGE, lambda voxels: RidgeClassifier(0.3 * voxels)),  # Up to 100 voxels for 48 trials.
        ("subjects", 3, RIDGE, lambda voxels: RidgeClassifier(0.3 * voxels)),
        ("runs", 3, decoder_settings("svm", select="none"), lambda voxels: LinearSVC(tol=1e-8, max_iter=100_000)),
    ],
    ids=["ridge", "dual", "people", "svm"],
)
def test_accuracies_and_their_permutations_equal_a_loop_at_the_edge_too(simulate, scheme, width, decoder, estimator):
    sample = simulate(by_class=0.3, subjects=2 if scheme == "subjects" else 1)
    split, members = make_split(scheme, sample.trials), sample.space.searchlights(width=width)
    found, chosen = search(sample, split, decoder, members, permutations=1), [0, 3, 29, 50, 70, 119]
    assert len(set((members[chosen] >= 0).sum(axis=1))) > 1
    for draw, labels in enumerate([sample.labels, sample.labels[split.orders(1, 0)[0, 0]]]):
        answers = by_loop(sample, split, members[chosen], estimator, labels)
        expected = [balanced_accuracy_score(labels[split.tested], predicted) for predicted in answers]
        assert_allclose(found.scores[chosen, draw], expected, atol=1e-6)


@pytest.mark.parametrize("case", ["centred", "crossed", "unequal", "numbers"])
def test_a_searchlight_scores_as_a_region_of_its_voxels_does(simulate, rng, case):
    sample, decoder = simulate(by_class=0.3), decoder_settings("ridge")
    words = sample.trials["stimulus"].astype(int)
    if case == "unequal":  # By too little for the boundaries to move.
        sample = replace(sample, responses=sample.responses[2:], trials=sample.trials[2:].reset_index(drop=True))
    elif case != "centred":
        changed = {"side": words % 2} if case == "crossed" else {"label": rng.normal(size=16)[words]}
        sample = replace(sample, trials=sample.trials.assign(**changed))
    split = make_split("runs", sample.trials, tested_side=1 if case == "crossed" else None)
    members = sample.space.searchlights()[[0, 50]]
    found = search(sample, split, decoder, members, permutations=5)
    for scores, features in zip(found.scores, members):
        decoded = cross_validate(sample.at(np.sort(features[features >= 0])), split, decoder, 5)
        expected = [decoded.score, *np.ravel(decoded.nulls)]
        assert_allclose(scores[: len(expected)], expected, atol=1e-5)
    if case == "crossed":
        slow = search(sample, split, decoder.but(select="anova", voxels=99), members, permutations=5)
        assert_allclose(slow.scores, found.scores, atol=1e-5)


def test_a_numeric_map_is_the_correlation_of_ridges_predictions_within_folds(simulate, rng):
    sample = simulate()
    values = sample.responses[:, 0] + rng.normal(size=64) + 3 * sample.runs
    sample = replace(sample, trials=sample.trials.assign(label=values))
    split, members = make_split("runs", sample.trials), sample.space.searchlights()[:1]
    (predicted,) = by_loop(sample, split, members, lambda voxels: Ridge(0.3 * voxels), values)
    within = [(part - part.mean(axis=1, keepdims=True)).ravel() for part in np.reshape([predicted, values], (2, 4, 16))]
    assert search(sample, split, RIDGE, members).scores[0, 0] == pytest.approx(np.corrcoef(within)[0, 1], abs=1e-5)


@pytest.mark.parametrize("correction", ["max", "cluster", "tfce"])
def test_a_group_finds_a_weak_planted_corner_and_nothing_far_from_it(simulate, correction):
    people = []
    for seed in range(8):
        sample, signal = (simulate(by_class=gain, shape=(12, 4, 3), seed=seed) for gain in (0, 0.35))
        sample.responses[:, :24] = signal.responses[:, :24]
        found = search(sample, make_split("runs", sample.trials), RIDGE, sample.space.searchlights(), 99, seed)
        people.append(Member(found.space, found.facts, lambda found=found: found))
    group = group_search(people, seed=0)
    assert_allclose(group.scores[:, 0], np.mean([person.load().scores[:, 0] for person in people], axis=0), atol=1e-6)
    passed = (group.maps(Correcting(correction=correction))["pfwe"] <= 0.05).reshape(12, -1)
    assert passed[0].all()
    assert not passed[5:].any()

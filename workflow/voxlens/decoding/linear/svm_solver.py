"""Fit the squared-hinge SVM on a Gram matrix, without the global lock. Each class has the same total weight."""

import numpy as np
from numba import njit

from voxlens.decoding.balance import trial_weights
from voxlens.types import Array

_SWEEPS = 120
_OVERSHOOT = 1.3  # Successive over-relaxation.
_TOLERANCE = 3e-5  # On the margins; LinearSVC stops at 1e-4.


def fit(features: Array, labels: Array, c: float) -> tuple[Array, Array]:
    """Return (features, classes) weights and intercepts. As in LinearSVC, the intercept is penalised too."""
    # Weighting a trial's squared hinge is the same as scaling its features and its margin by the weight's root.
    scales = np.sqrt(trial_weights(labels))
    augmented = np.column_stack([features * scales[:, None], scales])
    signs = np.where(labels == np.arange(labels.max() + 1)[:, None], 1.0, -1.0)
    # With far more trials than features, the Gram matrix would be the larger problem.
    gram = augmented @ augmented.T if len(labels) <= 4 * augmented.shape[1] else np.empty((0, 0))
    penalty = 0.5 / c
    dual, solved = _coordinate_descent(gram.astype(np.float32), signs, scales, penalty)
    weights = dual @ augmented[: len(gram)]
    for label in np.flatnonzero(~solved):
        weights[label] = _newton(augmented, gram, signs[label], scales, penalty, weights[label])
    return weights[:, :-1].T, weights[:, -1]


@njit(nogil=True, cache=True, fastmath=True)
def _coordinate_descent(gram: Array, signs: Array, scales: Array, penalty: float) -> tuple[Array, Array]:
    """Return dual weights, (classes, trials), and which classes converged. For the others they are a good start."""
    dual, solved = np.zeros((len(signs), len(gram))), np.zeros(len(signs), np.bool_)
    for label in range(len(signs)):
        outputs = np.zeros(len(gram), np.float32)
        for _ in range(_SWEEPS):
            worst = 0.0
            for i in range(len(gram)):
                sign, old, curvature = signs[label, i], dual[label, i], gram[i, i] + penalty
                shortfall = sign * scales[i] - outputs[i] - penalty * old
                new = sign * max(sign * (old + _OVERSHOOT * shortfall / curvature), 0.0)
                if new != old:
                    dual[label, i], change = new, np.float32(new - old)
                    worst = max(worst, abs(change) * curvature)
                    for j in range(len(gram)):
                        outputs[j] += change * gram[i, j]
            if len(gram) and worst < _TOLERANCE:
                solved[label] = True
                break
    return dual, solved


@njit(nogil=True, cache=True)
def _newton(features: Array, gram: Array, signs: Array, scales: Array, penalty: float, weights: Array) -> Array:
    """Keerthi and DeCoste's (2005) finite Newton method: ridge regression on the trials inside the margin, repeated."""
    margins = signs * (features @ weights) + 1 - scales
    for _ in range(200):
        inside = margins < 1
        proposal = _ridge(features, gram, np.flatnonzero(inside), signs * scales, penalty)
        reached = signs * (features @ proposal) + 1 - scales
        if np.all(((reached < 1) == inside) | (np.abs(reached - 1) < 1e-9)):
            return proposal
        direction, change = proposal - weights, reached - margins
        step = _line_search(penalty * (weights @ direction), penalty * (direction @ direction), margins, change)
        weights += step * direction
        margins += step * change
    return weights


@njit(nogil=True, cache=True)
def _line_search(tilt: float, bend: float, margins: Array, change: Array) -> float:
    """Minimise the objective along a step. It is piecewise quadratic there, so a few Newton turns suffice."""
    step = 1.0
    for _ in range(8):
        slope, curvature = tilt + step * bend, bend + 1e-300
        for trial in range(len(margins)):
            slack = 1 - margins[trial] - step * change[trial]
            if slack > 0:
                slope -= slack * change[trial]
                curvature += change[trial] ** 2
        step = max(step - slope / curvature, step / 10)
    return step


@njit(nogil=True, cache=True)
def _ridge(features: Array, gram: Array, trials: Array, signs: Array, penalty: float) -> Array:
    if len(trials) == 0:
        return np.zeros(features.shape[1])
    if len(gram) and len(trials) <= 1.5 * features.shape[1]:
        system = np.empty((len(trials), len(trials)))
        for i in range(len(trials)):
            for j in range(len(trials)):
                system[i, j] = gram[trials[i], trials[j]]
        dual = np.zeros(len(signs))
        dual[trials] = _solve(system, penalty, signs[trials])
        return dual @ features
    rows = features[trials]
    return _solve(rows.T @ rows, penalty, signs[trials] @ rows)


@njit(nogil=True, cache=True, fastmath=True)
def _solve(system: Array, penalty: float, values: Array) -> Array:
    """Solve (system + penalty I) x = values by Cholesky's method, overwriting both."""
    for i in range(len(values)):
        system[i, i] += penalty
    lower = np.linalg.cholesky(system)
    for i in range(len(values)):
        for j in range(i):
            values[i] -= lower[i, j] * values[j]
        values[i] /= lower[i, i]
    for i in range(len(values) - 1, -1, -1):
        values[i] /= lower[i, i]
        for j in range(i):
            values[j] -= lower[i, j] * values[i]
    return values

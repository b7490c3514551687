"""Two-sided tests of differences within people and between groups of them, corrected over a table's rows."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from voxlens.errors import InputError
from voxlens.stats.draws import sign_flips
from voxlens.stats.intervals import agreeing_two_sided
from voxlens.stats.pvalues import ALPHA
from voxlens.types import Array

DRAWS = 10_000
CELL = ["region", "split", "direction", "decoder", "model", "measure"]
COLUMNS = [*CELL, "first", "second", "groups", "n", "difference", "ci_low", "ci_high", "p", "pfwe", "smallest_p"]
COLUMNS += ["shared_sd", "matched", "withheld"]
_PAIR = [*CELL, "first", "second"]
_TEXTS = [*_PAIR, "withheld"]


def contrast(
    effects: pd.DataFrame, column: str | None, levels: Sequence[str], groups: Mapping[str, bool] | None, seed: int
) -> pd.DataFrame:
    """Compare each two `levels` of a column within people, or two groups of people, or the first between the latter.

    `effects` has a row for each `subject` and cell, with their `effect`, and the variance of a mean effect that all
    people have in common, `shared`, and any reason why its p is `withheld`. `groups` says of each subject whether they
    are in the first. Effects that are also given under `resampled` stimuli are tested for new stimuli too.
    """
    effects = effects.assign(**{name: effects.get(name, "") for name in _TEXTS})
    effects = (
        effects.dropna(subset="effect")
        .astype(dict.fromkeys(_TEXTS, object))
        .fillna(dict.fromkeys(_TEXTS, "") | {"shared": 0})
    )
    if column:
        effects = pd.concat(_differences(effects, column, *pair) for pair in combinations(levels, 2))
    if groups is not None:
        effects = effects[effects["subject"].isin(list(groups))]
    # A minority whose design supports no p-value is left out.
    is_void = effects["withheld"] != ""
    effects = effects[
        ~is_void | (is_void.groupby([effects[name].to_numpy() for name in _PAIR]).transform("mean") >= 0.5).to_numpy()
    ]
    cells = effects.groupby(_PAIR, sort=False)
    values = effects.assign(cell=cells.ngroup()).pivot_table("effect", "subject", "cell")
    if values.empty:
        raise InputError("The two sides of a contrast have no subject, region, split and decoder in common.")
    rng = np.random.default_rng(seed)
    over_stimuli = np.array([_variance_over_stimuli(cell, groups) for _, cell in cells])
    rows = cells["withheld"].max().reset_index().replace("", None)
    tested = rows["withheld"].isna().to_numpy()
    if groups is None:
        tests = within_people(values.to_numpy(), cells["shared"].max().to_numpy() + over_stimuli, tested, rng)
    else:
        tests = between_people(values.to_numpy(), values.index.map(groups).to_numpy(bool), over_stimuli, tested, rng)
    return rows.join(tests)


def smallest_p(first: int, second: int | None = None) -> float:
    """Return the smallest two-sided p within so many people, or between two groups of these sizes."""
    floor = 2.0 ** (1 - first) if second is None else (1 + (first == second)) / comb(first + second, first)
    return float(np.clip(floor, 1 / DRAWS, 1))


def _differences(effects: pd.DataFrame, column: str, first: str, second: str) -> pd.DataFrame:
    one, other = (effects[effects[column] == level] for level in (first, second))
    keys = ["subject", *(name for name in CELL if name != column)]
    if set(one["direction"]).isdisjoint(other["direction"]):  # As between a cross-decoding and a plain one.
        keys.remove("direction")
    both = one.merge(other, on=keys, suffixes=("", "_other"))
    if "direction" not in keys:
        both["direction"] = (both["direction"] + " " + both["direction_other"]).str.strip()
    differences = {"effect": both["effect"] - both["effect_other"], "shared": both["shared"] + both["shared_other"]}
    differences["withheld"] = both["withheld"].where(both["withheld"] != "", both["withheld_other"])
    if "resampled" in both:
        differences["resampled"] = both["resampled"].combine(both["resampled_other"], _resampled_difference)
    return both.assign(first=first, second=second, **differences, **{column: ""})


def _resampled_difference(first: Array, second: Array) -> Array:
    count = min(len(first), len(second))  # Two analyses may differ in their `draws`.
    return first[:count] - second[:count]


def _variance_over_stimuli(cell: pd.DataFrame, groups: Mapping[str, bool] | None) -> float:
    """Return what the choice of stimuli adds to the variance of a mean, or of the difference of two groups' means.

    It is the covariance of different people over the resamples. What is each person's own, their spread shows.
    """
    if "resampled" not in cell or len(cell) < 2:
        return 0.0
    resampled = np.array(cell["resampled"].tolist(), float)
    resampled = resampled[:, np.isfinite(resampled).all(axis=0)]
    in_first = np.ones(len(cell), bool) if groups is None else cell["subject"].map(groups).to_numpy(bool)
    sides = [resampled[members] for members in (in_first, ~in_first) if members.any()]
    if resampled.shape[1] < 2 or min(map(len, sides)) < 2:
        return 0.0
    contrasted = sum(sign * side.mean(axis=0) for sign, side in zip((1, -1), sides))
    own = sum(np.var(side - side.mean(axis=0), axis=1, ddof=1).mean() / (len(side) - 1) for side in sides)
    return max(float(np.var(contrasted, ddof=1) - own), 0.0)


def within_people(differences: Array, shared: Array, tested: Array, rng: np.random.Generator) -> pd.DataFrame:
    """Test (people, cells) differences by flipping signs. `shared` is variance that the people's spread cannot show."""
    count, values = np.isfinite(differences).sum(axis=0), np.nan_to_num(differences)
    means = sign_flips(len(values), DRAWS, rng) @ values / count
    variances = (np.square(values).sum(axis=0) / count - means**2).clip(min=0) / np.maximum(count - 1, 1)
    variances[0] += shared
    floor = np.array([smallest_p(people) for people in count.tolist()])
    return _tested(means, variances, (count - 1) * tested, floor).assign(n=count, shared_sd=np.sqrt(shared))


def between_people(
    effects: Array, in_first: Array, shared: Array, tested: Array, rng: np.random.Generator
) -> pd.DataFrame:
    """Test two groups' (people, cells) effects by permuting the people, with Welch's t."""
    members = _regroupings(in_first, rng)
    present, values = np.isfinite(effects), np.nan_to_num(effects)
    counts = np.array([members @ present.astype(float), ~members @ present.astype(float)])
    means, squares = (np.array([members @ part, ~members @ part]) / counts.clip(min=1) for part in (values, values**2))
    variances = (squares - means**2).clip(min=0) / (counts - 1).clip(min=1)
    freedom = variances[:, 0].sum(axis=0) ** 2 / (variances[:, 0] ** 2 / (counts[:, 0] - 1).clip(min=1) + 1e-60).sum(0)
    freedom = np.where(counts[:, 0].min(axis=0) > 1, freedom.clip(min=1), 0)
    floor = np.array([smallest_p(*sizes) for sizes in counts[:, 0].T.astype(int).tolist()])
    variances = variances.sum(axis=0)
    variances[0] += shared
    tests = _tested(means[0] - means[1], variances, freedom * tested, floor)
    return tests.assign(n=present.sum(axis=0), shared_sd=np.sqrt(shared))


def _regroupings(in_first: Array, rng: np.random.Generator) -> Array:
    """Return (draws, people) marks of the first group, the true ones first. If there are few, each comes once."""
    if comb(len(in_first), size := int(in_first.sum())) > DRAWS:
        return np.vstack([in_first, rng.permuted(np.tile(in_first, (DRAWS - 1, 1)), axis=1)])
    chosen = np.array(list(combinations(np.argsort(~in_first, kind="stable"), size)), int)
    return (chosen[..., None] == np.arange(len(in_first))).any(axis=1)


def _tested(means: Array, variances: Array, freedom: Array, floor: Array) -> pd.DataFrame:
    """Take (draws, cells) estimates and their variances, the data first. A cell without freedom gets no test."""
    usable = freedom > 0
    t = np.where(usable, np.abs(means) / np.sqrt(variances + 1e-12), 0)
    # Cells differ in their number of people, so they are compared by the tails of their t.
    tails, reach = (stdtr(np.maximum(freedom, 1), -values) for values in (t, t[0] * (1 - 1e-4)))
    half = stdtrit(np.where(usable, freedom, np.nan), 0.975) * np.sqrt(variances[0])
    p_values = {
        "p": np.mean(tails <= reach, axis=0),
        "pfwe": np.mean(tails.min(axis=1, keepdims=True) <= reach, axis=0),
    }
    tests = {name: np.where(usable, np.maximum(p, floor), np.nan) for name, p in p_values.items()}
    half[floor > ALPHA] = np.nan  # A test that can reject no value bounds none.
    low, high = agreeing_two_sided(means[0], half, tests["p"])
    return pd.DataFrame({"difference": means[0], "ci_low": low, "ci_high": high, **tests, "smallest_p": floor})

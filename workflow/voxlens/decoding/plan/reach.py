"""Tell, from the trials tables alone, where a decoding analysis could give no significant result."""

from collections.abc import Iterator

import pandas as pd

from voxlens.decoding.class_blocks import timing
from voxlens.decoding.folds import Split
from voxlens.decoding.plan.design import DecodingDesign
from voxlens.decoding.sample import is_numeric
from voxlens.decoding.significance import smallest_p
from voxlens.decoding.splits import make_split
from voxlens.decoding.splits.cohorts import group_floor

MOST_DRAWS = 1000  # Enough to tell whether a floor lies above .05.


def reach_notes(design: DecodingDesign, has_scores: bool) -> Iterator[str]:
    if design.options.permutations and design.data.readable(design.options.subjects):
        for split in design.splits:
            notes = (_note(design, split, side, has_scores) for side in design.options.directions.values())
            for note in dict.fromkeys(filter(None, notes)):
                yield f"decoding.{design.name}: under the {split} split, {note}"


def _note(design: DecodingDesign, split: str, side: int | None, has_scores: bool) -> str | None:
    options, drawn = design.options, 1 / (1 + design.options.permutations)
    sharing, floors, reach, withheld = [], [], {}, None
    for unit in design.splits[split]:
        folds, floor = _cut(design, split, unit, side)
        if folds.withheld:
            withheld = folds.withheld
            continue
        sharing.append(folds.sharing)
        floors.append(floor)
        together = group_floor(sharing, floors)
        reach = {"region": together} if has_scores else {}
        if options.searchlight:
            reach["map"] = max(together, drawn) if design.data.source.shares_space else min(floors)
        if max(reach.values()) <= options.alpha:
            return None  # More people can only lower the floor, so most studies need a look at just one.
    if not reach:
        return f"no p-value will be given, as {withheld}."
    beyond = {place: floor for place, floor in reach.items() if floor > options.alpha}
    what = "no result" if beyond == reach else f"no {next(iter(beyond))}"
    lowest = min(beyond.values())
    remedy = _remedy(folds, lowest, drawn, options.alpha)
    return f"{what} can be significant, as the smallest possible p is about {lowest:.2g}. {remedy}"


def _cut(design: DecodingDesign, split: str, unit: str, side: int | None) -> tuple[Split, float]:
    """Return a unit's split and its smallest p. What the responses show of the trials' order can only raise that."""
    trials, plan = design.trials(unit), design.folds(split, unit)
    timings = [
        timing(None, design.data.trials(subject), theirs["trial"].to_numpy() - 1, theirs["label"].to_numpy())
        for subject, theirs in trials.groupby("subject", sort=False)
    ]
    trials = trials.join(pd.concat(timings, ignore_index=True))
    calibration = next(iter(design.decoders.values())).calibration
    folds = make_split(split, trials, plan.seed, plan.repeats, calibration, side)
    labels = trials["label"].to_numpy() if is_numeric(trials) else pd.factorize(trials["label"])[0]
    orders = folds.orders(min(design.options.permutations, MOST_DRAWS), plan.null_seed)
    return folds, smallest_p(labels, folds, orders)


def _remedy(folds: Split, floor: float, drawn: float, alpha: float) -> str:
    if drawn > alpha or floor < 2.1 * drawn:
        return "Raise `permutations`."
    if folds.crossed:
        return "Cross-decoding needs four classes or more; with fewer, a group's `p_people` speaks of just these."
    if folds.by_stimulus:
        return "It needs more stimuli in each class, in the same runs."
    return "It needs more runs or people, or more trials in a run."

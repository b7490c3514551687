"""What a table of predictions holds of its split, so that it can be scored and tested by itself."""

from collections.abc import Mapping

import pandas as pd

from voxlens.decoding.folds import TRADES, Split, Trade
from voxlens.decoding.sample import Sample
from voxlens.types import Array


def tested_trials(
    sample: Sample, split: Split, rows: Array, folds: Array, columns: Mapping[str, object]
) -> pd.DataFrame:
    """Describe the tested rows of a sample, each with its fold's number from 0, beside further columns."""
    about: dict[str, object] = {"fold": folds + 1, "unit": split.units[rows]}
    about |= {"item": split.items[rows], "block": split.blocks[rows]}
    if second := split.second:
        about |= {"second_item": second.items[rows], "second_block": second.blocks[rows]}
        about["second_kind"] = type(second).__name__
    about |= {"crossed": split.crossed, "withheld": split.withheld or "", "inflated": split.inflated or ""}
    trials = {"true" if name == "label" else name: cells.to_numpy()[rows] for name, cells in sample.trials.items()}
    return pd.DataFrame({**trials, **columns, **about})


def are_numbers(predictions: pd.DataFrame) -> bool:
    return "rank" not in predictions


def trades_of(predictions: pd.DataFrame) -> list[Trade]:
    """Return the ways in which the rows' labels may trade places."""
    trades = [Trade(predictions["item"].to_numpy(), predictions["block"].to_numpy())]
    if "second_item" in predictions:
        kind = TRADES[predictions["second_kind"].iloc[0]]
        trades.append(kind(predictions["second_item"].to_numpy(), predictions["second_block"].to_numpy()))
    return trades


def withheld(predictions: pd.DataFrame) -> str | None:
    """Return why the design supports no p-value, if it does not."""
    return _reason(predictions, "withheld")


def inflated(predictions: pd.DataFrame) -> str | None:
    """Return why the design can raise the score above chance without any code for the labels, if it can."""
    return _reason(predictions, "inflated")


def _reason(predictions: pd.DataFrame, column: str) -> str | None:
    return next(iter(predictions.get(column, [])), "") or None

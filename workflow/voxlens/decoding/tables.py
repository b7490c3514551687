"""The result tables of one decoding analysis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxlens.decoding import group
from voxlens.decoding.decoded import Decoded
from voxlens.decoding.predictions import are_numbers
from voxlens.decoding.scores import assess, difference
from voxlens.decoding.splits.schemes import Scheme
from voxlens.seeds import derive_seed
from voxlens.spaces.places import WHOLE
from voxlens.stats.pvalues import ALPHA
from voxlens.types import Facts

NO_VOXELS = "the region has no voxel with data"
_NAMES = ["subject", "split", "decoder", "region", "direction"]
_SCORES = ["top1", "top3", "balanced", "chance", "n_test", "ci_low", "ci_high", "p", "smallest_p", "test"]
_TRAINING = ["voxels", "steps", "calibration_runs", "centred", "chosen"]
COLUMNS = {
    "scores": [*_NAMES, *_SCORES, "pairwise", "auc", "r", "r2", *_TRAINING, "withheld", "inflated"],
    "group": ["region", "split", "direction", "decoder", *group.COLUMNS],
    "predictions": [*_NAMES, "trial", "run", "stimulus", "true", "predicted", "rank", "fold", "repeat"],
    "confusion": [*_NAMES, "true", "predicted", "count"],
    "pairwise": [*_NAMES, "first", "second", "accuracy", "auc"],
    "comparisons": [*_NAMES, "baseline", "difference", "ci_low", "ci_high", "n_test"],
    "curves": [*_NAMES, "step", "top1"],
}


@dataclass(frozen=True, eq=False)
class Entry:
    """One cross-validation of an analysis."""

    decoder: str
    scheme: Scheme
    subject: str  # Or `all`.
    decoded: Decoded | None  # None in a region without features.
    region: str = WHOLE
    direction: str = ""

    @property
    def names(self) -> Facts:
        return dict(zip(_NAMES, (self.subject, self.scheme.name, self.decoder, self.region, self.direction or None)))

    @property
    def procedure(self) -> Facts:
        """Say how it was done, for the methods text."""
        if not (decoded := self.decoded):
            return {}
        names = {"decoder": self.decoder, "split": self.scheme.name}
        took = {"centred": decoded.centred, "variants": decoded.variants or [""], "devices": decoded.devices}
        return names | decoded.procedure | took

    @property
    def shares_draws(self) -> bool:
        return self.scheme.shares_draws(is_crossed=bool(self.direction))


def tabulate(entries: Iterable[Entry], permutations: int, seed: int, alpha: float = ALPHA) -> dict[str, pd.DataFrame]:
    """Return the tables that `COLUMNS` names. The first decoder of a split and subject is the others' baseline."""
    rows: dict[str, list[Facts]] = {"scores": [], "comparisons": []}
    parts: dict[str, list[tuple[Facts, pd.DataFrame]]] = defaultdict(list)
    cells: dict[tuple[str, str, str], list[group.Result]] = defaultdict(list)
    baselines: dict[tuple[str, ...], tuple[str, pd.DataFrame]] = {}
    sharing, simulated = {}, False
    for entry in entries:
        if not (decoded := entry.decoded):
            rows["scores"].append(entry.names | {"voxels": 0, "withheld": NO_VOXELS})
            continue
        cell = (entry.scheme.name, entry.direction, entry.decoder)
        sharing[cell], simulated = entry.shares_draws, simulated or decoded.simulated
        for subject, predictions, nulls in _scored_parts(entry, decoded):
            # Regions, decoders, directions and people all share their permutations, for whichever test needs that.
            part_seed = derive_seed(seed, entry.scheme.name)
            scores, tested = assess(predictions, nulls, permutations, part_seed)
            row = entry.names | {"subject": subject} | scores | _about(decoded, subject, predictions)
            rows["scores"].append(row)
            cells[cell].append(group.Result(row, tested, decoded.sharing))
            place = (entry.scheme.name, entry.direction, entry.region, subject)
            first, baseline = baselines.setdefault(place, (entry.decoder, predictions))
            if first != entry.decoder and not are_numbers(predictions):
                compared = difference(predictions, baseline, part_seed)
                rows["comparisons"].append(entry.names | {"subject": subject, "baseline": first} | compared)
        for name, table in _details(decoded):
            parts[name].append((entry.names, table))

    groups = []
    for (split, direction, decoder), results in cells.items():
        names = {"split": split, "direction": direction or None, "decoder": decoder}
        groups += group.group_rows(
            names, results, sharing[split, direction, decoder], derive_seed(seed, split, "group")
        )
    rows["group"] = group.corrected_rows(groups, alpha)
    tables = {name: pd.DataFrame(rows[name]) if name in rows else _stacked(parts[name]) for name in COLUMNS}
    return {name: table.reindex(columns=COLUMNS[name]).assign(simulated=simulated) for name, table in tables.items()}


def _scored_parts(entry: Entry, decoded: Decoded) -> Iterator[tuple[str, pd.DataFrame, list[list[float]]]]:
    """Yield whom a score is for, their predictions and their nulls."""
    if not entry.scheme.tests_new_people:
        yield entry.subject, decoded.predictions, decoded.nulls
        return
    # A person is scored on their runs and, being one fold, needs no refit. The whole is scored on its people.
    for subject, theirs in decoded.predictions.groupby("subject"):
        yield subject, theirs, []
    yield "all", decoded.predictions.assign(unit=decoded.predictions["subject"]), decoded.nulls


def _about(decoded: Decoded, subject: str, predictions: pd.DataFrame) -> Facts:
    facts = {
        "people": predictions["subject"].nunique(),
        "voxels": predictions["voxels"].median() if "voxels" in predictions else None,
        "chosen": predictions["chosen"].mode()[0] if "chosen" in predictions else None,
        "steps": decoded.steps,
        "calibration_runs": decoded.calibration.get(subject),
        "centred": decoded.centred,
    }
    if len(pairs := decoded.pairs):
        theirs = slice(None) if subject == "all" else pairs["subject"].to_numpy() == subject
        facts |= {"pairwise": pairs["accuracy"][theirs].mean(), "auc": pairs["auc"][theirs].mean()}
    return facts


def _details(decoded: Decoded) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "predictions", decoded.predictions
    if not are_numbers(decoded.predictions):
        yield "confusion", decoded.predictions.groupby(["true", "predicted"]).size().reset_index(name="count")
    if len(decoded.pairs):
        yield "pairwise", decoded.pairs
    if decoded.curve:
        yield "curves", pd.DataFrame(decoded.curve, columns=["step", "top1"])


def _stacked(parts: list[tuple[Facts, pd.DataFrame]]) -> pd.DataFrame:
    """Join tables, each with the names of its entry. A table's own subjects stand."""
    if not parts:
        return pd.DataFrame()
    names, tables = zip(*parts)
    labels = pd.DataFrame(names).iloc[np.repeat(np.arange(len(parts)), list(map(len, tables)))].reset_index(drop=True)
    stacked = pd.concat(tables, ignore_index=True)
    return stacked.join(labels.drop(columns=stacked.columns, errors="ignore"))

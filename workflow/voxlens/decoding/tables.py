"""The result tables of one decoding analysis."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from voxlens.decoding.decoded import Decoded
from voxlens.decoding.scores import difference, score
from voxlens.decoding.splits import Scheme
from voxlens.seeds import derive_seed

_NAMES = ["subject", "split", "decoder"]
_SCORES = ["top1", "top3", "balanced", "chance", "n_test", "ci_low", "ci_high", "p", "smallest_p", "test"]
COLUMNS = {
    "scores": [*_SCORES, "voxels", "steps", "calibration_runs", "withheld"],
    "predictions": ["trial", "run", "stimulus", "true", "predicted", "rank", "fold", "repeat"],
    "confusion": ["true", "predicted", "count"],
    "comparisons": ["baseline", "difference", "ci_low", "ci_high", "n_test"],
    "curves": ["step", "top1"],
}


@dataclass(frozen=True, eq=False)
class Entry:
    """One cross-validation of an analysis."""

    decoder: str
    scheme: Scheme
    subject: str  # Or `all`.
    decoded: Decoded

    def scored_parts(self) -> Iterator[tuple[str, pd.DataFrame, list[float]]]:
        """Yield whom a score is for, their predictions and their null."""
        predictions, null = self.decoded.predictions, self.decoded.null
        if not self.scheme.tests_new_people:
            yield self.subject, predictions, null
            return
        # A person is scored on their runs and, being one fold, needs no refit. The whole is scored on its people.
        for subject, theirs in predictions.groupby("subject"):
            yield subject, theirs, []
        yield "all", predictions.assign(unit=predictions["subject"]), null


def tabulate(entries: Iterable[Entry], permutations: int, seed: int) -> dict[str, pd.DataFrame]:
    """Return the tables that `COLUMNS` names. The first decoder of a split and subject is the others' baseline."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in COLUMNS}
    baselines: dict[tuple[str, str], tuple[str, pd.DataFrame]] = {}
    for entry in entries:
        decoded, split, scores, comparisons = entry.decoded, entry.scheme.name, [], []
        for subject, predictions, null in entry.scored_parts():
            part_seed = derive_seed(seed, entry.decoder, split, subject)
            training = {
                "voxels": predictions["voxels"].median() if "voxels" in predictions else None,
                "steps": decoded.steps,
                "calibration_runs": decoded.calibration.get(subject),
            }
            scores.append({"subject": subject, **score(predictions, null, permutations, part_seed), **training})
            first, baseline = baselines.setdefault((split, subject), (entry.decoder, predictions))
            if first != entry.decoder:
                comparisons.append(
                    {"subject": subject, "baseline": first, **difference(predictions, baseline, part_seed)}
                )
        tables = {
            "scores": pd.DataFrame(scores),
            "predictions": decoded.predictions,
            "confusion": decoded.predictions.groupby(["true", "predicted"]).size().reset_index(name="count"),
            "comparisons": pd.DataFrame(comparisons),
            "curves": pd.DataFrame(decoded.curve, columns=["step", "top1"]),
        }
        for name, table in tables.items():
            if len(table):
                names = {"subject": table.get("subject", entry.subject), "split": split, "decoder": entry.decoder}
                parts[name].append(table.assign(**names, simulated=decoded.simulated))
    return {
        name: pd.concat(parts[name] or [pd.DataFrame()]).reindex(columns=[*_NAMES, *columns, "simulated"])
        for name, columns in COLUMNS.items()
    }

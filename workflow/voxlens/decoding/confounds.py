"""Decode the labels from the confounds alone. If that works, a decoder of voxels may be reading head motion."""

from collections.abc import Iterator, Mapping

import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.linear.ridge import RidgeDecoder
from voxlens.decoding.result_files import CONFOUND_PERMUTATIONS
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import SCHEMES, make_split
from voxlens.decoding.tables import Entry, tabulate
from voxlens.decoding.target import Target
from voxlens.errors import InputError
from voxlens.seeds import derive_seed

GROUP = "group"
COLUMNS = ["subject", "direction", "confounds", "measure", "score", "chance", "p", "smallest_p", "withheld"]
NO_CONFOUNDS, NO_SPLIT = "no confound was measured in all runs", "the labels cannot be tested in held-out runs"


def decode_confounds(datasets: Mapping[str, Dataset], target: Target, seed: int) -> pd.DataFrame:
    """Return a row for the group and for each subject, in each direction. The group's p is corrected over those."""
    entries, untested, counts = [], [], {}
    for subject, dataset in datasets.items():
        if not (confounds := dataset.of_confounds()):
            untested.append({"subject": subject, "withheld": NO_CONFOUNDS})
            continue
        counts[subject] = confounds.space.size
        try:
            entries += list(_entries(Sample.of({subject: confounds}, target), target, derive_seed(seed, subject)))
        except InputError:  # The analysis itself may hold out stimuli or people.
            untested.append({"subject": subject, "withheld": NO_SPLIT})
    rows = pd.concat([*_scored(entries, seed), pd.DataFrame(untested)], ignore_index=True)
    simulated = any(dataset.simulated for dataset in datasets.values())
    return rows.assign(confounds=rows["subject"].map(counts)).reindex(columns=COLUMNS).assign(simulated=simulated)


def _entries(sample: Sample, target: Target, seed: int) -> Iterator[Entry]:
    for direction, side in target.directions.items():
        split = make_split("runs", sample.trials, seed, tested_side=side)
        decoded = cross_validate(sample, split, RidgeDecoder(), CONFOUND_PERMUTATIONS, seed, threads=1)
        yield Entry("ridge", SCHEMES["runs"], sample.subjects[0], decoded, direction=direction)


def _scored(entries: list[Entry], seed: int) -> list[pd.DataFrame]:
    if not entries:
        return []
    tables = tabulate(entries, CONFOUND_PERMUTATIONS, seed)
    group, people = tables["group"], tables["scores"]
    measure = group["measure"].iloc[0]
    return [
        group.assign(subject=GROUP, score=group["mean"], p=group["pfwe"]),
        people.assign(measure=measure, score=people[measure]),
    ]

"""A group's searchlight maps, at the features that all its subjects have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from voxlens.datasets.dataset import Dataset, Datasets
from voxlens.rsa.brain import Brain, Models
from voxlens.rsa.ceiling import across_subjects
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.group import as_group_facts, as_group_maps, infer_group
from voxlens.rsa.map_names import GROUP_CEILINGS
from voxlens.rsa.membership import Membership
from voxlens.rsa.on_disk import RowsOnDisk
from voxlens.rsa.options import Measuring
from voxlens.rsa.patterns import Patterns, shared_stimuli
from voxlens.rsa.person import Person
from voxlens.spaces.maps import Map, Maps
from voxlens.spaces.options import Neighbourhood
from voxlens.spaces.overlap import coverage, mean_map, shared_space
from voxlens.spaces.space import Space
from voxlens.stats.correction import Correction
from voxlens.stats.division import UNDIVIDED, Division, per_centre
from voxlens.stats.options import Testing
from voxlens.types import Array


def group_effects(
    datasets: Datasets,
    effects: Mapping[str, Iterable[Map]],
    measuring: Measuring,
    neighbourhood: Neighbourhood,
    noise_ceiling: bool = True,
    threads: int | None = None,
    division: Division = UNDIVIDED,
) -> Maps:
    """Average the subjects' maps of each effect, and map their coverage and the noise ceiling."""
    tables, spaces, marks = zip(*((dataset.trials, dataset.space, dataset.simulated) for dataset in datasets))
    simulated, stimuli = any(marks), shared_stimuli(tables, measuring.exclude)
    space, (covered, counts) = shared_space(spaces), coverage(spaces)
    values = {name: mean_map(maps, space) for name, maps in effects.items()}
    if noise_ceiling:
        values |= _ceiling(datasets, stimuli, space, measuring, neighbourhood, threads, division)
    failed = int(np.isnan(values["combined"]).sum())
    facts = {"centres": space.size, "failed": failed, "covered": covered.size, "simulated": simulated}
    maps = Maps.on(space, values, simulated, facts)
    maps.named["coverage"] = Map(counts, covered, simulated)
    return maps


def group_inference(
    datasets: Datasets,
    models: Models,
    measuring: Measuring,
    neighbourhood: Neighbourhood,
    testing: Testing,
    seed: int,
    threads: int | None = None,
    division: Division = UNDIVIDED,
) -> Maps:
    """Test the group's mean effects. One subject's data are in memory at a time."""
    spaces, marks = zip(*((dataset.space, dataset.simulated) for dataset in datasets))
    space = shared_space(spaces)

    def person(dataset: Dataset) -> Person:
        brain = Brain.of([dataset], measuring)
        rdms = brain.rdms(neighbourhood.members(brain.space, threads)[space.positions_in(brain.space)])
        return replace(Person.of(rdms, brain.patterns.stimuli, brain.design(models)), rdms=RowsOnDisk(rdms))

    correction = Correction(testing.correction, space, testing.cluster_threshold)
    outcomes = infer_group(list(map(person, datasets)), testing.draws, correction, seed, threads, division=division)
    return Maps.on(space, as_group_maps(outcomes), any(marks), as_group_facts(outcomes))


def _ceiling(
    datasets: Datasets,
    stimuli: Sequence[str],
    space: Space,
    measuring: Measuring,
    neighbourhood: Neighbourhood,
    threads: int | None,
    division: Division,
) -> dict[str, Array]:
    """Return the lower and upper noise ceiling, or NaN if the subjects share too few stimuli."""
    if len(stimuli) < MIN_STIMULI:
        return dict.fromkeys(GROUP_CEILINGS, np.full(space.size, np.nan))
    members = neighbourhood.members(space, threads)

    def bounds(centres: slice) -> dict[str, Array]:
        def person(dataset: Dataset) -> tuple[RowsOnDisk, Membership]:
            patterns = Patterns.of(dataset.on(space).responses, dataset.trials, stimuli)
            rdms = Brain(patterns, dataset.trials, space, measuring).rdms(members[centres])
            return RowsOnDisk(rdms), Membership(patterns.runs)

        rdms, memberships = zip(*map(person, datasets))
        return dict(zip(GROUP_CEILINGS, across_subjects(rdms, memberships, measuring.rank, threads)))

    return per_centre(bounds, space.size, threads, division)

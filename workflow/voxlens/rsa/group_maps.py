"""A group's searchlight maps, at the features that all its subjects have."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from voxlens.datasets.dataset import Dataset
from voxlens.rsa.brain import Brain, Models
from voxlens.rsa.ceiling import across_subjects
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.group import as_group_facts, as_group_maps, infer_group
from voxlens.rsa.map_names import GROUP_CEILINGS
from voxlens.rsa.options import Measuring
from voxlens.rsa.patterns import Patterns, shared_stimuli
from voxlens.rsa.person import Person
from voxlens.spaces.maps import Map, Maps
from voxlens.spaces.options import Neighbourhood
from voxlens.spaces.overlap import coverage, mean_map, shared_space
from voxlens.spaces.space import Space
from voxlens.stats.correction import Correction
from voxlens.stats.options import Testing
from voxlens.types import Array


def group_effects(
    datasets: Sequence[Dataset],
    effects: Mapping[str, Iterable[Map]],
    measuring: Measuring,
    neighbourhood: Neighbourhood,
    noise_ceiling: bool = True,
    threads: int | None = None,
) -> Maps:
    """Average the subjects' maps of each effect, and map their coverage and the noise ceiling."""
    spaces, simulated = [dataset.space for dataset in datasets], any(dataset.simulated for dataset in datasets)
    space, (covered, counts) = shared_space(spaces), coverage(spaces)
    values = {name: mean_map(maps, space) for name, maps in effects.items()}
    if noise_ceiling:
        values |= zip(GROUP_CEILINGS, _ceiling(datasets, space, measuring, neighbourhood, threads))
    failed = int(np.isnan(values["combined"]).sum())
    facts = {"centres": space.size, "failed": failed, "covered": covered.size, "simulated": simulated}
    maps = Maps.on(space, values, simulated, facts)
    maps.named["coverage"] = Map(counts, covered, simulated)
    return maps


def group_inference(
    datasets: Iterable[Dataset],
    models: Models,
    measuring: Measuring,
    neighbourhood: Neighbourhood,
    testing: Testing,
    seed: int,
    threads: int | None = None,
) -> Maps:
    """Test the group's mean effects. Each subject's trials are needed only until they are averaged."""
    brains = [Brain.of([dataset], measuring) for dataset in datasets]
    space, simulated = shared_space([brain.space for brain in brains]), any(brain.simulated for brain in brains)
    people = []
    for brain in brains:
        members = neighbourhood.members(brain.space)[space.positions_in(brain.space)]
        people.append(Person.of(brain.rdms(members), brain.patterns.stimuli, brain.design(models)))
    correction = Correction(testing.correction, space, testing.cluster_threshold)
    outcomes = infer_group(people, testing.draws, correction, seed, threads)
    return Maps.on(space, as_group_maps(outcomes), simulated, as_group_facts(outcomes))


def _ceiling(
    datasets: Sequence[Dataset], space: Space, measuring: Measuring, neighbourhood: Neighbourhood, threads: int | None
) -> Array:
    """Return the lower and upper noise ceiling, (2, features), or NaN if the subjects share too few stimuli."""
    stimuli = shared_stimuli([dataset.trials for dataset in datasets], measuring.exclude)
    if len(stimuli) < MIN_STIMULI:
        return np.full((2, space.size), np.nan)
    members, rdms = neighbourhood.members(space), []
    for dataset in datasets:
        patterns = Patterns.of(dataset.on(space).responses, dataset.trials, stimuli)
        rdms.append(Brain(patterns, dataset.trials, space, measuring).rdms(members))
    return across_subjects(rdms, measuring.rank, threads)

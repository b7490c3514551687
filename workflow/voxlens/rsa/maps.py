"""One brain's searchlight maps."""

import numpy as np

from voxlens.rsa.brain import Brain, Models
from voxlens.rsa.inference import as_facts, as_maps, infer, procedure
from voxlens.rsa.options import Fitting
from voxlens.rsa.partition import partition
from voxlens.spaces.maps import Maps
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.correction import Correction
from voxlens.stats.division import UNDIVIDED, Division, per_centre
from voxlens.stats.options import Testing
from voxlens.types import Array


def effect_maps(
    brain: Brain,
    models: Models,
    neighbourhood: Neighbourhood,
    fitting: Fitting,
    noise_ceiling: bool = True,
    threads: int | None = None,
    division: Division = UNDIVIDED,
) -> Maps:
    """Partition the variance in every searchlight."""
    design, members = brain.design(models), neighbourhood.members(brain.space, threads)

    def effects(centres: slice) -> dict[str, Array]:
        found = partition(brain.rdms(members[centres]), design, fitting.method, fitting.coordinates, threads)
        if noise_ceiling:
            found["noise_ceiling"] = brain.noise_ceiling(members[centres], design, threads)
        return found

    values = per_centre(effects, len(members), threads, division)
    facts = {
        "centres": brain.space.size,
        "failed": int(np.isnan(values.get("combined", [])).sum()),
        "stimuli": design.stimuli,
        "distance": brain.distance,
        "run_nuisance": design.nuisance is not None,
        "simulated": brain.simulated,
    }
    return Maps.on(brain.space, values, brain.simulated, facts)


def inference_maps(
    brain: Brain,
    models: Models,
    neighbourhood: Neighbourhood,
    testing: Testing,
    seed: int,
    threads: int | None = None,
    division: Division = UNDIVIDED,
) -> Maps:
    """Test each model's total and unique part in every searchlight."""
    rdms = brain.rdms(neighbourhood.members(brain.space, threads))
    correction = Correction(testing.correction, brain.space, testing.cluster_threshold)
    design = brain.design(models)
    outcomes = infer(rdms, design, testing.draws, correction, seed, threads, division=division)
    return Maps.on(brain.space, as_maps(outcomes), brain.simulated, as_facts(outcomes) | procedure(rdms, design))

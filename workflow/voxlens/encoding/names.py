"""The names of an encoding analysis's maps and columns."""

from voxlens.encoding.candidates import COMBINED, Lineup

CEILING, BEST = "noise_ceiling", "best"
TESTS = ("p", "pfwe")
GROUP_TESTS = (*TESTS, "p_people", "pfwe_people", "p_stimuli")
PAIRWISE = "pairwise"
PARTS = ("total", "unique", COMBINED, PAIRWISE)


def tested_effect(model: str, part: str) -> str:
    """Name the effect behind a row. Matching uses the model alone."""
    return COMBINED if part == COMBINED else f"{model}_{'total' if part == PAIRWISE else part}"


def map_names(lineup: Lineup, tested: bool, of_group: bool) -> list[str]:
    tests = (GROUP_TESTS if of_group else TESTS) if tested else ()
    return [*lineup.effects, CEILING, BEST, *(f"{effect}_{test}" for effect in lineup.effects for test in tests)]

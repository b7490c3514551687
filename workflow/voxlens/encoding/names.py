"""The names of an encoding analysis's maps and columns."""

from voxlens.encoding.candidates import COMBINED, Lineup

CEILING, BEST = "noise_ceiling", "best"
MEASURES = ("", "_r", "_normalised", "_r_normalised")  # Endings: held-out R² and r, raw and over the ceiling.
TESTS = ("p", "pfwe")
GROUP_TESTS = (*TESTS, "p_people", "pfwe_people", "p_stimuli", "pfwe_stimuli")
PAIRWISE = "pairwise"
FITS = ("total", "unique", COMBINED)
PARTS = (*FITS, PAIRWISE)


def tested_effect(model: str, part: str) -> str:
    """Name the effect behind a row. Matching uses the model alone."""
    return COMBINED if part == COMBINED else f"{model}_{'total' if part == PAIRWISE else part}"


def map_names(lineup: Lineup, tested: bool, of_group: bool) -> list[str]:
    tests = (GROUP_TESTS if of_group else TESTS) if tested else ()
    endings = [*MEASURES, *(f"_{test}" for test in tests)]
    return [CEILING, BEST, *(effect + ending for effect in lineup.effects for ending in endings)]

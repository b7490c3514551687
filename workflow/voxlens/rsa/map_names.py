"""The names of a model comparison's maps."""

from collections.abc import Iterable

TESTED_EFFECTS = {"total": "r", "unique": "partial"}  # The signed effect behind each part's p-value.
JOINT_EFFECTS = ("combined", "shared", "gain")
MODEL_EFFECTS = ("total", "unique", "beta", "r", "partial")
TEST_KINDS = ("z", "p", "pfwe")
GROUP_TEST_KINDS = (*TEST_KINDS, "p_people", "pfwe_people", "p_stimuli")
GROUP_CEILINGS = ("noise_ceiling_lower", "noise_ceiling_upper")


def effect_names(models: Iterable[str]) -> list[str]:
    return [*JOINT_EFFECTS, *(f"{model}_{effect}" for model in models for effect in MODEL_EFFECTS)]


def inference_names(models: Iterable[str], kinds: Iterable[str] = TEST_KINDS) -> list[str]:
    return [f"{model}_{part}_{kind}" for model in models for part in TESTED_EFFECTS for kind in kinds]

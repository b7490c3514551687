"""The largest inputs that voxlens accepts."""

from voxlens.errors import InputError

CONFIG_BYTES = 2_000_000
CONFIG_VALUES = 200_000
CONFIG_DEPTH = 30
TABLE_BYTES = 1_000_000_000
GRID_VOXELS = 50_000_000
IMAGE_VALUES = 10_000_000_000  # Voxels x volumes of one 4D file.
IMAGE_PIXELS = 80_000_000
RSA_STIMULI = 2_000
DRAWS = 100_000
DRAW_WEIGHTS = 2_000_000_000  # Draws x stimulus pairs: 8 GB of float32.
ENCODING_STIMULI = 20_000
ENCODING_MODELS = 40
LINEAR_TRIALS = 20_000
PAIR_STIMULI = 200
SEARCHLIGHT_VOXELS = 2_000
SWEEP_POINTS = 1_000


def refuse_above(limit: int, size: int, subject: object, unit: str, fix: str) -> None:
    if size > limit:
        raise InputError(f"{subject} has {size:,} {unit}; the limit is {limit:,}. {fix}")

"""The tasks that simulate the demo's files."""

from voxlens.study.tasks.task import Input, Output, Record, Task


class Simulation(Task):
    marks_outputs = False

    study_seed: int  # For what the subjects share.
    seed: int


class Crop(Record):
    photo: str
    path: Output


class SimulateImages(Simulation):
    script = "simulate_images"

    stimuli: list[Crop]
    dictionary: list[Crop]
    features: Output
    mask: Output
    atlas: Output
    labels: Output


class SimulateScenes(Simulation):
    script = "simulate_scenes"

    features: Input
    betas: Output
    trials: Output


class SimulateNouns(Simulation):
    script = "simulate_nouns"

    subject: str
    path: Output

"""What the steps that simulate the demo's files share."""

from voxlens.study.step import Step


class Simulation(Step):
    marks_outputs = False

    study_seed: int  # For what the subjects share.
    seed: int

"""The task that decodes an analysis's labels from the confounds."""

from voxlens.study.tasks.decoding import SampleFiles
from voxlens.study.tasks.task import Output, Task


class DecodeConfounds(Task):
    script = "decode_confounds"

    sample: SampleFiles
    seed: int
    table: Output

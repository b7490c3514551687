"""The task that brings a subject's data in."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.datasets.kinds import FORMATS
from voxlens.datasets.reader import Reader
from voxlens.study.tasks.task import Given, Output, Task


class ImportDataset(Task):
    script = "import_dataset"

    reader: Annotated[SerializeAsAny[Reader], BeforeValidator(FORMATS.restore)]
    unused: list[str]
    files: list[Given]
    dataset: Output
    quality: Output

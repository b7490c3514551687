"""Read one subject's files into a dataset."""

from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.caching import cached
from voxlens.datasets.kinds import FORMATS
from voxlens.datasets.quality import summarise
from voxlens.datasets.reader import Reader
from voxlens.files.storage import save_json
from voxlens.options import planning
from voxlens.results.records import Given, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.datasets import ResponseData


class ImportDataset(Step):
    reader: Annotated[SerializeAsAny[Reader], BeforeValidator(FORMATS.restore)]
    unused: list[str]
    files: list[Given]
    dataset: Output
    quality: Output

    @staticmethod
    @cached
    @planning
    def plan(data: "ResponseData", subject: str) -> Job:
        step = ImportDataset(
            reader=data.source.for_subject(subject),
            unused=data.unused,
            files=data.files(subject),
            dataset=data.imported(subject),
            quality=data.quality(subject),
        )
        return Job(f"import_dataset/{data.name}/sub-{subject}", step, data.source.cost(data.size(subject)))

    @property
    @planning
    def reads_surfaces(self) -> bool:
        return self.reader.is_surface

    def run(self, context: Context) -> None:
        dataset = self.reader.read(self.unused)
        dataset.save(self.dataset)
        save_json(self.quality, summarise(dataset))

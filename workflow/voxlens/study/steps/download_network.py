"""Fetch a pretrained network's weights."""

from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.models.network import download
from voxlens.options import planning
from voxlens.results.records import Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.models import Vision


class DownloadNetwork(Step):
    depends_on_code = False
    marks_outputs = False

    name: str
    weights: Output

    @staticmethod
    @cached
    @planning
    def plan(vision: "Vision", name: str) -> Job:
        return Job(f"download_network/{name}", DownloadNetwork(name=name, weights=vision.layout.network(name)))

    def run(self, context: Context) -> None:
        download(self.name, self.weights)

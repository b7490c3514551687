"""Fit all models together to all of a subject's stimuli, and save them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from voxlens.caching import cached
from voxlens.encoding.saved import Encoder
from voxlens.encoding.steps.inputs import AnyModel, Encoding
from voxlens.files.storage import load_arrays
from voxlens.options import planning
from voxlens.results.records import Input, Output
from voxlens.results.units import subject_of
from voxlens.study.job import Job
from voxlens.study.step import Context

if TYPE_CHECKING:
    from voxlens.encoding.plan.analysis import EncodingAnalysis


class SaveEncoding(Encoding):
    settings_of: dict[str, AnyModel]
    dictionaries: dict[str, Input]
    saved: Output

    @staticmethod
    @cached
    @planning
    def plan(analysis: "EncodingAnalysis", unit: str) -> Job:
        dictionaries = {name: analysis.vision.dictionary_file(model) for name, model in analysis.seeing.items()}
        step = SaveEncoding(
            **analysis.problem(unit),
            settings_of=analysis.models,
            dictionaries={name: path for name, path in dictionaries.items() if path},
            saved=analysis.layout.encoding(f"{unit}/model.npz", analysis.name),
        )
        return analysis.subject_job("save_encoding", step, unit, analysis.costs(subject_of(unit)).save())

    def run(self, context: Context) -> None:
        settings = {name: model.model_dump(mode="json") for name, model in self.settings_of.items()}
        dictionaries = {name: load_arrays(path)[1] for name, path in self.dictionaries.items()}
        encoder = Encoder.fit(self.problem(), context.threads)
        replace(encoder, settings=settings, dictionaries=dictionaries).save(self.saved)

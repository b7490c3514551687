"""Run an image model over the stimuli."""

from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.caching import cached
from voxlens.files.storage import load_arrays
from voxlens.models.features import write_features
from voxlens.models.image_model import ImageModel
from voxlens.models.images import on_one_scale
from voxlens.models.kinds import MODELS
from voxlens.options import planning
from voxlens.results.records import Given, Input, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.models import Vision


class ExtractFeatures(Step):
    model: Annotated[SerializeAsAny[ImageModel], BeforeValidator(MODELS.restore)]
    images: list[Given]
    model_files: list[Given]
    dictionary: Input | None
    download: Input | None
    features: Output

    @staticmethod
    @cached
    @planning
    def plan(vision: "Vision", key: str) -> Job:
        features = vision.features[key]
        model, used = features.model, {image for shown in features.users for image in shown()}
        step = ExtractFeatures(
            model=model,
            images=[image for image in vision.setting.images(features.folder) if image in used],
            model_files=model.files(),
            dictionary=vision.dictionary_file(model),
            download=model.download and vision.layout.network(model.download),
            features=vision.layout.features(key),
        )
        rule = {"vision": "extract_features", "network": "network_features"}[model.family]
        return Job(f"{rule}/{key}", step, model.cost(len(used)))

    @planning
    def remedy(self) -> str:
        return "Lower the model's `words`, `prototypes` or `size`."

    def run(self, context: Context) -> None:
        model = self.model.with_download(self.download) if self.download else self.model
        dictionary = load_arrays(self.dictionary)[1] if self.dictionary else None
        write_features(self.features, on_one_scale(self.images), model.extractor(dictionary), context.threads)

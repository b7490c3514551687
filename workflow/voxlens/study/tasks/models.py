"""The tasks from images to features."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.models.image_model import DictionaryModel, ImageModel
from voxlens.models.kinds import MODELS
from voxlens.study.tasks.task import Given, Input, Output, Task


class LearnDictionary(Task):
    script = "learn_dictionary"

    model: Annotated[SerializeAsAny[DictionaryModel], BeforeValidator(MODELS.restore)]
    images: list[Given]
    seed: int
    dictionary: Output


class DownloadNetwork(Task):
    script = "download_network"
    depends_on_code = False
    marks_outputs = False

    name: str
    weights: Output


class ExtractFeatures(Task):
    script = "extract_features"

    model: Annotated[SerializeAsAny[ImageModel], BeforeValidator(MODELS.restore)]
    images: list[Given]
    model_files: list[Given]
    dictionary: Input | None
    download: Input | None
    features: Output

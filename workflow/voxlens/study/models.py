"""The image models within a study: their checks, and the jobs from images to features.

Dictionaries and features are named by a hash of what they depend on, so models and analyses that agree share them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from voxlens.errors import refuse_missing
from voxlens.models.image_model import DictionaryModel, ImageModel
from voxlens.seeds import digest
from voxlens.study.check_images import ImageInspection
from voxlens.study.job import Job
from voxlens.study.setting import Setting
from voxlens.study.steps.download_network import DownloadNetwork
from voxlens.study.steps.extract_features import ExtractFeatures
from voxlens.study.steps.learn_dictionary import LearnDictionary

Shown = Callable[[], list[str]]  # Lists the images that one analysis needs.


@dataclass(frozen=True)
class _Features:
    model: ImageModel
    folder: str
    users: list[Shown] = field(default_factory=list)


class Vision:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.layout = setting, setting.layout
        self.dictionaries: dict[str, DictionaryModel] = {}
        self.features: dict[str, _Features] = {}

    def ask(self, model: ImageModel, folder: str, shown: Shown) -> str:
        """Note that an analysis needs a model's features of some of a folder's images, and return their file."""
        model = model.but(distance="correlation")  # It decides only how features are compared.
        key = f"{model.kind}-{digest(model.model_dump(exclude={'distance'}), folder)[:10]}"
        self.features.setdefault(key, _Features(model, folder)).users.append(shown)
        if learner := _learner(model):
            self.dictionaries[_dictionary_key(learner)] = learner.first_stage()
        return self.layout.features(key)

    def dictionary_file(self, model: object) -> str | None:
        return self.layout.dictionary(_dictionary_key(learner)) if (learner := _learner(model)) else None

    def keys(self, family: str) -> list[str]:
        """Name the features that one family of rules extracts."""
        return [key for key, features in self.features.items() if features.model.family == family]

    def check(self, model: ImageModel, folder: str, images: list[str], inspection: ImageInspection) -> None:
        learner = _learner(model)
        others = [str(learner.dictionary_images)] if learner else []
        self.setting.refuse_among_results(folder, *others, *model.files())
        inspection.thumbnails(images)
        for file in model.files():
            refuse_missing(file)
        for dictionary in others:
            inspection.refuse_overlap(dictionary, folder, images)

    def jobs(self) -> Iterator[Job]:
        yield from (LearnDictionary.plan(self, key) for key in self.dictionaries)
        downloads = {name for features in self.features.values() if (name := features.model.download)}
        yield from (DownloadNetwork.plan(self, name) for name in sorted(downloads))
        yield from (ExtractFeatures.plan(self, key) for key in self.features)


def _learner(model: object) -> DictionaryModel | None:
    return model if isinstance(model, DictionaryModel) and model.learns else None


def _dictionary_key(model: DictionaryModel) -> str:
    return f"{model.kind}-{digest(model.model_dump(exclude=set(model.later_options())))[:10]}"

"""The image models within a study: their checks, and the jobs from images to features.

Dictionaries and features are named by a hash of what they depend on, so models and analyses that agree share them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from voxlens.errors import refuse_missing
from voxlens.models.image_model import DictionaryModel, ImageModel
from voxlens.seeds import digest
from voxlens.study.check_images import ImageInspection
from voxlens.study.job import Job
from voxlens.study.setting import Setting
from voxlens.study.tasks.models import DownloadNetwork, ExtractFeatures, LearnDictionary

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

    @cache
    def learn_dictionary(self, key: str) -> Job:
        model = self.dictionaries[key]
        images = self.setting.images(str(model.dictionary_images))
        seed = self.setting.seed(model.kind, model.dictionary_seed)
        task = LearnDictionary(model=model, images=images, seed=seed, dictionary=self.layout.dictionary(key))
        return Job(f"learn_dictionary/{key}", task, model.cost(len(images), learning=True))

    @cache
    def download_network(self, name: str) -> Job:
        return Job(f"download_network/{name}", DownloadNetwork(name=name, weights=self.layout.network(name)))

    @cache
    def extract_features(self, key: str) -> Job:
        features = self.features[key]
        model, used = features.model, {image for shown in features.users for image in shown()}
        task = ExtractFeatures(
            model=model,
            images=[image for image in self.setting.images(features.folder) if image in used],
            model_files=model.files(),
            dictionary=self.dictionary_file(model),
            download=model.download and self.layout.network(model.download),
            features=self.layout.features(key),
        )
        rule = {"vision": "extract_features", "network": "network_features"}[model.family]
        return Job(f"{rule}/{key}", task, model.cost(len(used)))

    def jobs(self) -> Iterator[Job]:
        yield from map(self.learn_dictionary, self.dictionaries)
        downloads = {name for features in self.features.values() if (name := features.model.download)}
        yield from map(self.download_network, sorted(downloads))
        yield from map(self.extract_features, self.features)


def _learner(model: object) -> DictionaryModel | None:
    return model if isinstance(model, DictionaryModel) and model.learns else None


def _dictionary_key(model: DictionaryModel) -> str:
    return f"{model.kind}-{digest(model.model_dump(exclude=set(model.later_options())))[:10]}"

"""Learn visual words or HMAX prototypes from independent images."""

from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.caching import cached
from voxlens.files.storage import save_arrays
from voxlens.models.image_model import DictionaryModel
from voxlens.models.images import on_one_scale
from voxlens.models.kinds import MODELS
from voxlens.options import planning
from voxlens.results.records import Given, Output
from voxlens.study.job import Job
from voxlens.study.step import Context, Step

if TYPE_CHECKING:
    from voxlens.study.models import Vision


class LearnDictionary(Step):
    model: Annotated[SerializeAsAny[DictionaryModel], BeforeValidator(MODELS.restore)]
    images: list[Given]
    seed: int
    dictionary: Output

    @staticmethod
    @cached
    @planning
    def plan(vision: "Vision", key: str) -> Job:
        model = vision.dictionaries[key]
        images = vision.setting.images(str(model.dictionary_images))
        seed = vision.setting.seed(model.kind, model.dictionary_seed)
        step = LearnDictionary(model=model, images=images, seed=seed, dictionary=vision.layout.dictionary(key))
        return Job(f"learn_dictionary/{key}", step, model.cost(len(images), learning=True))

    @planning
    def remedy(self) -> str:
        return "Lower the model's `words` or `size`."

    def run(self, context: Context) -> None:
        dictionary = self.model.learn(on_one_scale(self.images), self.seed, context.threads)
        save_arrays(self.dictionary, self.model.model_dump(exclude=set(self.model.later_options())), **dictionary)

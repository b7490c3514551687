"""What several of the steps of a model comparison read."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.datasets.conditions import Conditions
from voxlens.datasets.dataset import StoredDatasets
from voxlens.files.matrices import RDM, read_rdm
from voxlens.models.given import GivenModel
from voxlens.models.kinds import MODELS
from voxlens.results.records import Input, Record
from voxlens.rsa.options import Measuring
from voxlens.study.step import Step

AnyGivenModel = Annotated[SerializeAsAny[GivenModel], BeforeValidator(MODELS.restore)]


class ModelSource(Record):
    """A model's RDM, or else the model that builds one from a brain's own trials."""

    rdm: Input | None = None
    from_trials: AnyGivenModel | None = None


class Comparing(Step):
    """What all of one brain's steps share."""

    datasets: list[Input]  # One subject's, or those of all that are averaged or tested together.
    conditions: Conditions
    models: dict[str, ModelSource]
    measuring: Measuring

    def load_datasets(self) -> StoredDatasets:
        return StoredDatasets(self.datasets, self.conditions)

    def load_models(self) -> dict[str, RDM | GivenModel]:
        return {name: source.from_trials or read_rdm(str(source.rdm)) for name, source in self.models.items()}

"""The tasks of a model comparison."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from voxlens.datasets.conditions import Conditions
from voxlens.datasets.dataset import StoredDatasets
from voxlens.datasets.region_rdms import RegionRDMs
from voxlens.files.matrices import RDM, read_rdm
from voxlens.models.given import GivenModel
from voxlens.models.kinds import MODELS
from voxlens.rsa.options import Fitting, Measuring
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Criterion, Testing
from voxlens.study.tasks.maps import StoredMaps
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.task import Divided, Given, Input, Output, Record, Task

AnyGivenModel = Annotated[SerializeAsAny[GivenModel], BeforeValidator(MODELS.restore)]


class FeaturesFile(Record):
    path: Input
    distance: str


class ModelRDM(Task):
    script = "model_rdm"

    name: str
    features: FeaturesFile | None  # Of an image model.
    model: AnyGivenModel | None  # Any other.
    files: list[Given]
    datasets: list[Input]  # Whose trials a category model reads.
    conditions: Conditions
    exclude: list[str]
    only: list[str] | None
    table: Output
    hdf5: Output
    facts: Output


class ModelSource(Record):
    """A model's RDM, or else the model that builds one from a brain's own trials."""

    rdm: Input | None = None
    from_trials: AnyGivenModel | None = None


class Comparing(Task):
    """What all of one brain's tasks share."""

    datasets: list[Input]  # One subject's, or those of all that are averaged or tested together.
    conditions: Conditions
    models: dict[str, ModelSource]
    measuring: Measuring

    def load_datasets(self) -> StoredDatasets:
        return StoredDatasets(self.datasets, self.conditions)

    def load_models(self) -> dict[str, RDM | GivenModel]:
        return {name: source.from_trials or read_rdm(str(source.rdm)) for name, source in self.models.items()}


class MapEffects(Comparing, Divided):
    script = "map_effects"

    neighbourhood: Neighbourhood
    fitting: Fitting
    noise_ceiling: bool
    maps: dict[str, Output]
    facts: Output


class MapTests(Comparing, Divided):
    script = "map_tests"

    neighbourhood: Neighbourhood
    testing: Testing
    seed: int
    maps: dict[str, Output]
    facts: Output


class GroupTests(MapTests):
    script = "group_tests"


class GroupEffects(Divided):
    script = "group_effects"

    datasets: list[Input]
    conditions: Conditions
    effects: list[StoredMaps]  # Each subject's.
    measuring: Measuring
    neighbourhood: Neighbourhood
    noise_ceiling: bool
    maps: dict[str, Output]
    facts: Output


class GivenRDMs(Record):
    source: RegionRDMs
    files: list[Given]


class PartitionRegions(Comparing):
    script = "partition_regions"

    regions: RegionFiles | GivenRDMs
    fitting: Fitting
    draws: int
    seed: int
    rdms: Output
    person: Output
    facts: Output


class GatherRegions(Task):
    script = "gather_regions"

    partitions: dict[str, Input]  # By subject, or `average`.
    people: dict[str, Input]
    draws: int
    seed: int
    subjects: Output
    group: Output
    facts: Output


class CompareRegions(Task):
    script = "compare_regions"

    partitions: dict[str, Input]  # By subject.
    people: dict[str, Input]
    tests: Input  # The permutation tests of the group, or of its one member.
    measures: list[str]
    draws: int
    seed: int
    tables: dict[str, Output]
    resampled: Output


class MapFiles(StoredMaps):
    """One unit's maps, by name, with the facts about them."""

    effects: Input
    tests: Input | None


class TabulateMaps(Task):
    script = "tabulate_maps"

    mapped: dict[str, MapFiles]  # By subject, or `average` or `group`.
    atlases: dict[str, RegionFiles]  # Likewise.
    models: list[str]
    criterion: Criterion
    regions: Output
    clusters: Output

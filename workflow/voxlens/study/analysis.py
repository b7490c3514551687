"""What a study asks of any analysis, and what it does for all of them alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from voxlens.datasets.conditions import matching
from voxlens.datasets.dataset import in_use
from voxlens.errors import InputError, Problems
from voxlens.files.names import Wanted
from voxlens.models.given import GivenModel
from voxlens.models.image_model import ImageModel
from voxlens.report.shown import ShownResult
from voxlens.results.analysis import AnalysisFiles, AnalysisOptions, Effects
from voxlens.results.maps import TestedMaps
from voxlens.results.units import unit_of
from voxlens.stats.options import Criterion
from voxlens.study.check_images import ImageInspection
from voxlens.study.datasets import Data, ResponseData
from voxlens.study.entries import Catalogue, Entries
from voxlens.study.job import Job
from voxlens.study.models import Vision
from voxlens.study.options import ContrastOptions
from voxlens.study.regions import RegionPlan
from voxlens.study.setting import Setting
from voxlens.study.steps.tabulate_maps import TabulateMaps
from voxlens.study.stimuli import StimulusImages


class Analysis(ABC):
    """One entry of a config's section, with its checks, its jobs and the files of its results."""

    section: ClassVar[str]  # Its key in a config, and the folder of its results.
    meaning: ClassVar[str]  # Of that section, for the config reference.
    measure = "a score"  # What a contrast compares. Only like is compared with like.
    Options: ClassVar[type[AnalysisOptions]]  # As a user writes them.
    Result: ClassVar[type[ShownResult]]
    catalogues: ClassVar[Mapping[str, Catalogue]] = {}  # Further sections, whose entries its options name.

    options: Any

    def __init__(self, setting: Setting, name: str, options: Any, data: Data, vision: Vision) -> None:
        self.setting, self.name, self.options, self.data, self.vision = setting, name, options, data, vision
        self.subject_units = list(map(unit_of, options.subjects))

    @classmethod
    @abstractmethod
    def spelt_out(cls, name: str, options: Any, entries: Entries) -> dict[str, Any]:
        """Check an entry against the rest of the config, and return its analyses: one, or several for a sweep."""

    @classmethod
    def kind_for(cls, data: Data) -> type["Analysis"]:
        return cls

    @abstractmethod
    def check(self, problems: Problems, inspection: ImageInspection) -> None:
        """Look at its inputs, before any job."""

    def notes(self) -> Iterator[str]:
        """Say what the user should know before the run. Call this after `check`."""
        yield from ()

    @abstractmethod
    def own_jobs(self) -> Iterator[Job]:
        """Yield its jobs, each after those whose outputs it reads."""

    @abstractmethod
    def files(self) -> AnalysisFiles: ...

    def jobs(self) -> Iterator[Job]:
        yield from self.own_jobs()
        yield from (TabulateMaps.plan(self, table) for table in self.map_tables)

    @property
    def family(self) -> str:
        """Name the config's entry, which a sweep's points share."""
        return self.name

    @property
    def trains_networks(self) -> bool:
        return False

    def table(self, name: str) -> str:
        return self.setting.layout.result(self.section, self.name, f"{name}.tsv")

    def tables(self) -> dict[str, str]:
        """Return all the tables that its jobs write, by their names."""
        folder, outputs = Path(self.table("any")).parent, (path for job in self.jobs() for path in job.outputs)
        return {Path(path).stem: path for path in outputs if path.endswith(".tsv") and Path(path).parent == folder}

    def published_tables(self) -> dict[str, str]:
        """Return those of its tables that published scores may stand beside."""
        return {}

    def figure_words(self) -> Iterable[str]:
        """List the names from its options that its figures' files may hold."""
        return self.subject_units

    # Regions and maps.

    @cached_property
    def regions(self) -> RegionPlan:
        assert isinstance(self.data, ResponseData)
        return RegionPlan(self.options, self.data, self.options.subjects)

    @property
    def has_group_maps(self) -> bool:
        return len(self.subject_units) > 1 and self.data.source.shares_space

    @property
    def map_tables(self) -> Mapping[str, Sequence[str]]:
        """Return the columns of the tables that sum its maps up: `clusters`, and any `regions`."""
        return {}

    def tested_maps(self) -> Sequence[TestedMaps]:
        return []

    @property
    def criterion(self) -> Criterion:
        return self.options.part(Criterion)

    # Contrasts.

    @abstractmethod
    def effects(self) -> Effects: ...

    @abstractmethod
    def cells(self) -> dict[str, list[str]]:
        """List what a subject has a score for in each region, such as `decoders`. Raise if they have none."""

    def measured(self) -> str:
        """Return its `measure`, now that the data are known."""
        return self.measure

    @abstractmethod
    def options_for(self, contrast: ContrastOptions) -> AnalysisOptions:
        """Return its options less all that gives a contrast nothing, for a copy that runs on matched data."""

    def counted_trials(self, subject: str) -> pd.DataFrame:
        """Return the trials that it uses, by their row in the subject's data, with the `kind` that matching counts."""
        trials = self.data.trials(subject).reset_index(drop=True)
        trials = trials[matching(trials, getattr(self.options, "only", {})) & in_use(trials, self.options.excluded)]
        return trials[["run", "stimulus"]].assign(kind=trials["stimulus"].str.casefold())

    def refuse_without_regions(self, has_regions: bool) -> None:
        if not has_regions:
            raise InputError(f"{self.name} has only searchlights. Give it `regions` or an `atlas`.")


class ModelAnalysis(Analysis):
    """An analysis whose options name `models`, and the folder of `images` that some of those look at."""

    def __init__(self, setting: Setting, name: str, options: Any, data: Data, vision: Vision) -> None:
        super().__init__(setting, name, options, data, vision)
        self.models = {model: setting.config.models[model] for model in options.models}
        self.given = {name: model for name, model in self.models.items() if isinstance(model, GivenModel)}
        self.seeing = {name: model for name, model in self.models.items() if isinstance(model, ImageModel)}
        self.images = StimulusImages(setting, options.images, options.wanted, lambda: self.shown)
        self.features = {
            name: vision.ask(model, self.images.folder, self.images.needed) for name, model in self.seeing.items()
        }

    @property
    @abstractmethod
    def shown(self) -> Wanted:
        """Choose the stimuli that its subjects saw."""

    def figure_words(self) -> Iterable[str]:
        return [*self.subject_units, *self.models]

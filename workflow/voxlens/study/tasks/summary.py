"""The tasks that sum a study up. The report is told every result by its name, and works out no path itself."""

from voxlens.stats.options import Criterion
from voxlens.study.options import ComparisonPoint, DecodingOptions, EncodingPoint
from voxlens.study.tasks.decoding import AccuracyMap
from voxlens.study.tasks.encoding import UnitFiles
from voxlens.study.tasks.regions import RegionFiles
from voxlens.study.tasks.rsa import MapFiles
from voxlens.study.tasks.task import Given, Input, Output, Record, Task

Phrases = dict[str, str]  # A decoder's words in the methods text, for each form that it may take.


class DataResults(Record):
    subjects: int  # In the config,
    used: int  # and in an analysis.
    description: str
    simulated: bool
    space: str | None  # Named only if the subjects share it.
    anatomy: dict[str, Given]  # By subject, and under `group` if one image serves all.
    regions: list[str]  # Of a dataset of RDMs.
    quality: dict[str, Input]  # Of any other, by subject.


class AccuracyResults(Record):
    decoders: dict[str, Phrases]
    criterion: Criterion
    mapped: list[AccuracyMap]
    clusters: Input


class DecodingResults(Record):
    options: DecodingOptions
    decoders: dict[str, Phrases]
    splits: list[str]
    numeric: bool
    planted: bool  # Did the demo simulate the data?
    tables: dict[str, Input]  # Empty if there are only searchlights.
    facts: Input | None
    maps: AccuracyResults | None
    pairs: Input | None


class ModelResults(Record):
    kind: str
    description: str
    distance: str | None
    rdm: Input
    facts: Input
    dictionary: Input | None


class MapResults(Record):
    units: dict[str, MapFiles]
    regions: Input
    clusters: Input
    planted: RegionFiles | None  # The demo's truth.


class RegionResults(Record):
    subjects: Input
    group: Input
    facts: dict[str, Input]  # By unit, the group among them.
    similarity: dict[str, Input]
    people: dict[str, Input]  # Each subject's RDMs, by unit.
    images: list[Given]  # The stimuli, if they are few enough to be drawn.


class ComparisonResults(Record):
    options: ComparisonPoint
    models: dict[str, ModelResults]
    maps: MapResults | None
    regions: RegionResults | None


class EncodingResults(Record):
    options: EncodingPoint
    kinds: dict[str, str]  # By model.
    descriptions: dict[str, str]
    units: dict[str, UnitFiles]  # Any group first.
    tables: dict[str, Input]


class WriteReport(Task):
    script = "write_report"
    assets = "report/templates"

    seed: int
    max_steps: int | None
    data: dict[str, DataResults]
    decoding: dict[str, DecodingResults]
    confounds: dict[str, Input]  # By decoding analysis, where its dataset may have any.
    comparisons: dict[str, ComparisonResults]
    encoding: dict[str, EncodingResults]
    contrasts: Input | None
    published: Input | None
    versions: list[Input]  # Files that tell which library versions each kind of job ran with.
    root: str
    figures: str
    page: Output
    findings: Output  # The first screen's words, for the terminal.


class ComparePublished(Task):
    script = "compare_published"

    published: Given
    scores: dict[str, Input]  # By analysis.
    pairs: dict[str, Input]
    max_steps: int | None
    table: Output


class WriteManifest(Task):
    script = "write_manifest"

    results: dict[str, Input]  # By their path within the output folder.
    root: str
    figures: str
    manifest: Output

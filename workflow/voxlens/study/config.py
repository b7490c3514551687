"""Turn a user's config into complete, checked options."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from math import prod
from pathlib import Path
from typing import TypeVar

import yaml

from voxlens import ROOT, limits
from voxlens.datasets.kinds import FORMATS
from voxlens.datasets.nifti import NiftiReader
from voxlens.datasets.reader import EVERYONE, Reader, Source
from voxlens.decoding.decoder import StudyDecoder
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.splits import SCHEMES
from voxlens.encoding.candidates import Lineup
from voxlens.errors import InputError, Problems, listing, suggestion
from voxlens.files.names import refuse_case_twins, refuse_repeats
from voxlens.models.image_model import ImageModel
from voxlens.models.kinds import MODELS
from voxlens.models.model import Model
from voxlens.options import NAME, as_mapping
from voxlens.registry import Kind
from voxlens.spaces.grid import A_LIST
from voxlens.spaces.places import Places
from voxlens.spaces.surface import GIVE_MESH
from voxlens.study.config_file import check_config_file
from voxlens.study.options import (
    AnalysisOptions,
    ComparisonOptions,
    ComparisonPoint,
    Config,
    ContrastOptions,
    DecodingOptions,
    EncodingOptions,
    EncodingPoint,
    SweptModel,
)
from voxlens.study.sweeps import Point, expand
from voxlens.types import Facts, PathLike

SECTIONS = ("datasets", "models", "decoders", "decoding", "rsa", "encoding", "contrasts")

Entry = TypeVar("Entry")
Sweeps = Mapping[str, Mapping[str, Point[Kind]]]  # Each entry's points.


def decoder_settings(kind: str, **options: object) -> StudyDecoder:
    """Return the decoder that a config's entry with this `kind` and these options stands for."""
    return DECODERS.of({"kind": kind, **options}, kind)


def model_settings(kind: str, **options: object) -> Model:
    """Return the model that a config's entry with this `kind` and these options stands for."""
    return MODELS.of({"kind": kind, **options}, kind)


def with_demo(given: Facts, files: Iterable[PathLike] = ()) -> Facts:
    """Return the given study or, if there is none, the demo with any single options from the command line."""
    files = list(files)
    for path in files:
        if Path(path).is_file():
            check_config_file(path)
    if files or any(section in given for section in SECTIONS):
        return dict(given)
    return yaml.safe_load((ROOT / "config.yaml").read_bytes()) | given


def load_config(given: Facts) -> Config:
    """Read every entry, expand the sweeps, and check what the entries say of each other."""
    problems = Problems()

    def section(name: str, read: Callable[[str, object, str], Entry]) -> dict[str, Entry]:
        return _read_section(name, given.get(name), read, problems)

    with problems.noting():
        config = Config.of({key: value for key, value in given.items() if key not in SECTIONS})
    datasets = section("datasets", _source)
    models = section("models", partial(expand, MODELS))
    decoders = section("decoders", partial(expand, DECODERS))
    decodings = section("decoding", lambda _, entry, where: DecodingOptions.of(entry, where))
    comparisons = section("rsa", lambda _, entry, where: ComparisonOptions.of(entry, where))
    encodings = section("encoding", lambda _, entry, where: EncodingOptions.of(entry, where))
    contrasts = section("contrasts", lambda _, entry, where: ContrastOptions.of(entry, where))
    problems.raise_all()
    for kind in {name for decoding in decodings.values() for name in decoding.decoders} & set(DECODERS):
        decoders.setdefault(kind, expand(DECODERS, kind, {"kind": kind}, kind))

    all_models, all_decoders = _flattened("models", models, problems), _flattened("decoders", decoders, problems)
    for name, model in all_models.items():
        with problems.noting(f"models.{name}"):
            model.check()
    for name, decoding in decodings.items():
        with problems.noting(f"decoding.{name}"):
            decodings[name] = _joined_decoding(decoding, datasets, decoders)
    points: list[tuple[str, ComparisonPoint]] = []
    for name, comparison in comparisons.items():
        with problems.noting(f"rsa.{name}"):
            points += _comparison_points(name, comparison, datasets, models).items()
    joined = {}
    for name, encoding in encodings.items():
        with problems.noting(f"encoding.{name}"):
            joined[name] = _joined_encoding(encoding, datasets, models)
    problems.raise_all()
    refuse_repeats([name for name, _ in points], "rsa, with its sweeps' points,")
    for name, contrast in contrasts.items():
        with problems.noting(f"contrasts.{name}"):
            if named := set(contrast.analysis) & (encodings.keys() - decodings.keys() - dict(points).keys()):
                raise InputError(f"{listing(named)} is an encoding analysis. Name ones under `decoding` or `rsa`.")
            _check_contrast(contrast, datasets, decodings, dict(points))
    problems.raise_all()
    all_decoders = {name: decoder.cut_to(config.max_steps) for name, decoder in all_decoders.items()}
    return config.but(
        datasets=datasets,
        models=all_models,
        decoders=all_decoders,
        decoding=decodings,
        rsa=dict(points),
        encoding=joined,
        contrasts=contrasts,
    )


def _source(name: str, entry: object, where: str) -> Source:
    source = FORMATS.of(entry, where)
    try:
        return source.with_subjects()
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _read_section(
    section: str, given: object, read: Callable[[str, object, str], Entry], problems: Problems
) -> dict[str, Entry]:
    entries = {}
    with problems.noting():
        named = as_mapping(given, section)
        for name in sorted(named):
            with problems.noting():
                if not re.fullmatch(NAME, name):
                    raise InputError(f"{section}.{name}: a name may hold only letters, digits and _ . + -")
                entries[name] = read(name, named[name], f"{section}.{name}")
        refuse_case_twins(named, section)
    return entries


def _flattened(section: str, sweeps: Sweeps[Kind], problems: Problems) -> dict[str, Kind]:
    flat: dict[str, Kind] = {}
    for points in sweeps.values():
        for name, point in points.items():
            if name in flat:
                problems.add(f"{section}.{name} is also the name of a sweep's point. Rename it.")
            flat[name] = point.options
    with problems.noting():
        refuse_case_twins(flat, section)
    return dict(sorted(flat.items()))


def _known(name: str, section: str, known: Mapping[str, Entry]) -> Entry:
    if name not in known:
        raise InputError(f"'{name}' is not among the {section}. {suggestion(name, known)}")
    return known[name]


def _source_and_subjects(analysis: AnalysisOptions, datasets: Mapping[str, Source]) -> tuple[Source, tuple[str, ...]]:
    source = _known(analysis.dataset, "datasets", datasets)
    if analysis.subjects == EVERYONE:
        return source, source.subjects
    for subject in analysis.subjects:
        _known(subject, "dataset's subjects", dict.fromkeys(source.subjects))
    return source, analysis.subjects or source.subjects


def _refuse_without_geometry(what: str, source: Source, fix: str = "") -> None:
    if isinstance(source, Reader) and source.has_geometry:
        return
    if isinstance(source, Reader) and source.is_surface:
        raise InputError(f"{what} needs the shape of the surface. {GIVE_MESH}")
    if isinstance(source, NiftiReader):
        raise InputError(f"{what} needs neighbours. {A_LIST}")
    raise InputError(f"{what} needs voxels with positions, and these data have none.{fix}")


def _check_places(places: Places, searchlight: bool, source: Source, subjects: tuple[str, ...]) -> None:
    if searchlight:
        _refuse_without_geometry("a `searchlight`", source)
    if places.shared_images and len(subjects) > 1 and not source.shares_space:
        raise InputError(
            f"{places.shared_images[0]} fits several subjects only in a shared space. Declare the dataset's `space`, "
            "or put {subject} in its path."
        )


def _check_contrast(
    contrast: ContrastOptions,
    datasets: Mapping[str, Source],
    decodings: Mapping[str, AnalysisOptions],
    comparisons: Mapping[str, AnalysisOptions],
) -> None:
    analyses = [_known(name, "analyses", {**decodings, **comparisons}) for name in contrast.analysis]
    if twice := [name for name in contrast.analysis if name in decodings and name in comparisons]:
        raise InputError(f"both `decoding` and `rsa` have an analysis named {twice[0]}. Rename one.")
    if len({name in decodings for name in contrast.analysis}) > 1:
        raise InputError("an accuracy cannot be compared with a similarity. Name two analyses of one kind.")
    if contrast.decoders and contrast.analysis[0] not in decodings:
        raise InputError("only a decoding analysis has `decoders`.")
    if contrast.between and not datasets[analyses[0].dataset].participants:
        raise InputError(f"`between` needs a table of `participants` under datasets.{analyses[0].dataset}.")


def _joined_decoding(
    analysis: DecodingOptions, datasets: Mapping[str, Source], decoders: Sweeps[StudyDecoder]
) -> DecodingOptions:
    """Return the analysis with its subjects and its decoders' points spelt out."""
    source, subjects = _source_and_subjects(analysis, datasets)
    if not isinstance(source, Reader):
        raise InputError("decoding needs voxels, and an rdm dataset has none.")
    known = {kind: decoders.get(kind, {}) for kind in DECODERS} | dict(decoders)
    points = {name: point for base in analysis.decoders for name, point in _known(base, "decoders", known).items()}
    _check_places(analysis, analysis.searchlight, source, subjects)
    for name, decoder in ((name, point.options) for name, point in points.items()):
        if decoder.needs_geometry and source.is_surface:
            raise InputError(
                f"{name} is a network, which needs a grid of voxels, and these data lie on the surface. "
                "Use a linear decoder, or the data's volumes."
            )
        if decoder.needs_geometry:
            _refuse_without_geometry(name, source, " Use a linear decoder.")
        if analysis.searchlight and (not decoder.can_refit or decoder.aligns):
            raise InputError(f"a searchlight takes no network and no alignment. Give {name} an analysis without one.")
    if across := [split for split in analysis.splits if SCHEMES[split].across_subjects]:
        if len(subjects) < 2:
            raise InputError(f"the {across[0]} split needs two subjects or more.")
        unaligned = [name for name, point in points.items() if not point.options.aligns]
        if unaligned and not source.shares_space:
            raise InputError(
                f"the {across[0]} split compares voxels across subjects. Declare the dataset's `space`, "
                f"or use decoders with `align: true` in place of {listing(unaligned)}."
            )
    return analysis.but(subjects=subjects, decoders=list(points))


def _sweeps_of(analysis: ComparisonOptions | EncodingOptions, models: Sweeps[Model]) -> Sweeps[Model]:
    sweeps = {base: _known(base, "models", models) for base in analysis.models}
    for base, points in sweeps.items():
        if not analysis.images and any(isinstance(point.options, ImageModel) for point in points.values()):
            raise InputError(f"model '{base}' needs the folder of `images`.")
    return sweeps


def _joined_encoding(analysis: EncodingOptions, datasets: Mapping[str, Source], models: Sweeps[Model]) -> EncodingPoint:
    source, subjects = _source_and_subjects(analysis, datasets)
    if not isinstance(source, Reader):
        raise InputError("an encoding model needs voxels, and an rdm dataset has none.")
    if analysis.correction != "max":
        _refuse_without_geometry(f"`correction: {analysis.correction}`", source, " Use `max`.")
    _check_places(analysis, False, source, subjects)
    families = {point: base for base, points in _sweeps_of(analysis, models).items() for point in points}
    Lineup(families).check(analysis)
    return EncodingPoint.of(dict(analysis) | {"subjects": subjects, "models": list(families), "families": families})


def _comparison_points(
    name: str, analysis: ComparisonOptions, datasets: Mapping[str, Source], models: Sweeps[Model]
) -> dict[str, ComparisonPoint]:
    """Return one analysis for each combination of its models' points."""
    source, subjects = _source_and_subjects(analysis, datasets)
    sweeps = _sweeps_of(analysis, models)
    count = prod(map(len, sweeps.values()))
    limits.refuse_above(limits.SWEEP_POINTS, count, "the sweep of its models", "points", "List fewer values.")
    has_geometry = isinstance(source, Reader) and source.has_geometry
    searchlight = has_geometry if analysis.searchlight == "auto" else analysis.searchlight
    if not isinstance(source, Reader) and (analysis.region_images or analysis.only):
        raise InputError("an rdm dataset has no voxels for an `atlas` or `regions`, and no trials for `only`.")
    _check_places(analysis, searchlight, source, subjects)

    expanded = {}
    for chosen in product(*sweeps.values()):
        sweep = {
            point: SweptModel(base=base, values=sweeps[base][point].values)
            for base, point in zip(sweeps, chosen)
            if point != base
        }
        spelt_out = {"subjects": subjects, "models": chosen, "family": name, "sweep": sweep, "searchlight": searchlight}
        expanded["_".join([name, *sweep])] = ComparisonPoint.of(dict(analysis) | spelt_out)
    return expanded

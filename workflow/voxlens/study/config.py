"""Turn a user's config into complete, checked options."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import Field, create_model

from voxlens import ROOT
from voxlens.datasets.kinds import FORMATS
from voxlens.datasets.reader import Source
from voxlens.errors import InputError, Problems
from voxlens.files.names import refuse_case_twins, refuse_repeats
from voxlens.models.kinds import MODELS
from voxlens.models.model import Model
from voxlens.options import NAME, Options, as_mapping
from voxlens.results.analysis import AnalysisOptions
from voxlens.study.config_file import check_config_file
from voxlens.study.entries import Catalogue, Entries, Sweeps, known, refuse_unlike
from voxlens.study.kinds import analysis_kinds
from voxlens.study.options import Config, ContrastOptions
from voxlens.study.sweeps import expand
from voxlens.types import Facts, PathLike

Entry = TypeVar("Entry")


def catalogues() -> dict[str, Catalogue]:
    """Return the sections whose entries analyses name."""
    found = {"models": Catalogue(MODELS, "Models of vision, by name. A list in place of one value is a sweep.")}
    for kind in analysis_kinds().values():
        found |= kind.catalogues
    return found


def sections() -> dict[str, str]:
    """Return the keys of a config that hold entries by name, each with its meaning."""
    return {
        "datasets": "Brain data, by name.",
        **{section: catalogue.meaning for section, catalogue in catalogues().items()},
        **{section: kind.meaning for section, kind in analysis_kinds().items()},
        "contrasts": "Differences between regions, decoders, analyses or groups of people, by name.",
    }


@cache
def config_class() -> type[Config]:
    """Add a field for each section that the analyses bring."""
    fields: Facts = {name: (dict[str, Any], Field(default={}, description=text)) for name, text in sections().items()}
    return create_model("Config", __base__=Config, **fields)


def decoder_settings(kind: str, **options: object) -> Any:
    """Return the decoder that a config's entry with this `kind` and these options stands for."""
    return catalogues()["decoders"].kinds.of({"kind": kind, **options}, kind)


def model_settings(kind: str, **options: object) -> Model:
    """Return the model that a config's entry with this `kind` and these options stands for."""
    return MODELS.of({"kind": kind, **options}, kind)


def with_demo(given: Facts, files: Iterable[PathLike] = ()) -> Facts:
    """Return the given study or, if there is none, the demo with any single options from the command line."""
    files = list(files)
    for path in files:
        if Path(path).is_file():
            check_config_file(path)
    if files or any(section in given for section in sections()):
        return dict(given)
    return yaml.safe_load((ROOT / "config.yaml").read_bytes()) | given


def load_config(given: Facts) -> Config:
    """Read every entry, expand the sweeps, and check what the entries say of each other."""
    problems, kinds = Problems(), analysis_kinds()

    def section(name: str, read: Callable[[str, object, str], Entry]) -> dict[str, Entry]:
        return _read_section(name, given.get(name), read, problems)

    with problems.noting():
        config = config_class().of({key: value for key, value in given.items() if key not in sections()})
    datasets = section("datasets", _source)
    sweeps: dict[str, Sweeps] = {
        name: section(name, partial(expand, catalogue.kinds)) for name, catalogue in catalogues().items()
    }
    written = {name: section(name, partial(_options, kind.Options)) for name, kind in kinds.items()}
    contrasts = section("contrasts", partial(_options, ContrastOptions))
    problems.raise_all()

    points: dict[str, list[tuple[str, AnalysisOptions]]] = {name: [] for name in kinds}
    for key, kind in kinds.items():
        for name, options in written[key].items():
            with problems.noting(f"{key}.{name}"):
                points[key] += kind.spelt_out(name, options, Entries(datasets, sweeps)).items()
    listed = {name: _flattened(name, each, problems) for name, each in sweeps.items()}
    for name, model in listed["models"].items():
        with problems.noting(f"models.{name}"):
            model.check()
    problems.raise_all()
    for key, theirs in points.items():
        refuse_repeats([name for name, _ in theirs], f"{key}, with its sweeps' points,")
    analyses = {key: dict(theirs) for key, theirs in points.items()}
    for name, contrast in contrasts.items():
        with problems.noting(f"contrasts.{name}"):
            _check_contrast(contrast, datasets, analyses)
    problems.raise_all()
    return config.model_copy(update={"datasets": datasets, **listed, **analyses, "contrasts": contrasts})


def _options(kind: type[Options], name: str, entry: object, where: str) -> Any:
    return kind.of(entry, where)


def _source(name: str, entry: object, where: str) -> Source:
    source = entry if isinstance(entry, Source) else FORMATS.of(entry, where)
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
                # What Python holds never meets Snakemake, so its name need only suit a file.
                if not re.fullmatch(r"[^./\\{}][^/\\{}]*" if isinstance(named[name], Options) else NAME, name):
                    raise InputError(f"{section}.{name}: a name may hold only letters, digits and _ . + -")
                entries[name] = read(name, named[name], f"{section}.{name}")
        refuse_case_twins(named, section)
    return entries


def _flattened(section: str, sweeps: Sweeps, problems: Problems) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for points in sweeps.values():
        for name, point in points.items():
            if name in flat:
                problems.add(f"{section}.{name} is also the name of a sweep's point. Rename it.")
            flat[name] = point.options
    with problems.noting():
        refuse_case_twins(flat, section)
    return dict(sorted(flat.items()))


def _check_contrast(
    contrast: ContrastOptions, datasets: Mapping[str, Source], analyses: Mapping[str, Mapping[str, AnalysisOptions]]
) -> None:
    everywhere = {name: options for theirs in analyses.values() for name, options in theirs.items()}
    first, *_ = [known(name, "analyses", everywhere) for name in contrast.analysis]
    measures = []
    for name in contrast.analysis:
        section, *others = [section for section, theirs in analyses.items() if name in theirs]
        if others:
            raise InputError(f"both `{section}` and `{others[0]}` have an analysis named {name}. Rename one.")
        measures.append(analysis_kinds()[section].measure)
    refuse_unlike(measures)
    if contrast.decoders and not hasattr(first, "decoders"):
        raise InputError("only a decoding analysis has `decoders`.")
    if contrast.between and not datasets[first.dataset].participants:
        raise InputError(f"`between` needs a table of `participants` under datasets.{first.dataset}.")

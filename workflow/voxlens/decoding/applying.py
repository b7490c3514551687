"""Use a saved decoder on new scans, from their files or from a config that describes them as a dataset."""

from collections.abc import Collection
from pathlib import Path

import yaml

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.kinds import FORMATS
from voxlens.datasets.reader import Reader
from voxlens.datasets.scans import read_scans, scans_of
from voxlens.decoding.saved import apply_decoder, space_of_decoder
from voxlens.errors import InputError, listing, suggestion
from voxlens.files.storage import save_table
from voxlens.options import as_mapping
from voxlens.study.config_file import check_config_file


def write_classes(
    saved: Path, new: Path, path: Path, variable: str | None, dataset: str | None, subject: str | None
) -> None:
    space = space_of_decoder(saved)
    if new.suffix.lower() in (".yaml", ".yml"):
        scans = _described(new, dataset, subject)
    elif dataset or subject:
        raise InputError(f"--dataset and --subject choose from a config, and {new} is none. Leave them out.")
    else:
        scans = read_scans(new, space, variable)
    save_table(path, apply_decoder(saved, scans))


def _described(config: Path, dataset: str | None, subject: str | None) -> Dataset:
    check_config_file(config)
    datasets = as_mapping(as_mapping(yaml.safe_load(config.read_bytes()), str(config)).get("datasets"), "datasets")
    name = _chosen(dataset, datasets, "dataset", config)
    source = FORMATS.of(datasets[name], f"datasets.{name}").with_subjects()
    if not isinstance(source, Reader):
        raise InputError(f"datasets.{name} holds RDMs, and a decoder needs voxels. Choose another --dataset.")
    return scans_of(source.for_subject(_chosen(subject, source.subjects, "subject", config)).outline())


def _chosen(given: str | None, known: Collection[str], kind: str, config: Path) -> str:
    if not known:
        raise InputError(f"{config} has no {kind}. Describe the new scans under `datasets`.")
    if given is None and len(known) > 1:
        raise InputError(f"{config} has the {kind}s {listing(known)}. Choose one with --{kind}.")
    if given is not None and given not in known:
        raise InputError(f"{config} has no {kind} '{given}'. {suggestion(given, known)}")
    return given or next(iter(known))

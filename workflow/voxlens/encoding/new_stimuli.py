"""The features of new stimuli, for a saved encoding model: from their images, or from tables."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from voxlens.encoding.saved import Encoder
from voxlens.errors import InputError, listing
from voxlens.files.containers import is_container
from voxlens.files.names import refuse_repeats, stimulus_name
from voxlens.files.storage import save_table
from voxlens.models.category import CategoryModel
from voxlens.models.features import extracted
from voxlens.models.given import FeaturesModel
from voxlens.models.image_model import ImageModel
from voxlens.models.images import find_images, on_one_scale
from voxlens.models.kinds import MODELS
from voxlens.models.table import FeatureTable
from voxlens.spaces.hemispheres import HEMI, map_files


def write_predictions(
    saved: Path, stimuli: Path, tables: Mapping[str, str], path: Path, names: str | None = None
) -> list[str]:
    """Write a map for each stimulus to one file or one for each hemisphere, and their names to a table beside it."""
    encoder = Encoder.load(saved)
    stem, suffix = _stem_and_suffix(path, encoder.space.suffixes, saved)
    path, listed = path.with_name(stem + suffix), path.with_name(f"{stem}_stimuli.tsv")
    if taken := [file for file in [*map_files(path), str(listed)] if os.path.lexists(file)]:
        raise InputError(f"{taken[0]} exists. Choose another name, or remove it.")
    features = new_features(encoder, stimuli, tables, names)
    shown = next(iter(features.values())).stimuli
    encoder.predict(features).write(path, shown)
    save_table(listed, pd.DataFrame({"stimulus": shown, "simulated": encoder.simulated}))
    return map_files(path)


def _stem_and_suffix(path: Path, suffixes: tuple[str, ...], saved: Path) -> tuple[str, str]:
    """The name of a pair of files may be given with its hemisphere, or without."""
    for suffix in suffixes:
        plain = suffix.removeprefix("_hemi-L")
        for ending in (suffix, suffix.replace("-L", f"-{HEMI}"), plain):
            if path.name.endswith(ending):
                return path.name.removesuffix(ending), suffix
    raise InputError(f"The predictions of {saved} are maps. Give a name that ends in {suffixes[0]}.")


def new_features(
    encoder: Encoder, stimuli: Path, tables: Mapping[str, str], names: str | None
) -> dict[str, FeatureTable]:
    """`stimuli` is the folder of images or, without an image model, the table of every model that `tables` lacks.

    `names` lists the stimuli of binary files, and of tables for models that were fitted with such a list.
    """
    models = {name: MODELS.of(encoder.settings[name], name) if encoder.settings else None for name in encoder.bands}
    seeing = {name: model for name, model in models.items() if isinstance(model, ImageModel)}
    given = [name for name in models if name not in seeing]
    if unknown := sorted(tables.keys() - given):
        raise InputError(f"The saved model takes no table for {listing(unknown)}. Its models are {listing(models)}.")
    lacking = [name for name in given if name not in tables]
    if len(lacking) > (0 if seeing else 1):
        raise InputError(f"The saved model also needs the features of {listing(lacking)}. Add --features NAME=TABLE.")
    if not seeing and not lacking and str(stimuli) not in tables.values():
        raise InputError(f"No model would read {stimuli}. Give one model's table in its place.")

    found = {}
    for name in given:
        model, path = models[name], tables.get(name, str(stimuli))
        if not Path(path).is_file():
            raise InputError(f"{path} is no file. Give the table of the new stimuli for {name}.")
        if isinstance(model, CategoryModel):
            found[name] = model.but(path=path, groups={}).features()
        else:
            is_bare = is_container(path) or bool(getattr(model, "names", None))
            found[name] = FeaturesModel(path=path, names=names if is_bare else None).features()
    images = find_images(stimuli) if seeing else []
    seen = {name: _seen(model, encoder, name, images) for name, model in seeing.items()}
    return seen | {name: found[name] for name in sorted(given, key=lambda name: name not in lacking)}


def _seen(model: ImageModel, encoder: Encoder, name: str, images: list[str]) -> FeatureTable:
    refuse_repeats(names := [stimulus_name(Path(image).name) for image in images], "The folder of images")
    with TemporaryDirectory() as folder:
        extract = model.fetched(f"{folder}/weights.safetensors").extractor(encoder.dictionaries[name] or None)
        values = np.array([features.values.ravel() for features in extracted(on_one_scale(images), extract)])
    return FeatureTable(names, values, f"Model '{name}'")

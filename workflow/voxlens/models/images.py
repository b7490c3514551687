"""Find and decode images as people have them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from natsort import natsorted
from PIL import Image, ImageOps

from voxlens import limits
from voxlens.errors import InputError, reading, refuse_missing
from voxlens.files.names import IMAGE_SUFFIXES
from voxlens.types import Array, PathLike

MIN_SIDE = 16
MAX_ASPECT = 8
_SYSTEM = (".", "__MACOSX", "@eaDir")
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class DeepImage:
    """A 16-bit or floating-point image's path, with the value that is white in its folder."""

    path: str
    white: float

    def __str__(self) -> str:
        return self.path


@dataclass(frozen=True, eq=False)
class ArrayImage:
    """An image in memory: (height, width, 1 or 3) values in [0, 1]."""

    values: Array
    name: str

    def __str__(self) -> str:
        return self.name


Picture = PathLike | DeepImage | ArrayImage


def find_images(folder: PathLike) -> list[str]:
    """List the images in a folder and below it, through links too, passing over hidden and system files."""
    if Path(folder).is_symlink() and not Path(folder).exists():
        refuse_missing(folder)
    if not Path(folder).is_dir():
        raise InputError(f"The image folder {folder} is missing. Correct its path in the config.")
    found, seen = [], set()
    for place, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(place).resolve()) in seen:  # A link may lead back to where it lies.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(_SYSTEM))
        shown = (name for name in files if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(_SYSTEM))
        found += [str(Path(place, name)) for name in shown]
    if not found:
        raise InputError(f"{folder} holds no images. Supported are {', '.join(IMAGE_SUFFIXES)}.")
    return natsorted(found)


def on_one_scale(paths: Sequence[str]) -> list[Picture]:
    """Give all 16-bit images one white, and all floating-point ones another, so that a dark image stays dark."""
    kinds, tops = {}, {"I": 0.0, "F": 0.0}
    for path in paths:
        with reading(path, "an image"), Image.open(path) as image:
            if (kind := image.mode[0]) in tops:
                kinds[path], tops[kind] = kind, max(tops[kind], float(np.asarray(image).max()))
    return [DeepImage(path, _white(tops[kinds[path]])) if path in kinds else path for path in paths]


def from_arrays(images: Sequence[Array]) -> list[Picture]:
    """Wrap grey, RGB or RGBA arrays. They share one white, as files of one folder do."""
    white = _white(max(float(np.max(image)) for image in images))
    pictures: list[Picture] = []
    for number, image in enumerate(images):
        values = np.atleast_3d(np.asarray(image, np.float32)) / white
        if np.ndim(image) not in (2, 3) or values.shape[2] not in (1, 3, 4):
            raise InputError(
                f"Image {number} has shape {np.shape(image)}. Give (height, width), or (height, width, 3)."
            )
        pictures.append(ArrayImage(_over_grey(values) if values.shape[2] == 4 else values, f"Image {number}"))
    return pictures


def _over_grey(rgba: Array) -> Array:
    colour, alpha = np.split(rgba, [3], axis=2)
    return colour * alpha + 0.5 * (1 - alpha)


def _white(top: float) -> float:
    """Deep images seldom fill their range (12 bits in 16, say), so the narrowest that holds them is taken."""
    return next((white for white in (1, 255, 4095, 65535) if top <= white), top)


def read_colour(picture: Picture, draft: int | None = None) -> Array:
    """Return an upright image in [0, 1], (height, width, 1 or 3). What is transparent becomes mid-grey.

    With `draft`, a JPEG may be decoded at a reduced size of at least that many pixels a side.
    """
    if isinstance(picture, ArrayImage):
        _refuse_size(picture, picture.values.shape[1], picture.values.shape[0])
        values, white = picture.values, 1.0
    else:
        values, white = _decode(str(picture), draft)
    if not np.isfinite(values).all() or np.ptp(to_grey(values)) < 1.5 / 255:
        raise InputError(f"{picture} is blank, so it has no features. Name it under `exclude`, or remove it.")
    return values * np.float32(white / picture.white) if isinstance(picture, DeepImage) else values


def _decode(path: str, draft: int | None) -> tuple[Array, float]:
    """Return a file's values in [0, 1], and the stored value that became 1."""
    with reading(path, "an image"), Image.open(path) as file:
        _refuse_size(path, file.width, file.height)
        if draft:
            file.draft(None, (draft, draft))
        image = ImageOps.exif_transpose(file)
        if image.mode[0] in "IF":
            values = np.asarray(image, np.float32)[..., None]
            white = _white(float(values.max()))
            return values / white, white
        if image.has_transparency_data:
            return _over_grey(np.asarray(image.convert("RGBA"), np.float32) / 255), 255
        return np.atleast_3d(np.asarray(image if image.mode == "L" else image.convert("RGB"), np.float32)) / 255, 255


def _refuse_size(name: object, width: int, height: int) -> None:
    limits.refuse_above(limits.IMAGE_PIXELS, width * height, name, "pixels", "Scale it down.")
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_ASPECT * min(width, height):
        raise InputError(
            f"{name} is {width} × {height} pixels. "
            f"Give one of at least {MIN_SIDE} a side, and at most {MAX_ASPECT} times as long as wide."
        )


def to_grey(colour: Array) -> Array:
    return colour[..., 0] if colour.shape[2] == 1 else colour @ _LUMA


def read_grey(picture: Picture) -> Array:
    return to_grey(read_colour(picture))


def resize(grey: Array, height: int, width: int) -> Array:
    """Resample bicubically, with antialiasing."""
    return np.array(Image.fromarray(np.asarray(grey, np.float32)).resize((width, height), Image.Resampling.BICUBIC))


def with_short_side(grey: Array, side: float) -> Array:
    return resize(grey, *(round(length * side / min(grey.shape)) for length in grey.shape))


def thumbnail(path: PathLike) -> Array:
    """Return a unit-length fingerprint that survives resizing and re-encoding."""
    small = resize(to_grey(read_colour(path, draft=128)), 32, 32).ravel()
    small -= small.mean()
    return small / max(np.linalg.norm(small), 1e-6)

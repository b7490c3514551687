"""Gabor energy: the contrast at each place, orientation and spatial frequency."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import fft

from voxlens.models.features import Extractor, Features
from voxlens.models.image_model import Dictionary, ImageModel
from voxlens.models.images import Picture, read_grey, resize
from voxlens.options import planning
from voxlens.types import Array

_CELL = 16  # Pixels per side of a pooling cell.
_MARGIN = 32


class GaborModel(ImageModel):
    kind: Literal["gabor"] = "gabor"
    grid: int = Field(default=8, ge=2, le=32)
    """Pooling cells a side, of 16 pixels each."""
    scales: int = Field(default=4, ge=1, le=5)
    """Octaves, from a wavelength of 4 pixels."""
    orientations: int = Field(default=8, ge=2, le=16)
    """Gabor orientations."""

    def extractor(self, dictionary: Dictionary | None = None) -> Extractor:
        cells, side = self.grid, self.grid * _CELL
        bank = filter_bank(side + 2 * _MARGIN, self.scales, self.orientations)

        def extract(picture: Picture) -> Features:
            grey = resize(read_grey(picture), side, side)
            spectrum = fft.fft2(np.pad(grey - grey.mean(), _MARGIN, mode="reflect"))
            energy = np.abs(fft.ifft2(spectrum * bank))[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
            return Features(energy.reshape(-1, cells, _CELL, cells, _CELL).mean(axis=(2, 4)))

        return extract

    @planning
    def describe(self) -> str:
        filters = f"{self.scales} scales and {self.orientations} orientations"
        return f"Gabor energy at {filters} on a {self.grid} × {self.grid} grid"


def filter_bank(side: int, scales: int, orientations: int) -> Array:
    """Return complex Gabor filters in the frequency domain, an octave apart from a wavelength of four pixels."""
    rows, columns = np.meshgrid(fft.fftfreq(side), fft.fftfreq(side), indexing="ij")
    bank = []
    for frequency in 0.25 / 2.0 ** np.arange(scales):
        for angle in np.pi * np.arange(orientations) / orientations:
            squared = (columns - frequency * np.cos(angle)) ** 2 + (rows - frequency * np.sin(angle)) ** 2
            bank.append(np.exp(-squared / (2 * (0.283 * frequency) ** 2)))  # One octave wide at half height.
    return np.array(bank, np.float32)

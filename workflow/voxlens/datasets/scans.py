"""New scans without a trials table, for a saved decoder."""

from pathlib import Path

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.datasets.mitchell import MitchellReader
from voxlens.files.afni import coefficients
from voxlens.files.arrays import read_array
from voxlens.spaces.grid import Grid
from voxlens.spaces.hemispheres import is_surface_file
from voxlens.spaces.loading import space_of_array
from voxlens.spaces.nifti import is_simulated, open_image
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.volume import Volume


def read_scans(path: Path) -> Dataset:
    if path.suffix.lower() == ".mat":
        return MitchellReader(subjects=("new",), path=str(path)).read()
    if path.suffix.lower() in (".npy", ".npz", ".h5", ".hdf5", ".tsv", ".csv", ".txt"):
        patterns = np.atleast_2d(np.asarray(read_array(path, labels=("run", "stimulus", "trial")), np.float32))
        return Dataset(patterns, pd.DataFrame(index=range(len(patterns))), space_of_array(patterns))
    if is_surface_file(path):
        surface = Surface.of(maps := open_responses(path))
        return Dataset(surface.values_of(maps), pd.DataFrame(index=range(maps.count)), surface, maps.simulated)
    image = open_image(path)
    space = Volume.on(Grid.of(image))
    responses = space.read_values(path, coefficients(image) or None)
    return Dataset(responses, pd.DataFrame(index=range(len(responses))), space, is_simulated(image))

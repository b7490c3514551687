"""What masks and atlases mean by outside, and which name a vertex has."""

import struct
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from samples import save_image
from surfaces import write_gifti
from voxlens.errors import InputError
from voxlens.spaces.annot import read_annot
from voxlens.spaces.label_images import as_mask
from voxlens.spaces.loading import as_space
from voxlens.spaces.places import Places
from voxlens.spaces.surface import Surface
from voxlens.spaces.surface_files import open_surface
from voxlens.spaces.unplaced import Unplaced

CODES = np.repeat([-1, 0, 1, 2, -1, 0], 10)  # As the Natural Scenes Dataset marks what is no cortex.


def in_a_volume(values):
    return as_space(np.ones((6, 5, 2))), save_image("labels.nii", np.float32(values.reshape(6, 5, 2)), np.eye(4))


def on_the_surface(values):
    return Surface.of(open_surface(path := write_gifti("{hemi}.func.gii", values))), path


def in_an_array(values):
    np.save("labels.npy", values)
    return Unplaced.of(60), "labels.npy"


def found(space, **options):
    return {name: own.tolist() for name, own in Places(**options).read(space).regions.items()}


@pytest.mark.parametrize("write", [in_a_volume, on_the_surface, in_an_array])
def test_negative_codes_are_outside_in_every_space(here, write):
    space, path = write(CODES)
    Path("names.txt").write_text("-1 not cortex\n0 Unknown\n1 V1\n2 V2\n")
    regions = found(space, regions={"both": path}, atlas=path, atlas_labels="names.txt")
    assert regions == {"both": list(range(20, 40)), "V1": list(range(20, 30)), "V2": list(range(30, 40))}
    assert found(space, regions={"unfound": write(CODES.clip(max=0))[1]}) == {"unfound": []}
    Path("names.txt").write_text("-2 left V2\n-1 left V1\n1 right V1\n2 right V2\n")
    with pytest.raises(InputError, match="negative numbers, which mean outside"):
        found(space, atlas=path, atlas_labels="names.txt")


def test_negative_codes_stay_outside_after_interpolation_and_in_python():
    radius = np.linalg.norm(np.indices((30, 30, 30)) - 15, axis=0)
    codes = np.select([radius < 6, radius < 10], [1.0, 0], -1)
    assert as_mask(ndimage.shift(codes, 0.3, order=1, mode="nearest")).sum() == pytest.approx(
        (codes > 0).sum(), rel=0.1
    )
    assert as_space(codes).size == (codes > 0).sum()


@pytest.mark.parametrize("name", ["ctx-lh-unknown", "ctx-rh-corpuscallosum", "corpuscallosum", "L_Medial_wall"])
def test_freesurfers_fillers_are_no_regions(here, name):
    space, path = in_a_volume(np.repeat([0, 1, 2, 3], 15))
    Path("names.txt").write_text(f"1 {name}\n2 Corpus_Callosum\n3 BG\n")
    assert list(found(space, atlas=path, atlas_labels="names.txt")) == ["Corpus_Callosum", "BG"]
    labels = write_gifti("{hemi}.label.gii", np.repeat([1, 2, 1, 2], 15), names={1: name, 2: "cuneus"})
    assert list(found(on_the_surface(CODES)[0], atlas=labels)) == ["cuneus"]


def write_annot(colours, entries):
    """Take each vertex's colour as its red alone, and the table's (index, name, red) entries."""

    def text(words):
        return struct.pack(f">i{len(words) + 1}s", len(words) + 1, words.encode())

    vertices = np.column_stack([np.arange(len(colours)), colours])[::-1].astype(">i4").tobytes()
    table = [struct.pack(">i", index) + text(name) + struct.pack(">4i", red, 0, 0, 0) for index, name, red in entries]
    head = struct.pack(">3i", 1, -2, max(entries)[0] + 1) + text("lut.txt") + struct.pack(">i", len(entries))
    Path("lh.annot").write_bytes(struct.pack(">i", len(colours)) + vertices + head + b"".join(table))
    return "lh.annot"


def test_an_annots_vertices_take_the_names_of_its_own_table_and_no_other(here):
    entries = [(0, "unknown", 5), (1, "V1", 10), (5, "FFA", 20), (3, "V3", 30), (4, "V4", 40)]
    path = write_annot(np.repeat([5, 10, 20, 30, 35, 40], 5), entries)  # The table lacks the colour 35.
    regions = found(on_the_surface(CODES)[0], atlas=path)
    assert {name: (own[0], len(own)) for name, own in regions.items()} == {
        "V1": (5, 5),
        "FFA": (10, 5),
        "V3": (15, 5),
        "V4": (25, 5),
    }
    with pytest.raises(InputError, match="gives V1 and V2 one colour"):
        read_annot(write_annot([10, 10], [(1, "V1", 10), (2, "V2", 10)]))


def test_a_plain_annot_reads_as_in_nibabel(here, rng):
    numbers, colours = rng.integers(5, size=50), np.column_stack([rng.integers(1, 255, (5, 3)), np.zeros(5, int)])
    nib.freesurfer.write_annot("lh.annot", numbers, colours, list("abcde"))
    assert_array_equal(read_annot("lh.annot")[0], numbers)
    assert read_annot("lh.annot")[1] == dict(enumerate("abcde"))

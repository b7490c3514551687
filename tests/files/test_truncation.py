"""A header that claims too much is refused at once, and a good file is never called damaged."""

import errno
import gzip
import tempfile
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import h5py
import nibabel as nib
import numpy as np
import pytest

from samples import save_image
from surfaces import write_cifti, write_gifti
from voxlens.errors import InputError, reading
from voxlens.files import large
from voxlens.files.arrays import read_array
from voxlens.spaces.grid import Grid
from voxlens.spaces.nifti import open_image
from voxlens.spaces.surface_files import open_surface
from voxlens.spaces.volume import Volume

VALUES = np.random.default_rng(0).normal(size=(8, 8, 8, 20)).astype(np.float32)


def claiming():
    header = nib.Nifti1Header()
    header.set_data_shape((300, 300, 300, 300))
    return header.binaryblock + bytes(1000)


def cut(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-1000])


def hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("betas", (50_000, 100_000), "f4", chunks=True)


def npz(path):
    np.lib.format.write_array_header_1_0(
        header := BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": (10**7, 10**7)}
    )
    with ZipFile(path, "w") as archive:
        archive.writestr("betas.npy", header.getvalue())


def gifti(path):
    write_gifti(path.replace("L", "{hemi}"), np.ones((1, 20)))
    Path(path).write_text(Path(path).read_text().replace('Dim0="10"', 'Dim0="40000000"'))


def mgh(path):
    nib.save(nib.MGHImage(VALUES.reshape(-1, 1, 1, 20), np.eye(4)), path)
    cut(path)


OVERCLAIMING = {
    "claims.nii": (lambda path: Path(path).write_bytes(claiming()), open_image),
    "claims.nii.gz": (lambda path: Path(path).write_bytes(gzip.compress(claiming())), open_image),
    "cut.nii.gz": (lambda path: cut(save_image(path, VALUES)), open_image),
    "claims.h5": (hdf5, read_array),
    "claims.npz": (npz, read_array),
    "L.func.gii": (gifti, open_surface),
    "lh.mgh": (mgh, open_surface),
    "lh.annot": (lambda path: Path(path).write_bytes(np.array([10**9, 0], ">i4").tobytes()), open_surface),
    "cut.dscalar.nii": (lambda path: cut(write_cifti(path, np.ones((4, 634)))), open_surface),
}


@pytest.mark.parametrize("path", OVERCLAIMING)
def test_a_header_that_claims_more_than_its_file_holds_is_refused_when_it_is_opened(here, path):
    write, open_file = OVERCLAIMING[path]
    write(path)
    with pytest.raises(InputError, match=f"{path} holds less than its header claims"):
        open_file(path)


def test_an_image_that_was_packed_in_parts_or_is_all_zeros_is_whole(here):
    content = Path(save_image("plain.nii", VALUES)).read_bytes()
    Path("parts.nii.gz").write_bytes(gzip.compress(content[:5000]) + gzip.compress(content[5000:]))
    zeros = Path(save_image("zeros.nii", np.zeros((200, 200, 200), np.uint8))).read_bytes()
    Path("zeros.nii.gz").write_bytes(gzip.compress(zeros, 9))
    assert (open_image("parts.nii.gz").shape, open_image("zeros.nii.gz").shape) == (VALUES.shape, (200,) * 3)


def test_a_full_temporary_folder_is_named_and_not_the_image(here, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(large, "HELD_BYTES", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    space = Volume.on(Grid.of(open_image(save_image("betas.nii", VALUES))))
    with pytest.raises(InputError, match=r"^The temporary folder .* Set TMPDIR"):
        space.read_values("betas.nii")


def test_a_file_that_may_not_be_read_is_not_called_damaged(here):
    Path("betas.nii").touch()
    with pytest.raises(InputError, match=r"read: Permission denied\.$"), reading("betas.nii", "an image"):
        raise PermissionError(errno.EACCES, "Permission denied")

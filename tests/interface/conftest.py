import nibabel as nib
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def haxby(real):
    stem = real / "haxby2001/betas/sub-01"
    return (
        nib.load(f"{stem}_betas.nii.gz"),
        nib.load(f"{stem}_mask.nii.gz"),
        pd.read_csv(f"{stem}_trials.tsv", sep="\t"),
    )

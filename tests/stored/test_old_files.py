"""Decoders that version 0.1.0 saved, from the simulated subject of `write_subject`, with its own predictions."""

from pathlib import Path

import pandas as pd
import pytest

from samples import write_subject
from voxlens.datasets.scans import read_scans
from voxlens.decoding.saved import apply_decoder, space_of_decoder
from voxlens.files.storage import load_table

STORED = Path(__file__).parent / "format1"


@pytest.mark.parametrize("name", ["svm", "net"])
def test_a_decoder_of_format_1_gives_the_predictions_that_it_gave(tmp_path, name):
    write_subject(tmp_path, "01")
    saved = STORED / f"{name}.npz"
    now = apply_decoder(saved, read_scans(tmp_path / "sub-01_betas.nii.gz", space_of_decoder(saved)))
    pd.testing.assert_frame_equal(now, load_table(STORED / f"{name}.tsv"), check_dtype=False, atol=1e-4)

"""The examples in the docs run as they stand."""

import re
import runpy

import nibabel as nib
import numpy as np
import pytest

from samples import run_jobs, write_study
from voxlens import ROOT
from voxlens.datasets.kinds import FORMATS
from voxlens.decoding.kinds import DECODERS
from voxlens.files.storage import load_table


def examples(page):
    return "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))


@pytest.mark.filterwarnings("ignore")
def test_the_notebook_examples_run(tmp_path):
    (script := tmp_path / "notebook.py").write_text(examples("library.md"))
    names = runpy.run_path(str(script))
    assert names["result"]["p"] < 0.05
    assert names["tests"]["true_unique"].pfwe.min() < 0.05
    assert names["decoding"].scores["p"][0] < 0.05
    assert (names["group"].group["n"] == 6).all()
    assert names["group"].maps["auto_runs_accuracy_pfwe"].get_fdata().min() < 0.05
    assert names["comparison"].partition.set_index("model")["unique_p"]["shape"] < 0.05
    assert names["encoding"].scores.set_index("model")["unique_p"]["shape"] < 0.05


def test_the_decoder_and_the_reader_for_contributors_run_to_the_report(here, monkeypatch):
    (here / "contributed.py").write_text(examples("contributing.md"))
    monkeypatch.syspath_prepend(here)
    monkeypatch.setitem(DECODERS.homes, "nearest", "contributed:NearestMean")
    monkeypatch.setitem(FORMATS.homes, "stack", "contributed:StackReader")
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}, "decoders": {"new": {"kind": "nearest"}}}
    np.save("stack.npy", np.moveaxis(nib.load("the data/sub-01_betas.nii.gz").get_fdata(), 3, 0))
    files = {"path": "stack.npy", "trials": config["datasets"]["main"]["trials"]}
    config["datasets"]["main"] = {"format": "stack", "subjects": ["01"], "simulated": True, **files}
    config["decoding"]["category"] |= {"decoders": ["new"], "save": True}
    run_jobs(config)
    assert load_table("results/decoding/category/scores.tsv").loc[0, ["top1", "p"]].tolist() == [1, 0.05]
    assert "“new” was the nearest class mean on standardised voxels" in (here / "results/report.html").read_text()

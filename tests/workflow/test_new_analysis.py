"""The analysis that the docs add as one folder and one entry gets all that the others have."""

import os
import re
import shutil
import subprocess
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from samples import SHAPE, page_text, save_image, snakemake
from voxlens import ROOT
from voxlens.files.storage import load_table
from workflow.test_regions import FRONT, REGIONS, write_group

CALL = """
import pandas as pd, voxlens
people = [f"0{number}" for number in range(1, 8)]
trials = {who: pd.read_table(f"sub-{who}_trials.tsv", dtype=str, keep_default_na=False) for who in people}
images = {who: f"sub-{who}_betas.nii.gz" for who in people}
regions = {"front": "front-{subject}.nii", "back": "back.nii"}
found = voxlens.measure("reliability", images, trials, regions=regions, searchlight=True, draws=200, name="r")
loaded = voxlens.load("results").reliability["r"]
pd.testing.assert_frame_equal(*(result.group.drop(columns="simulated") for result in (found, loaded)))
assert (found.maps["effect_pfwe"].get_fdata() == loaded.maps["effect_pfwe"].get_fdata()).all()
print(found.finding, found.plot().get_xlabel())
"""


def test_a_toy_analysis_gets_regions_group_maps_clusters_contrasts_a_section_and_a_call(here, tmp_path, rng):
    code = tmp_path / "code"
    for name in ("workflow", "envs", "profiles"):
        shutil.copytree(ROOT / name, code / name)
    shutil.copy(ROOT / "Snakefile", code)
    (example,) = re.findall(r"```python\n(# reliability/.*?)```", (ROOT / "docs/contributing.md").read_text(), re.S)
    (folder := code / "workflow/voxlens/reliability").mkdir()
    (folder / "__init__.py").write_text(example)
    table = code / "workflow/voxlens/study/kinds.py"
    table.write_text(
        table.read_text().replace("ANALYSES = (", 'ANALYSES = ("voxlens.reliability:ReliabilityAnalysis",')
    )

    config, patterns = {"datasets": write_group(7)["datasets"]}, rng.normal(size=(*SHAPE, 12)) * FRONT[..., None]
    for subject in range(1, 8):  # Only in the front does each stimulus have a pattern of its own.
        shown = np.concatenate([rng.permutation(12) for _ in range(2)])
        save_image(f"sub-0{subject}_betas.nii.gz", np.float32(patterns[..., shown] + rng.normal(size=(*SHAPE, 24))))
        pd.DataFrame({"run": np.arange(24) // 12, "stimulus": shown}).to_csv(
            f"sub-0{subject}_trials.tsv", sep="\t", index=False
        )
    config["reliability"] = {"r": {"dataset": "d", "regions": REGIONS, "searchlight": True, "draws": 200}}
    config["contrasts"] = {"where": {"analysis": "r", "regions": ["front", "back"]}}
    snakemake(here, config, snakefile=code / "Snakefile")

    group = load_table("results/reliability/r/group.tsv").set_index("region")
    assert group["n"].to_dict() == {"back": 7, "front": 6}
    assert group.loc["front", "p_people"] == pytest.approx(2.0**-6, abs=0.01)
    assert group.loc["front", "pfwe"] < 0.05 < group.loc["back", "pfwe"]
    passed = nib.load("results/reliability/r/group/effect_pfwe.nii.gz").get_fdata() <= np.float32(0.05)
    assert passed[FRONT].mean() > 0.5
    assert not passed[4:].any()
    assert load_table("results/reliability/r/clusters.tsv").query("subject == 'group'")["voxels"].sum() == passed.sum()
    assert load_table("results/contrasts.tsv")["p"].item() == 2 / 64
    assert "Split-half r was above zero in front" in page_text()
    assert "the null permuted the stimuli" in page_text()

    environment = os.environ | {"PYTHONPATH": str(code / "workflow"), "MPLBACKEND": "agg"}
    done = subprocess.run([sys.executable, "-c", CALL], env=environment, capture_output=True, text=True)
    assert done.stdout.startswith("In 7 subjects, Split-half r was above zero in front"), done.stderr

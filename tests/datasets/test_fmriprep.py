"""Real folders of fMRIPrep 20.1 to 24.1, with simulated stand-ins for their images."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from samples import save_image
from surfaces import VERTICES, WALL, brain_models, write_cifti, write_gifti, write_mesh
from voxlens.datasets.bids import BIDSReader
from voxlens.datasets.bids_layout import entities
from voxlens.datasets.bids_timing import scan_times
from voxlens.errors import InputError, Problems
from voxlens.study.study import Study

ROOT = "derivatives/fmriprep"


def scans_of(bold):
    own = entities(bold)
    tables = [path for path in bold.parent.glob("*confounds*.tsv") if entities(path).get("run") == own.get("run")]
    return len(pd.read_csv(tables[0], sep="\t")) if tables else 300


def fill(real, version, rng):
    """Copy a version's folder here, with a stand-in for each file that the reader opens."""
    shutil.copytree(real / "fmriprep" / version, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    listed = pd.read_csv("files.tsv", sep="\t")
    for path in map(Path, listed["path"][listed["content"] != "real"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        name, both = path.name, str(path).replace("hemi-L", "hemi-{hemi}")
        if name.endswith("_bold.nii.gz"):
            save_image(path, np.float32(rng.normal(100, 1, (3, 3, 3, scans_of(path)))))
        elif name.endswith("desc-brain_mask.nii.gz"):
            save_image(path, np.ones((3, 3, 3), np.uint8))
        elif "confounds" in name:
            motion = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
            pd.DataFrame(rng.normal(0, 1e-3, (300, 6)), columns=motion).to_csv(path, sep="\t", index=False)
        elif "hemi-L" in name and name.endswith("_bold.func.gii"):
            vertices = 10_242 if "fsaverage5" in name else VERTICES
            write_gifti(both, rng.normal(100, 1, (scans_of(path), 2 * vertices)))
        elif name.endswith("hemi-L_midthickness.surf.gii"):
            write_mesh(both)
        elif name.endswith("hemi-L_thickness.shape.gii"):
            write_gifti(both, 2.5 * np.tile(~WALL, 2))
        elif not path.exists():
            path.touch()
    for sidecar in Path(ROOT).rglob("*_bold.dtseries.json"):
        values = rng.normal(100, 1, (scans_of(sidecar), len(brain_models())))
        write_cifti(str(sidecar.with_suffix(".nii")), values)


def read(**options):
    dataset = {"format": "bids", "root": ROOT, "raw": ".", "subjects": "all"} | options
    study = Study({"datasets": {"d": dataset}, "decoding": {"a": {"dataset": "d"}}})
    study.data["d"].check(problems := Problems())
    problems.raise_all()
    source = study.config.datasets["d"]
    return source.for_subject(source.subjects[0]).read()


def add_events():
    for bold in Path(ROOT).rglob("*_desc-preproc_bold.nii.gz"):
        events = pd.DataFrame({"onset": np.arange(8) * 12 + 15, "duration": 4, "trial_type": list("abcdabcd")})
        events.to_csv(bold.with_name(re.sub(r"(_space-|_desc-).*", "_events.tsv", bold.name)), sep="\t", index=False)


BALLOONS = {"task": "balloonanalogrisktask"}
MOTOR, CORTEX = {"task": "motor", "condition": "stim_file"}, 2 * np.count_nonzero(~WALL)


@pytest.mark.parametrize(
    ("version", "options", "runs", "features"),
    [
        ("20.1.1", {"task": "flocBLOCKED", "space": "T1w", "confounds": ["simple", "compcor"]}, 1, 27),
        ("20.2.0", BALLOONS, 2, 27),  # The task went on for 5 s after the first run's last scan.
        ("20.2.0", BALLOONS | {"space": "fsaverage5", "betas": "lss"}, 2, 19_307),
        ("20.2.0", BALLOONS | {"space": "fsnative"}, 2, 2 * VERTICES),  # Real files have zeros in the wall.
        ("21.0.2", {"task": "trust", "space": "fsLR", "confounds": ["simple"]}, 2, len(brain_models())),
        ("23.1.2", {"task": "prf", "space": "none"}, 1, 27),
        ("23.1.2", {"task": "prf", "space": "fsnative"}, 1, CORTEX),  # The anatomy has a session of its own.
        ("23.2.0", MOTOR | {"confounds": ["simple", "compcor"]}, 2, 27),
        ("23.2.0", MOTOR | {"space": "fsnative"}, 2, CORTEX),
        ("24.1.1", {"task": "restingstate", "space": "MNI152NLin6Asym", "confounds": ["auto", "high_pass"]}, 1, 27),
    ],
)
def test_every_version_is_read(real, here, rng, version, options, runs, features):
    fill(real, version, rng)
    if version in ("20.1.1", "23.1.2", "24.1.1"):  # These came with no events, or with an empty table.
        add_events()
    dataset = read(**options)
    assert (dataset.trials["run"].nunique(), dataset.space.size) == (runs, features)
    assert set(dataset.trials["task"]) == {options["task"]}
    assert len(dataset.motion) == runs


@pytest.mark.parametrize(
    ("version", "options", "cause"),
    [
        ("20.1.1", {"task": "flocBLOCKED", "space": "T1w"}, "has no events.tsv"),
        ("21.0.2", {"task": "trust"}, "Set `space` to a surface: fsLR"),
        ("23.1.2", {"task": "prf", "space": "T1w"}, "has no rows of data"),
        ("23.2.0", {"task": "motor"}, "as `condition`. Choose from: stim_file"),
        ("23.2.0", MOTOR | {"space": "fsaverage"}, "has data in the medial wall"),
        ("23.2.0-minimal", {"task": "NumberComparison"}, "--level full"),
        ("24.1.1", {"task": "restingstate"}, "Choose one with `space`"),
    ],
)
def test_what_a_folder_lacks_is_named(real, here, rng, version, options, cause):
    fill(real, version, rng)
    with pytest.raises(InputError, match=cause):
        read(**options)


def test_real_cosines_that_skip_scans_are_the_only_high_pass(real, here, rng):
    fill(real, "21.0.2", rng)
    options = {"root": ROOT, "raw": ".", "task": "trust", "space": "fsLR", "confounds": "high_pass"}
    reader = BIDSReader.of({"subjects": "105"} | options)
    table = pd.read_csv((run := reader._runs()[1]).confounds, sep="\t")
    model, _ = reader._model(run, scan_times(run, len(table), None, None))
    cosines, flags = (table.filter(like=name).shape[1] for name in ("cosine", "non_steady"))
    assert min(cosines, flags) > 0
    assert model.nuisance.shape[1] == 1 + cosines + flags

"""Choose the default confounds: what each choice costs in real data, and what it removes of planted nods.

All of it runs the BIDS reader on the runs of Haxby et al. (2001), with their real head motion. Made-up events, their
responses and the nods are simulated. `python motion.py [real] [nods] [check]` runs some of the three tables.
"""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import real_noise
from harness import processes, real_data, show
from voxlens.datasets.bids import BIDSReader
from voxlens.datasets.dataset import Dataset
from voxlens.datasets.design_matrix import event_responses
from voxlens.datasets.motion import HEAD_RADIUS, PARAMETERS, derivative
from voxlens.decoding.confounds import decode_confounds
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import make_split
from voxlens.decoding.target import Target
from voxlens.study.config import decoder_settings
from voxlens.types import Array, Facts

CHOICES = {
    "none": [],
    "six": PARAMETERS,
    "24": ["motion"],
    "26": ["motion", "spin_history"],
    "auto": ["auto"],
}
RUNS, STUDIES, NULL_STUDIES = 6, 8, 100
TIMES = real_noise.REPETITION * np.arange(121)
PITCH = np.array([0, 0, 0.5, 0.5 / HEAD_RADIUS, 0, 0])  # A nod that displaces the head by 1 mm.
GAIN = 4  # The spread over voxels of the signal change, in percent for each mm.
TARGET = Target(target="stimulus", predict="classes")


@cache
def real_motion() -> list[Array]:
    files = sorted(real_data("haxby2001/bids/sub-01/func").glob("*timeseries.tsv"))
    return [pd.read_table(path)[PARAMETERS].to_numpy() for path in files]


def artefact(kind: str, pitch: Array) -> Array:
    """Return the time course of the signal change, given the head's position along the nod in mm."""
    step = np.nan_to_num(derivative(pitch))
    courses = {
        "position": pitch,
        "derivative": step,
        "square": (pitch - np.median(pitch)) ** 2,
        "spin history": lfilter([1], [1, -0.3], np.abs(step)),  # No choice of regressors holds this exactly.
    }
    return courses[kind]


def write_subject(folder: Path, seed: int, spacing: float, code: float, nod: float, kind: str) -> None:
    """Two classes of brief events in real runs. `code` is their patterns' size in percent, and `nod` is in mm."""
    rng, bold = np.random.default_rng(seed), real_noise.haxby()[1][..., ::3]
    patterns, gains = code * rng.normal(size=(2, bold.shape[2])), rng.normal(size=bold.shape[2])
    (func := folder / "sub-01/func").mkdir(parents=True)
    (folder / "task-made_bold.json").write_text(f'{{"RepetitionTime": {real_noise.REPETITION}}}')
    for run, source in enumerate(rng.permutation(len(bold))[:RUNS], start=1):
        onsets = np.arange(10, 280, spacing)
        onsets, labels = onsets + rng.uniform(-1, 1, len(onsets)), rng.permutation(len(onsets)) % 2
        responses, nods = event_responses(TIMES, onsets, np.ones(len(onsets)), "glover"), np.zeros(len(TIMES))
        nods[np.searchsorted(TIMES, onsets[labels == 0] + 2)] = nod * rng.uniform(0.5, 1.5, np.sum(labels == 0))
        if kind == "square":  # Of nods one way only, the square would be much like the position.
            nods *= rng.choice([-1, 1], len(nods))
        motion = real_motion()[source] + np.outer(nods, PITCH)
        change = bold[source] + responses @ patterns[labels] / responses.max()
        if nod:
            change += np.outer(artefact(kind, motion[:, 2] + HEAD_RADIUS * motion[:, 3]), GAIN * gains)
        stem = f"{func}/sub-01_task-made_run-{run}"
        image = np.float32(1000 + 10 * change).T[:, None, None]
        nib.save(nib.Nifti1Image(image, np.eye(4)), f"{stem}_desc-preproc_bold.nii.gz")
        events = pd.DataFrame({"onset": onsets, "duration": 1, "trial_type": np.array(["a", "b"])[labels]})
        events.to_csv(f"{stem}_events.tsv", sep="\t", index=False)
        pd.DataFrame(motion, columns=PARAMETERS).to_csv(f"{stem}_desc-confounds_timeseries.tsv", sep="\t", index=False)


def read(root: Path, task: str, confounds: list[str], betas: str = "condition") -> Dataset:
    options = {"root": str(root), "task": task, "subjects": ["01"], "confounds": confounds, "betas": betas}
    return BIDSReader.of(options).read()


def accuracy(dataset: Dataset, decoder: str = "ridge") -> float:
    sample = Sample.of({"01": dataset}, TARGET)
    return cross_validate(sample, make_split("runs", sample.trials), decoder_settings(decoder)).score


def confounds_p(dataset: Dataset, seed: int = 0) -> float:
    return decode_confounds({"01": dataset}, TARGET, seed)["p"].iloc[0]


def study(seed: int, betas: str, spacing: float, code: float, nod: float, kind: str, choices: list[str]) -> Facts:
    with TemporaryDirectory() as folder:
        write_subject(Path(folder), seed, spacing, code, nod, kind)
        datasets = {name: read(Path(folder), "made", CHOICES[name], betas) for name in choices}
    scores = {name: accuracy(dataset) for name, dataset in datasets.items()}
    auto = datasets["auto"]
    return scores | {"auto took 26": auto.motion[0].has_expansion, "Warned": confounds_p(auto, seed) <= 0.05}


def mean_of(count: int, *design: object) -> Facts:
    with processes() as pool:
        studies = [pool.submit(study, seed, *design) for seed in range(count)]
        return pd.DataFrame([each.result() for each in studies]).mean().to_dict()


def real() -> None:
    datasets = {name: read(real_data("haxby2001/bids"), "objects", choice) for name, choice in CHOICES.items()}
    rows = [
        {"Data": f"Haxby's eight categories, {decoder}"}
        | {name: accuracy(each, decoder) for name, each in datasets.items()}
        for decoder in ("auto", "svm", "lda")
    ]
    for betas, spacing in (("trial", 10), ("trial", 4), ("lss", 4)):
        scores = mean_of(STUDIES, betas, spacing, 0.08, 0, "", list(CHOICES))
        rows.append({"Data": f"A planted code, {betas}, every {spacing} s"} | scores)
    show(f"Accuracy without nods. Haxby's confounds alone: p = {confounds_p(datasets['auto']):.2f}", rows)


def nods() -> None:
    cases = [(kind, 0.5, "trial") for kind in ("position", "derivative", "square", "spin history")]
    cases += [("spin history", 0.5, "condition"), ("spin history", 0.5, "lss")]
    cases += [("spin history", 0.1, "trial"), ("spin history", 0.03, "trial")]
    rows = [
        {"Signal follows": kind, "Nod, mm": nod, "betas": betas}
        | mean_of(STUDIES, betas, 10, 0, nod, kind, ["six", "24", "auto"])
        for kind, nod, betas in cases
    ]
    show(f"Accuracy with no code, and a nod after one class's trials; chance is .5, {STUDIES} studies", rows)


def check() -> None:
    rows = [{"betas": betas} | mean_of(NULL_STUDIES, betas, 10, 0, 0, "", ["auto"]) for betas in ("condition", "trial")]
    show(f"Real motion and made-up events, {NULL_STUDIES} studies", rows)


if __name__ == "__main__":
    for table in (real, nods, check):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            table()

"""An encoding analysis of a simulated subject of the Natural Scenes Dataset's size, on a share of its voxels."""

import argparse
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from cluster_requests import FINISHED
from harness import show
from voxlens import cli
from voxlens.encoding.steps.fit_encoding import FitEncoding
from voxlens.files.storage import load_table
from voxlens.parallel import blocks, usable_threads
from voxlens.study.study import Study

STIMULI, REPEATS, RUNS, FEATURES, WHOLE, FOLDS = 10_000, 3, 480, 4000, 100_000, 5


def write_study(voxels: int) -> dict:
    """A fixed test set of a fifth makes this one of the five folds."""
    rng, names = np.random.default_rng(0), [f"image{number}" for number in range(STIMULI)]
    Path("names.txt").write_text("\n".join(names))
    signal, shared = np.zeros((STIMULI, voxels), np.float32), rng.standard_normal((STIMULI, 100), np.float32)
    for model in "ab":
        features = rng.standard_normal((STIMULI, FEATURES), np.float32)
        features += shared @ rng.standard_normal((100, FEATURES), np.float32) / 10
        np.save(f"{model}.npy", features)
        signal += features @ rng.standard_normal((FEATURES, voxels), np.float32) / (4 * FEATURES**0.5)
    stimulus, run = (
        rng.permutation(STIMULI * REPEATS) % STIMULI,
        np.arange(STIMULI * REPEATS) * RUNS // (STIMULI * REPEATS),
    )
    betas, offsets = (
        np.lib.format.open_memmap("betas.npy", "w+", np.float32, (len(run), voxels)),
        rng.normal(size=(RUNS, voxels)),
    )
    for rows in blocks(len(run), 1000):
        betas[rows] = signal[stimulus[rows]] + offsets[run[rows]] + rng.standard_normal(betas[rows].shape, np.float32)
    trials = {"run": run, "onset": np.arange(len(run)), "stimulus": np.array(names)[stimulus], "fold": stimulus % FOLDS}
    pd.DataFrame(trials).to_csv("trials.csv", index=False)
    files = {"betas": "betas.npy", "trials": "trials.csv"}
    return {
        "datasets": {"scenes": {"format": "array", "subjects": ["1"], "simulated": True, **files}},
        "models": {name: {"kind": "features", "path": f"{name}.npy", "names": "names.txt"} for name in "ab"},
        "encoding": {"one": {"dataset": "scenes", "models": ["a", "b"], "test": {"fold": 0}}},
    }


def jobs(study: Study) -> list[dict]:
    rows = []
    for job in study.jobs:
        wall, processor, peak = map(float, FINISHED.findall(Path(study.layout.log(job.name)).read_text())[-1])
        row = {
            "Job": job.name,
            "s": wall,
            "Core-s": processor,
            "Estimated": job.cost.core_seconds,
            "Peak GB": peak / 1000,
        }
        rows.append(row | {"Asked GB": job.cost.megabytes_at(1, usable_threads(job.threads(4))) / 1000})
    return rows


def by_voxels(study: Study) -> None:
    """Time the decompositions once, and then the voxels' work as their number grows."""
    problem, start = FitEncoding.plan(study.analyses["encoding"]["one"], "sub-1").step.problem(), time.process_time()
    ridge = problem.ridge(problem.design.held[0], problem.lineup.candidates(problem.fitting), None)
    decomposing, rows = time.process_time() - start, []
    for voxels in (problem.dataset.space.size // share for share in (4, 2, 1)):
        start = time.process_time()
        for block in problem.blocks(0, voxels):
            ridge.predict(ridge.centring.responses(problem.trials(block))[0][ridge.centring.train])
        seconds = time.process_time() - start
        hours = FOLDS * (decomposing + WHOLE * seconds / voxels) / 3600
        rows.append(
            {"Voxels": voxels, "Core-s": seconds, "ms a voxel": 1000 * seconds / voxels, "Subject, core-h": hours}
        )
    show(f"One fold, after {decomposing:.0f} core-s of decompositions", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a scratch folder with 10 GB free")
    parser.add_argument("--voxels", type=int, default=4096)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with chdir(arguments.folder):
        config = write_study(arguments.voxels)
        Path(cli.DEFAULT_CONFIG).write_text(yaml.safe_dump(config))
        subprocess.run(cli.snakemake_command([]), stdout=sys.stderr, check=True)
        show("Simulated: one fold of five", jobs(Study(config)))
        print(load_table("results/encoding/one/scores.tsv").iloc[:, 2:9])
        by_voxels(Study(config))

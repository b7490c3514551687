"""Every job's real time and peak memory beside its estimate and its request, over a grid of simulated studies."""

import argparse
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import yaml

from harness import real_data, show
from voxlens import cli
from voxlens.costs import START_SECONDS, TIME_MARGIN
from voxlens.demo import bids
from voxlens.study.study import Study
from voxlens.types import Facts

FINISHED = re.compile(r"Finished in ([\d.]+) s, with ([\d.]+) s of processor time and a peak of (\d+) MB")
ANALYSES = ["decoding", "rsa", "encoding"]
ATLAS = {"atlas": "atlas.nii", "atlas_labels": "atlas.csv"}
# Each has its data's voxels, stimuli, runs and subjects, and its options. Voxels are 2 mm wide.
COMPARISONS: list[tuple[tuple[int, int, int, int], Facts]] = [
    ((30_000, 72, 1, 1), {}),
    ((20_000, 72, 8, 1), {"correction": "tfce"}),
    ((8_000, 72, 8, 1), {"radius": 8, "draws": 200}),
    ((8_000, 72, 8, 1), {"distance": "crossnobis", "draws": 200}),
    ((2_000, 72, 8, 1), {"distance": "crossnobis", "radius": 6, "draws": 200}),
    ((300, 72, 8, 1), {"distance": "crossnobis", "radius": 10, "draws": 200}),
    ((300, 24, 4, 1), {"distance": "crossnobis", "radius": 12, "draws": 200}),
    ((150_000, 12, 2, 1), {"distance": "euclidean", "radius": 12, "draws": 0}),
    ((1_000, 400, 2, 1), {"draws": 500}),
    ((8_000, 72, 8, 1), {"regression": "rank", "draws": 200, "correction": "cluster"}),
    ((8_000, 72, 8, 1), {"method": "dbrda", "draws": 0}),
    ((10_000, 48, 4, 4), {"draws": 500, **ATLAS, "similarity": ["pearson", "spearman"]}),
]
DECODINGS: list[tuple[tuple[int, int, int, int], Facts]] = [
    ((500, 12, 8, 1), {"decoders": ["svm", "lda", "auto"], "permutations": 100}),
    ((20_000, 60, 6, 1), {"decoders": ["svm", "lda", "logistic"], "permutations": 15}),
    ((20_000, 60, 6, 1), {"decoders": ["auto", "ridge", "correlation", "svm_all"], "permutations": 200}),
    ((700, 60, 6, 1), {"decoders": ["svm", "logistic", "svm_100"], "permutations": 20}),
    ((5_000, 300, 4, 1), {"decoders": ["svm", "auto"], "permutations": 2}),
    ((20_000, 1000, 4, 1), {"decoders": ["ridge", "correlation"], "permutations": 200}),
    ((10_000, 48, 4, 4), {"decoders": ["auto", "aligned"], "splits": ["subjects"], "permutations": 5}),
    ((10_000, 48, 4, 4), {"subjects": ["1"], **ATLAS, "decoders": ["auto", "lda"], "permutations": 20}),
    ((30_000, 12, 8, 1), {"searchlight": True, "permutations": 1000, "correction": "tfce"}),
    ((8_000, 72, 8, 1), {"searchlight": True, "radius": 6, "permutations": 20}),
    ((10_000, 48, 4, 4), {"searchlight": True, "permutations": 100}),
    ((300, 24, 4, 1), {"searchlight": True, "decoders": ["svm_all"], "permutations": 2}),
    ((20_000, 60, 2, 1), {"decoders": ["cnn2d", "cnn3d", "compact"]}),
]
ENCODINGS: list[tuple[tuple[int, int, int, int], Facts]] = [
    ((30_000, 72, 1, 1), {"models": ["wide", "features"], "correction": "tfce", "draws": 200}),
    ((20_000, 1000, 4, 1), {"models": ["wide", "features"], "save": True}),
    ((5_000, 300, 4, 1), {"models": ["wide", "features", "category"]}),
    ((10_000, 48, 4, 4), {"models": ["features", "category"], **ATLAS}),
]
DECODERS = {
    "svm_all": {"kind": "svm", "select": "none"},
    "svm_100": {"kind": "svm", "voxels": 100},
    "aligned": {"kind": "lda", "align": True},
    "cnn2d": {"kind": "cnn", "steps": 50},
    "cnn3d": {"kind": "cnn", "dimensions": 3, "steps": 3},
    "compact": {"kind": "cnn", "preset": "compact", "steps": 50},
}


def write_dataset(voxels: int, stimuli: int, runs: int, subjects: int) -> tuple[str, Facts]:
    name, rng, side = f"{voxels}x{stimuli}x{runs}", np.random.default_rng(0), int(np.ceil(np.cbrt(2 * voxels)))
    depth = np.linalg.norm(np.indices((side,) * 3) - side / 2, axis=0)
    mask, affine = np.argsort(np.argsort(depth, axis=None)).reshape(depth.shape) < voxels, np.diag([2.0, 2, 2, 1])
    nib.save(nib.Nifti1Image(mask.astype(np.uint8), affine), f"{name}.nii")
    if subjects > 1:
        nib.save(nib.Nifti1Image(np.int16(mask * (1 + np.indices(mask.shape)[0])), affine), "atlas.nii")
        slices = 1 + np.flatnonzero(mask.any(axis=(1, 2)))
        pd.DataFrame({"index": slices, "name": [f"slice{number}" for number in slices]}).to_csv(
            "atlas.csv", index=False
        )
    for subject in range(1, subjects + 1):
        order = np.concatenate([rng.permutation(stimuli) for _ in range(runs)])
        betas = np.zeros((*mask.shape, len(order)), np.float32, order="F")
        betas[mask] = (
            rng.standard_normal((voxels, len(order)), np.float32) + rng.normal(0, 0.1, (voxels, 6))[:, order % 6]
        )
        nib.save(nib.Nifti1Image(betas, affine), f"{name}_{subject}.nii")
        trials = {"run": np.arange(len(order)) // stimuli, "stimulus": order, "category": order % 6}
        pd.DataFrame(trials).to_csv(f"{name}_{subject}.csv", index=False)
    files = {"betas": f"{name}_{{subject}}.nii", "trials": f"{name}_{{subject}}.csv", "mask": f"{name}.nii"}
    return name, {"format": "nifti", "subjects": list(map(str, range(1, subjects + 1))), "space": "grid", **files}


def write_grid(sections: list[str]) -> None:
    written = {
        size: write_dataset(*size) for size in dict.fromkeys(size for size, _ in (*COMPARISONS, *DECODINGS, *ENCODINGS))
    }
    bids.write_study(Path("bids"))
    pd.DataFrame(np.random.default_rng(1).normal(size=(1000, 10))).to_csv("features.csv", index_label="stimulus")
    pd.DataFrame(np.random.default_rng(2).normal(size=(1000, 2000))).to_csv("wide.csv", index_label="stimulus")
    objects, learned = real_data("objects92"), {"dictionary_images": str(real_data("scenes/dictionary"))}
    seeing = {
        "hmax": {"kind": "hmax", **learned},
        "bow": {"kind": "bow", "words": 2000, **learned},
        "gabor": {"kind": "gabor"},
    }
    config = {
        "datasets": dict(written.values())
        | {
            "bold": {"format": "bids", "root": "bids", "task": "objects", "subjects": ["01"]},
            "rdms": {
                "format": "rdm",
                "subjects": "all",
                "regions": ["EVC", "IT"],
                "path": f"{objects}/brain15/sub-{{subject}}_{{region}}.tsv",
            },
        },
        "decoders": DECODERS,
        "decoding": {
            f"d{number}": {"dataset": written[size][0], "splits": ["runs"], **options}
            for number, (size, options) in enumerate(DECODINGS)
        },
        "models": {
            "category": {"kind": "category"},
            "features": {"kind": "features", "path": "features.csv"},
            "wide": {"kind": "features", "path": "wide.csv"},
            **seeing,
        },
        "encoding": {
            f"e{number}": {"dataset": written[size][0], **options} for number, (size, options) in enumerate(ENCODINGS)
        },
        "rsa": {
            f"r{number}": {"dataset": written[size][0], "models": ["category", "features"], **options}
            for number, (size, options) in enumerate(COMPARISONS)
        }
        | {"images": {"dataset": "rdms", "models": list(seeing), "images": f"{objects}/images"}},
    }
    config = {name: entries for name, entries in config.items() if name in sections or name not in ANALYSES}
    Path(cli.DEFAULT_CONFIG).write_text(yaml.safe_dump(config))


def measured() -> pd.DataFrame:
    """Snakemake's log says how many threads each job had."""
    study, rows = Study(yaml.safe_load(Path(cli.DEFAULT_CONFIG).read_bytes())), []
    started = "".join(path.read_text() for path in sorted(Path(".snakemake/log").iterdir())).split("rule ")
    threads = {log[1]: 1 + ("threads: 2" in entry) for entry in started if (log := re.search(r"log: (\S+)", entry))}
    for job in study.jobs:
        if (log := study.layout.log(job.name)) in threads:
            wall, processor, peak = map(float, FINISHED.findall(Path(log).read_text())[-1])
            cost, count = job.cost, threads[log]
            row = {"job": job.name, "processor": processor, "estimated": cost.core_seconds, "peak": peak}
            # Without its floor, the request for a job of seconds shows what that for one of hours would be.
            row["time"] = (START_SECONDS + wall) / (TIME_MARGIN * cost.wall_seconds(count))
            rows.append(row | {"memory": peak / cost.megabytes_at(1, count), "asked": cost.megabytes_at(1, count)})
    return pd.DataFrame(rows)


def summary(jobs: pd.DataFrame) -> list[Facts]:
    def span(shares: pd.Series) -> str:
        return f"{shares.min():.2f} to {shares.max():.2f}" if len(shares) else ""

    return [
        {
            "Rule": rule,
            "Jobs": len(some),
            "Longest, s": some["processor"].max(),
            "Time used": span(some["time"]),
            "Largest, GB": some["peak"].max() / 1000,
            "Memory used": span(some["memory"]),
        }
        for rule, some in jobs.groupby(jobs["job"].str.partition("/")[0])
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a scratch folder with 3 GB free")
    parser.add_argument("--again", action="store_true", help="compare with the logs that are there")
    parser.add_argument("--only", nargs="+", choices=ANALYSES, default=ANALYSES, help="some kinds of analysis")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with chdir(arguments.folder):
        if not arguments.again:
            write_grid(arguments.only)
            subprocess.run(cli.snakemake_command([]), stdout=sys.stderr, check=True)
        jobs = measured()
        jobs.round(2).to_csv("jobs.tsv", sep="\t", index=False)
        show("Simulated: the share of its request that each job used", summary(jobs))
        print(
            f"\n{len(jobs)} jobs took {jobs['processor'].sum():.0f} core-seconds, and were estimated at "
            f"{jobs['estimated'].sum():.0f}."
        )

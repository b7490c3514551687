"""Both papers through the workflow, on simulated files of their true size: each stage's time and peak memory."""

import argparse
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy import ndimage

from harness import real_data, show, timed
from voxlens import ROOT, SNAKEFILE
from voxlens.demo import nouns, photographs, scenes
from voxlens.files.storage import save_table
from voxlens.models.images import find_images
from voxlens.types import Facts

FINISHED = re.compile(r"Finished in ([\d.]+) s, with ([\d.]+) s of processor time and a peak of (\d+) MB")


def ready(name: str) -> Facts:
    return yaml.safe_load((ROOT / f"resources/studies/{name}.yaml").read_bytes())


def write_nouns(data: Path) -> None:
    for number, voxels in enumerate(np.linspace(21_764, 19_750, 9).astype(int), start=1):
        if not (path := data / f"data-science-P{number}.mat").exists():
            nouns.write_subject(path, f"P{number}", 0, number, (51, 61, 23), voxels)


def write_scenes(data: Path) -> None:
    stimuli, others = (find_images(real_data(f"scenes/{folder}")) for folder in ("stimuli", "dictionary"))
    features, brain = photographs.brain_features(stimuli, others, 1, 2), scenes.brain(3)
    mask = (
        np.argsort(np.argsort(-ndimage.distance_transform_edt(brain.mask), axis=None)).reshape(brain.mask.shape)
        < 60_000
    )
    for number in range(1, 5):
        betas, trials = scenes.simulate(features, replace(brain, mask=mask), 0, number, runs=9)
        for name, volume in (("betas", betas), ("mask", mask.astype(np.uint8))):
            scenes.write_image(data / f"sub-0{number}_{name}.nii.gz", volume, brain.grid)
        save_table(data / f"sub-0{number}_trials.tsv", trials)


def study(name: str) -> Facts:
    if name == "scenes":
        config = ready("ramakrishnan")
        for model in config["models"].values():
            model["dictionary_images"] = str(real_data("scenes/dictionary"))
        config["rsa"]["dictionaries"]["images"] = str(real_data("scenes/stimuli"))
        return config
    config = ready("nathawani") | {"max_steps": 1}
    if name == "nathawani":
        config["decoding"] = {
            key: analysis | {"repeats": 1, "permutations": 20} for key, analysis in config["decoding"].items()
        }
        return config
    decoders = {"svm": {"kind": "svm"}, "cnn2d": {"kind": "cnn"}, "cnn3d": {"kind": "cnn", "dimensions": 3}}
    analyses = {
        "all": {"dataset": "nouns", "decoders": ["svm", "cnn2d"], "splits": ["runs", "pooled"], "permutations": 10},
        "volume": {"dataset": "nouns", "decoders": ["cnn3d"], "splits": ["paper-pooled"], "repeats": 1},
    }
    return {
        "output": "results/nouns",
        "max_steps": 2,
        "datasets": config["datasets"],
        "decoders": decoders,
        "decoding": analyses,
    }


def stages(logs: Path) -> list[Facts]:
    rows = []
    for log in sorted(logs.glob("**/*.log")):
        parts = log.relative_to(logs).with_suffix("").parts
        detail = (
            parts[2:4] if parts[0].startswith("decode") else [part.split("-")[0] for part in parts[1:2] if "-" in part]
        )
        detail = [*detail, *(["average"] if parts[-1] == "average" else [])]
        rows.append((" ".join([parts[0], *detail]), *map(float, FINISHED.findall(log.read_text())[-1])))
    jobs = pd.DataFrame(rows, columns=["Stage", "wall", "processor", "peak"]).groupby("Stage")
    summary = jobs.agg(
        Jobs=("wall", "size"), wall=("wall", "mean"), processor=("processor", "mean"), peak=("peak", "max")
    )
    names = {"wall": "Seconds a job", "processor": "Core-seconds", "peak": "Peak MB"}
    return summary.round().astype(int).rename(columns=names).reset_index().to_dict("records")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a scratch folder with 5 GB free")
    parser.add_argument("studies", nargs="*", default=["scenes", "nouns", "nathawani"])
    parser.add_argument("--simulate", action="store_true", help="only write the files")
    arguments = parser.parse_args()
    for name in arguments.studies:
        if arguments.simulate:
            (write_scenes if name == "scenes" else write_nouns)(arguments.folder / "data")
            continue
        # In a process of its own, since a job would otherwise start with this one's peak memory.
        subprocess.run([sys.executable, __file__, arguments.folder, name, "--simulate"], check=True)
        (arguments.folder / f"{name}.yaml").write_text(yaml.safe_dump(config := study(name)))
        command = [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "--configfile", f"{name}.yaml", "--cores", "all"]
        seconds = timed(lambda: subprocess.run(command, cwd=arguments.folder, stdout=sys.stderr, check=True))[0]  # noqa: B023
        show(f"{name}, simulated: {seconds:.0f} s in all", stages(arguments.folder / config["output"] / "logs"))

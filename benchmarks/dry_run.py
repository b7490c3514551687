"""The time to check 100 subjects' files and plan 20 decoder settings for them."""

import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from harness import show, timed
from voxlens import SNAKEFILE
from voxlens.demo.nouns import write_subject

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subjects = [f"P{number}" for number in range(100)]
        for seed, subject in enumerate(subjects):
            write_subject(Path(folder, f"{subject}.mat"), subject, 0, seed)
        config = {
            "datasets": {"nouns": {"format": "mitchell", "subjects": subjects, "path": "{subject}.mat"}},
            "decoders": {
                "svm": {"kind": "svm", "c": [2.0**power for power in range(-5, 5)]},
                "cnn": {"kind": "cnn", "dropout": [tenths / 20 for tenths in range(10)]},
            },
            "decoding": {"category": {"dataset": "nouns", "decoders": ["svm", "cnn"]}},
        }
        Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "--configfile", "study.yaml", "--dry-run"]
        seconds, done = timed(lambda: subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True))
    total = next(line for line in (done.stdout + done.stderr).splitlines() if line.startswith("voxlens would"))
    show("A dry run with the runs and stimuli splits", [{"Jobs": total.split()[3], "Seconds": seconds}])

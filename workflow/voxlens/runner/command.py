"""The command that starts Snakemake on this workflow."""

import sys
from pathlib import Path

from voxlens import ROOT, SNAKEFILE

DEFAULT_CONFIG = "study.yaml"


def snakemake_command(arguments: list[str]) -> list[str]:
    """Add the Snakefile and, unless the arguments say otherwise, all cores and the study in this folder."""
    # `--profile slurm` names the shipped profile, unless the user has a folder of that name.
    shipped = "slurm" if Path("slurm").exists() else str(ROOT / "workflow/profiles/slurm")
    arguments = [part for whole in arguments for part in (whole.split("=") if whole == "--profile=slurm" else [whole])]
    arguments = [shipped if pair == ("--profile", "slurm") else pair[1] for pair in zip(["", *arguments], arguments)]

    def given(*options: str) -> bool:
        return any(argument.startswith(options) for argument in arguments)

    defaults = [] if given("--cores", "-c", "--jobs", "-j", "--profile") else ["--cores", "all"]
    if not given("--configfile") and Path(DEFAULT_CONFIG).exists():
        defaults += ["--configfile", DEFAULT_CONFIG]
    return [sys.executable, "-m", "snakemake", *defaults, "--snakefile", SNAKEFILE, *arguments]

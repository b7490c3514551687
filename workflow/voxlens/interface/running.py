"""`voxlens.run` and `voxlens.load`: the whole workflow, and its results, from Python."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml

from voxlens.errors import InputError, listing, refuse_missing
from voxlens.files.storage import load_table
from voxlens.results.folder import ResultsFolder
from voxlens.runner.command import snakemake_command
from voxlens.study.config import load_config
from voxlens.study.config_file import check_config_file
from voxlens.study.kinds import analysis_kinds
from voxlens.types import PathLike


class Results:
    """All that a study found.

    Attributes
    ----------
    decoding, rsa, encoding : dict from name to result
        The analyses under each section of the config.
    contrasts : DataFrame
        The table of the contrasts; empty without any.
    report : Path
        The report's page.
    """

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self.report = folder, folder.root / "report.html"
        self.analyses = {
            section: {name: kind.Result(folder, section, name) for name in folder.analyses(section)}
            for section, kind in analysis_kinds().items()
        }

    def __getattr__(self, section: str) -> dict[str, Any]:
        if section not in vars(self).get("analyses", {}):
            raise AttributeError(f"Results have no '{section}'. Their sections are {listing(analysis_kinds())}.")
        return self.analyses[section]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.analyses]

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        is_listed = Path("contrasts.tsv") in self.folder.paths
        return load_table(self.folder.root / "contrasts.tsv") if is_listed else pd.DataFrame()

    def __repr__(self) -> str:
        named = (f"{section} {', '.join(theirs)}" for section, theirs in self.analyses.items() if theirs)
        return f"<Results in {self.folder.root}: {'; '.join(named)}>"

    def _repr_html_(self) -> str | None:
        findings = self.folder.described.get("findings", ())
        return "".join(f"<h4>{escape(title)}</h4><p>{escape(text)}</p>" for title, text in findings) or None


def load(path: PathLike = "results") -> Results:
    """Open the results of a study that has run, or those that a result's `save` wrote.

    Parameters
    ----------
    path : path, default="results"
        The study's `output` folder. It may have been moved.

    Returns
    -------
    Results
        Its tables and maps are read when they are first used.
    """
    return Results(ResultsFolder.open(path))


def run(config: Mapping[str, Any] | PathLike, cores: int | None = None, arguments: Sequence[str] = ()) -> Results:
    """Run the workflow in the working directory, as `voxlens run` does. Only what is outdated is redone.

    Parameters
    ----------
    config : dict or path
        The study's [config](config.md), or its file.
    cores : int, optional
        By default all.
    arguments : list of str, optional
        Further ones for Snakemake, such as `["--profile", "slurm"]`.

    Returns
    -------
    Results
        As `load` gives them.
    """
    with TemporaryDirectory() as folder:
        if isinstance(config, Mapping):
            (path := Path(folder, "study.json")).write_text(json.dumps(config, default=_as_plain), encoding="utf-8")
        else:
            refuse_missing(path := Path(config))
            check_config_file(path)
        output = load_config(yaml.safe_load(path.read_bytes()) or {}).output
        flags = ["--configfile", str(path), *(["--cores", str(cores)] if cores else []), *arguments]
        _run_and_show(snakemake_command(flags))
    return load(output)


def _as_plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else os.fspath(value)


def _run_and_show(command: list[str]) -> None:
    """Pass each line on, since a notebook does not show what another process prints."""
    printed = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as workflow:
        assert workflow.stdout
        try:
            for line in workflow.stdout:
                print(line, end="", file=sys.stderr, flush=True)
                printed.append(line)
        except KeyboardInterrupt:
            workflow.send_signal(signal.SIGINT)
            workflow.communicate()
            raise
    if workflow.returncode:
        raise InputError(f"The workflow did not finish.\n{''.join(printed[-20:])}")

"""Run a script's main function as a Snakemake job: with the library in reach, a log, records, and plain errors."""

import faulthandler
import gc
import io
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from isolation import isolate

if hasattr(sys.modules["__main__"], "snakemake"):  # Tests import the scripts too.
    faulthandler.enable()  # A crash in compiled code then leaves its place in the log.
    isolate()
os.environ["OPENCV_FOR_THREADS_NUM"] = "1"  # Images run side by side instead.
gc.disable()  # Imports leave no garbage, and looking for it takes a quarter of a small job's time.

from voxlens.decoding.cards import device_for
from voxlens.errors import InputError
from voxlens.files.ledger import LOG_ONLY, LOG_TITLE, fingerprint, fingerprint_of, recording
from voxlens.study.tasks.task import Task, listable

Kind = TypeVar("Kind", bound=Task)


@dataclass(frozen=True)
class Means:
    """What a job has to work with, none of which changes its result."""

    threads: int
    scratch: Path  # It lies beside the log and is no output, or Snakemake would delete it before a retry.
    fingerprint: str


class _LogAndTerminal(io.TextIOBase):
    """Progress and errors go to both, unless voxlens has the terminal and reads them from the log."""

    def __init__(self, terminal: int) -> None:
        self.streams = (2,) if LOG_ONLY in os.environ else (terminal, 2)

    def write(self, text: str) -> int:
        for stream in self.streams:
            os.write(stream, text.replace("\r", "\n").encode())
        return len(text)


def run(kind: type[Kind], main: Callable[[Kind, Means], None]) -> None:
    job, started = sys.modules["__main__"].snakemake, time.monotonic()
    parts, log = job.params.task["parts"], Path(job.params.task["log"])  # Small subjects share a job.
    tasks = [kind.model_validate(part["fields"]) for part in parts]
    declared = {*map(Path, [*job.input, *job.output, *job.log])}
    if differing := declared ^ {
        log,
        *(Path(file) for task in tasks for file in [*listable(task.inputs()), *task.outputs()]),
    }:
        raise RuntimeError(f"Rule {job.rule} and its task disagree on these files: {sorted(map(str, differing))}")
    _redirect(log)
    gc.freeze()
    gc.enable()
    try:
        with device_for(dict(job.resources.items())):
            for task, part in zip(tasks, parts):
                job_fingerprint = fingerprint(part["recipe"], map(fingerprint_of, task.inputs()))
                with recording(job_fingerprint, scratch=log.parent):
                    main(task, Means(job.threads, log.with_suffix(".checkpoints"), job_fingerprint))
    except (InputError, OSError, MemoryError) as error:
        traceback.print_exc(file=sys.stdout)
        sys.exit(f"voxlens: {str(error) or 'Out of memory.'}")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    seconds, processor = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"Finished in {seconds:.1f} s, with {processor:.1f} s of processor time and a peak of {megabytes:.0f} MB.")
    gc.freeze()  # Nor is there any need to look while Python exits.


def _redirect(log: Path) -> None:
    terminal = os.dup(2)
    with log.open("w") as file:
        print(LOG_TITLE, file=file, flush=True)
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    logging.basicConfig(stream=sys.stdout)
    logging.captureWarnings(True)
    sys.stderr = _LogAndTerminal(terminal)

"""A job's own process: with a log, records of its files, and plain errors.

Starting Python and importing the numerical libraries take longer than a small job's work. So a server does that once,
and forks a process for each job that it is handed.
"""

import faulthandler
import gc
import io
import json
import logging
import os
import resource
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from threadpoolctl import threadpool_limits

from voxlens.cards import device_for
from voxlens.errors import InputError
from voxlens.files.ledger import LOG_ONLY, LOG_TITLE, fingerprint, fingerprint_of, recording
from voxlens.results.records import Record, Tagged
from voxlens.study.step import Context, Step
from voxlens.types import Facts

OBJECTS_BETWEEN_COLLECTIONS = 20_000  # At Python's 700, importing Keras or drawing a figure is mostly collecting.
_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS")


class Order(Record):
    """All that a process needs to know to run a job."""

    step: Tagged[Step]
    recipe: str
    log: str
    threads: int
    resources: Facts
    imports: list[str]  # Modules that the step will need, and that start no thread.


def thread_limits(threads: int) -> dict[str, str]:
    """Return the environment for a process of so many threads. OpenCV gets one, as images run side by side."""
    return dict.fromkeys(_POOLS, str(threads)) | {"OPENCV_FOR_THREADS_NUM": "1"}


def serve(imports: list[str]) -> NoReturn:
    """Run the orders that arrive as lines, and answer each with its exit status."""
    replies = os.dup(1)
    os.dup2(2, 1)
    _import(imports)
    for line in sys.stdin:
        with suppress(Exception):  # The job meets the same fault, and has a log for it.
            _import(Order.model_validate(json.loads(line)).imports)
        if (job := os.fork()) == 0:
            os.close(replies)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            run(line)
        os.write(replies, f"{os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])}\n".encode())
    os._exit(0)


def _import(modules: list[str]) -> None:
    for module in modules:
        import_module(module)


def run(text: str) -> NoReturn:
    """Every file is closed by the end, so the process leaves without Python's slow tidying."""
    status, started = 1, time.monotonic()
    try:
        _redirect(Path(json.loads(text)["log"]))
        _work(Order.model_validate(json.loads(text)))
        usage = resource.getrusage(resource.RUSAGE_SELF)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        seconds, processor = time.monotonic() - started, usage.ru_utime + usage.ru_stime
        print(
            f"Finished in {seconds:.1f} s, with {processor:.1f} s of processor time and a peak of {megabytes:.0f} MB."
        )
        status = 0
    except (InputError, OSError, MemoryError) as error:
        traceback.print_exc(file=sys.stdout)
        sys.stdout.flush()
        print(f"voxlens: {str(error) or 'Out of memory.'}", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)


def _work(order: Order) -> None:
    os.environ.update(thread_limits(order.threads))
    if order.threads > 1:  # A server's libraries were loaded with one.
        threadpool_limits(order.threads)
    if folder := order.resources.get("tmpdir"):
        os.environ["TMPDIR"], tempfile.tempdir = folder, None
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    step, log = order.step, Path(order.log)
    job_fingerprint = fingerprint(order.recipe, map(fingerprint_of, step.inputs()))
    with device_for(order.resources), recording(job_fingerprint, scratch=log.parent):
        step.run(Context(order.threads, log.with_suffix(".checkpoints"), job_fingerprint))


class _LogAndTerminal(io.TextIOBase):
    """Progress and errors go to both, unless voxlens has the terminal and reads them from the log."""

    def __init__(self, terminal: int) -> None:
        self.streams = (2,) if LOG_ONLY in os.environ else (terminal, 2)

    def write(self, text: str) -> int:
        for stream in self.streams:
            os.write(stream, text.replace("\r", "\n").encode())
        return len(text)


def _redirect(log: Path) -> None:
    terminal = os.dup(2)
    with log.open("w") as file:
        print(LOG_TITLE, file=file, flush=True)
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    faulthandler.enable(2)  # A crash in compiled code then leaves its place in the log.
    logging.basicConfig(stream=sys.stdout)
    logging.captureWarnings(True)
    sys.stderr = _LogAndTerminal(terminal)

"""What the benchmarks share: real data, timing and printing."""

import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from voxlens.parallel import usable_threads


def real_data(name: str) -> Path:
    if "VOXLENS_REAL_DATA" not in os.environ:
        sys.exit("Set VOXLENS_REAL_DATA to the folder of real data; docs/contributing.md lists what it holds.")
    return Path(os.environ["VOXLENS_REAL_DATA"], name).resolve()


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Return the shortest wall time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def processes() -> ProcessPoolExecutor:
    """One worker per core, each with one BLAS thread."""
    return ProcessPoolExecutor(usable_threads(), initializer=threadpool_limits, initargs=(1,))


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def show(title: str, rows: list[dict[str, Any]]) -> None:
    """Print a Markdown table."""
    table = pd.DataFrame(rows).map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else str(cell))
    lines = [list(table), ["---"] * table.shape[1], *table.fillna("").replace("nan", "").to_numpy().tolist()]
    print(f"\n{title}\n", *("| " + " | ".join(line) + " |" for line in lines), sep="\n", flush=True)

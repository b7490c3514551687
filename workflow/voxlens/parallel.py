"""Spread blocks of work over threads, and show progress on long jobs."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_threads(asked: int | None = None) -> int:
    """Cap a thread count at the processors that this process may use."""
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(asked or present, present)


def blas_threads(count: int) -> AbstractContextManager:
    return _pools(len(sys.modules)).limit(limits=count, user_api="blas")


@lru_cache(1)
def _pools(modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def blocks(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None, label: str | None = None
) -> Iterator[Result]:
    """Yield work(item) in order. Few results wait at a time, so memory does not grow with the items."""
    threads = usable_threads(threads)
    if len(items) == 1:  # It stays in this thread, since a limit on BLAS that another thread sets has no effect.
        with blas_threads(threads):
            result = work(items[0])
        yield result
        return
    workers = max(min(threads, len(items)), 1)
    waiting: deque[Future[Result]] = deque()
    with (
        # One BLAS thread per worker beats a shared pool on the small products that blocks make.
        blas_threads(1),
        ThreadPoolExecutor(workers) as pool,
        tqdm(total=len(items), desc=label, disable=label is None, delay=10, mininterval=10) as progress,
    ):
        for index, item in enumerate(items, start=1):
            waiting.append(pool.submit(work, item))
            while len(waiting) > (2 * workers if index < len(items) else 0):
                yield waiting.popleft().result()
                progress.update()

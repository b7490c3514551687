"""Hand jobs to servers of this environment, each of which runs one at a time."""

import atexit
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, PriorityQueue

from voxlens import PACKAGE
from voxlens.runner.process import thread_limits

START = str(PACKAGE / "runner/start.py")
_PYTHON = sys.executable


class Servers:
    """There are as many as jobs have run at once. Each ends when its input closes, and so with this process."""

    def __init__(self) -> None:
        # The oldest goes first, as it has imported the most.
        self._idle: PriorityQueue[tuple[float, subprocess.Popen[str]]] = PriorityQueue()
        atexit.register(self._stop)

    def warm_up(self, imports: Sequence[str] = ()) -> None:
        """Let one start now, while Snakemake builds its graph."""
        self._idle.put((time.monotonic(), _start(imports)))

    def run(self, order: str) -> int:
        """Take an `Order` as a line of JSON. Return the job's exit status, which is negative for a signal."""
        (started, server), reply = self._take(), ""
        assert server.stdin
        assert server.stdout
        with suppress(BrokenPipeError):
            print(order, file=server.stdin, flush=True)
            reply = server.stdout.readline()
        if not reply:
            return server.wait() or 1
        self._idle.put((started, server))
        return int(reply)

    def _take(self) -> "tuple[float, subprocess.Popen[str]]":
        with suppress(Empty):
            while True:
                started, server = self._idle.get_nowait()
                if server.poll() is None:
                    return started, server
        return time.monotonic(), _start()

    def _stop(self) -> None:
        """Do not let a server finish its imports for a run that has ended."""
        for _, server in self._idle.queue:
            server.kill()
            server.wait()


def _start(imports: Sequence[str] = ()) -> "subprocess.Popen[str]":
    """Only a process of one thread can safely fork."""
    environment = os.environ | thread_limits(1)
    return subprocess.Popen(
        [_PYTHON, "-P", START, "serve", *imports],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
    )

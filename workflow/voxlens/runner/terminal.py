"""Show a run as its plan, its progress, any failure and the findings. Snakemake's own detail stays in its log."""

import logging
import re
import shutil
import textwrap
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TextIO

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from voxlens.costs import duration
from voxlens.errors import counted, listing
from voxlens.files.storage import load_json
from voxlens.runner.failures import cause_in, exit_status, read_log, signal_behind, unexplained
from voxlens.study.layout import Layout

STEPS = 4  # Lines of progress, where there is no terminal to redraw.
QUIET_SECONDS = 600  # After so long without such a line, one says what is running.
MOST_FAILURES = 10
# Of Snakemake's own messages, those that explain a wait, and those that only repeat that a job failed.
_WORTH_SHOWING = re.compile(
    r"Creating conda|remote packages|Terminating processes|Will exit after|Waiting at most", re.I
)
_REPEATED = re.compile(r"CalledProcessError|At least one job did not complete|Exiting because a job execution failed")


class Terminal(logging.Handler):
    """Stands in for Snakemake's handler, which keeps all that is not a run, such as --summary or --unlock."""

    def __init__(
        self,
        own: logging.StreamHandler,
        layout: Layout,
        plan: Callable[[], tuple[int, list[str]]],
        is_dry: bool,
        ends_in_report: Callable[[], bool],
    ) -> None:
        """`plan` counts the jobs to run, and describes them."""
        super().__init__()
        self.own, self.stream, self.layout = own, own.stream, layout
        self.plan, self.is_dry, self.ends_in_report = plan, is_dry, ends_in_report
        self.is_running, self.is_complete, self.progress = False, False, _Progress(self.stream, self._say)
        self.is_planned, self.logs, self.failed, self.own_log = False, dict[int, str](), dict[str, str](), ""
        # Snakemake quotes a local job's exit status just before it reports the job, and from the same thread.
        self.is_interrupted, self.statuses = False, dict[int, int]()

    def emit(self, record: Any) -> None:
        event, message = getattr(record, "event", None), str(record.msg)
        self.is_interrupted |= message.startswith("Terminating processes on user request")
        if event == LogEvent.ERROR and (status := exit_status(message)):
            self.statuses[record.thread] = status
        if event == LogEvent.WORKFLOW_STARTED:
            self.is_running = True
        elif not self.is_running:
            self.own.handle(record)
        elif event == LogEvent.RUN_INFO:
            self._show_plan()
        elif event == LogEvent.JOB_INFO and record.log and not self.is_dry:
            self.logs[record.jobid] = record.log[0]
            self.progress.running[record.jobid] = self._job_name(record.log[0]), record.log[0]
        elif event == LogEvent.JOB_FINISHED:
            self._finished(record.job_id)
        elif event == LogEvent.PROGRESS:
            self.is_complete = record.done == record.total
        elif event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            # A group's jobs are each reported again, and Ctrl-C is no job's failure.
            if not getattr(record, "indent", False) and not self.is_interrupted:
                self._show_failures(record)
        elif message.startswith("Trying to restart"):
            self._say("  It is retried with twice the memory and time.")
        elif message.startswith("This was a dry-run"):
            self._say("The inputs passed their checks. Add -p to list each job and why it would run.")
        elif message.startswith("Nothing to be done"):
            self.is_complete = True
            self._say("Nothing to do: the results are up to date.")
        elif message.startswith("Complete log(s): "):
            self.own_log = message.partition(": ")[2]
        elif _WORTH_SHOWING.search(message) or (record.levelno >= logging.WARNING and not _REPEATED.search(message)):
            with tqdm.external_write_mode(self.stream):
                self.own.handle(record)

    def _say(self, text: str) -> None:
        """Names come from users' files, and must not steer the terminal."""
        tqdm.write("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text), self.stream)

    def _job_name(self, log: str) -> str:
        return log.removeprefix(self.layout.log("").removesuffix(".log")).removesuffix(".log")

    def _show_plan(self) -> None:
        if self.is_planned:
            return
        self.is_planned, (count, lines) = True, self.plan()
        self._say("\n".join([f"voxlens {'would run' if self.is_dry else 'runs'} {counted(count, 'job')}:", *lines]))
        if not self.is_dry:
            self.progress.start(count)

    def _finished(self, job: int) -> None:
        if log := self.logs.get(job):
            self.failed.pop(log, None)  # A retry succeeded.
            self.progress.advance(job)

    def _show_failures(self, record: Any) -> None:
        jobs = getattr(record, "job_error_info", None) or [vars(record)]
        for job in jobs:
            self.progress.running.pop(job["jobid"], None)
        logs = [job["log"][0] for job in jobs if job["log"]]
        others = getattr(record, "aux_logs", None) or [log for job in jobs for log in job["log"][1:]]
        # On a cluster, the Snakemake that ran the job has quoted its status in the cluster's log.
        status = self.statuses.pop(record.thread, None) or exit_status("".join(map(read_log, others)))
        causes = _causes(logs, status, str(getattr(record, "rule_msg", None) or ""))
        for log, cause in causes.items():
            is_new, self.failed[log] = self.failed.get(log) != cause, cause
            if is_new and len(self.failed) <= MOST_FAILURES:
                self._say(
                    f"FAILED {self._job_name(log)}\n{textwrap.indent(cause, '  ')}\n  Its log: "
                    f"{', '.join([log, *others])}"
                )

    def close(self) -> None:
        """Snakemake closes its handlers last of all."""
        was_running, self.is_running = self.is_running, False
        self.progress.stop()
        if was_running and self.is_interrupted and not self.failed:
            self._say("\nThe run was interrupted. Finished work is kept, and the same command does the rest.")
        elif was_running and self.failed:
            self._say(
                ("\nThe run was interrupted." if self.is_interrupted else "")
                + f"\n{counted(len(self.failed), 'job')} failed: {listing(map(self._job_name, self.failed), 3)}.\n"
                "Finished work is kept. Remove the cause, and run the same command again."
                + (f"\nSnakemake's log: {self.own_log}" if self.own_log else "")
            )
        elif was_running and self.is_complete and not self.is_dry and self.ends_in_report():
            self._show_findings()
        super().close()

    def _show_findings(self) -> None:
        width = min(shutil.get_terminal_size((120, 0)).columns, 120)
        for title, text in load_json(self.layout.findings)["findings"] if Path(self.layout.findings).exists() else []:
            self._say(f"\n{title}\n{textwrap.fill(text, width, initial_indent='  ', subsequent_indent='  ')}")
        self._say(f"\nThe report: {Path(self.layout.report).resolve()}")


def _causes(logs: list[str], status: int | None, executor_says: str) -> dict[str, str]:
    """Return the cause by log. Of a cluster's group, the jobs that finished or never started are not at fault."""
    ending = signal_behind(status)
    if not (ending and len(logs) == 1) and (causes := {log: cause for log in logs if (cause := cause_in(log))}):
        return causes
    started = [log for log in logs if (text := read_log(log)) and "\nFinished in" not in text]
    verdict = executor_says if "SLURM" in executor_says else ""
    return dict.fromkeys((started or logs)[:1], f"{ending} {verdict}".strip() or unexplained(status))


class _Progress:
    """A bar on a terminal, and a few lines anywhere else."""

    def __init__(self, stream: TextIO, say: Callable[[str], None]) -> None:
        self.stream, self.say, self.running = stream, say, dict[int, tuple[str, str]]()
        self.done, self.total, self.bar, self.stopped = 0, 0, tqdm(disable=True), threading.Event()
        self.started = self.last_line = time.monotonic()

    def start(self, total: int) -> None:
        self.total, layout = total, "{n}/{total} jobs |{bar:20}| {elapsed} {desc}"
        self.bar = tqdm(total=total, file=self.stream, disable=None, leave=False, dynamic_ncols=True, bar_format=layout)
        threading.Thread(target=self._keep_showing, daemon=True).start()

    def advance(self, job: int) -> None:
        self.running.pop(job, None)
        self.done += 1
        self.bar.update()
        if self.bar.disable and self.done * STEPS // self.total > (self.done - 1) * STEPS // self.total:
            self._line()

    def stop(self) -> None:
        self.stopped.set()
        self.bar.close()

    def _line(self, more: str = "") -> None:
        self.last_line = time.monotonic()
        self.say(
            f"{self.done} of {counted(self.total, 'job')} done after {duration(self.last_line - self.started)}{more}"
        )

    def _keep_showing(self) -> None:
        while not self.stopped.wait(1):
            if not self.bar.disable:
                self.bar.set_description_str(_at_work(list(self.running.values())))
            elif time.monotonic() - self.last_line > QUIET_SECONDS:
                self._line(f"; at work: {_at_work(list(self.running.values()))}")


def _at_work(jobs: Iterable[tuple[str, str]], most: int = 3) -> str:
    """Name running jobs, the first few with how far their logs say they are."""
    jobs = list(jobs)
    return listing(
        [*(f"{name}{_percent_done(log)}" for name, log in jobs[:most]), *(name for name, _ in jobs[most:])], most
    )


def _percent_done(log: str) -> str:
    try:
        with Path(log).open("rb") as file:
            file.seek(max(Path(log).stat().st_size - 300, 0))
            found = re.findall(r"([\w ,]+): +(\d+%)\|", file.read().decode(errors="replace"))
    except OSError:  # The job has not started yet.
        return ""
    return f" ({': '.join(found[-1])})" if found else ""

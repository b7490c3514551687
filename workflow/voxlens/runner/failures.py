"""Tell why a job failed, from its log and from how its process ended."""

import re
import signal
from pathlib import Path

_STATUS = re.compile(r"died with <Signals\.\w+: (\d+)>|returned non-zero exit status (\d+)")
_FAULT = re.compile(r"^Fatal Python error: (.*)", re.MULTILINE)
# As faulthandler words them in a job's log.
_FAULTS = {
    "Segmentation fault": signal.SIGSEGV,
    "Illegal instruction": signal.SIGILL,
    "Aborted": signal.SIGABRT,
    "Bus error": signal.SIGBUS,
    "Floating point exception": signal.SIGFPE,
    "Floating-point exception": signal.SIGFPE,
}
_IN_A_LIBRARY = "in compiled code. Its log shows where. Reinstall that package, or try another version of it."
_SIGNALS: dict[int, str] = {
    signal.SIGSEGV: f"It crashed with a segmentation fault (SIGSEGV) {_IN_A_LIBRARY}",
    signal.SIGFPE: f"It crashed with an arithmetic fault (SIGFPE) {_IN_A_LIBRARY}",
    signal.SIGABRT: "It crashed, as a compiled library aborted it (SIGABRT). Its log shows where, and any reason.",
    signal.SIGILL: (
        "It crashed on an illegal instruction (SIGILL): a package was built for another processor. Its log shows "
        "which. Install a build for this one."
    ),
    signal.SIGBUS: (
        "It crashed with a bus error (SIGBUS), as when a file in use is cut short or its disk is full. Check the free "
        "space under TMPDIR."
    ),
    signal.SIGINT: "It was interrupted (SIGINT), as by Ctrl-C.",
    signal.SIGTERM: "It was told to stop (SIGTERM), by a user or a scheduler.",
    signal.SIGKILL: "It ended on SIGKILL, as a job does that is killed for lack of memory or time.",
}


def read_log(log: str) -> str:
    return Path(log).read_text(errors="replace") if Path(log).is_file() else ""


def exit_status(text: str) -> int | None:
    """Find the last status that Snakemake quotes. As in a shell, a signal gives 128 and its number."""
    if not (found := _STATUS.findall(text)):
        return None
    number, status = found[-1]
    return 128 + int(number) if number else int(status)


def cause_in(log: str) -> str:
    """Return what a job's log says of its failure: a crash, voxlens's own message, or an exception's."""
    text = read_log(log)
    if fault := _FAULT.search(text):
        return _SIGNALS[_FAULTS[fault[1]]] if fault[1] in _FAULTS else fault[0]
    if "\nvoxlens: " in text:
        return text.rpartition("\nvoxlens: ")[2].strip()
    ending = text.rpartition("Traceback (most recent call last):")[2] if "Traceback" in text else ""
    return "\n".join([line for line in ending.splitlines() if line[:1].strip()][:5])


def signal_behind(status: int | None) -> str:
    """Describe the signal that ended a job, if one did."""
    if status is None or (number := status - 128) not in signal.valid_signals():
        return ""
    return _SIGNALS.get(number, f"It ended on signal {number} ({signal.strsignal(number)}).")


def unexplained(status: int | None) -> str:
    if status is None:
        return "Its log gives no cause. See Snakemake's messages and its log."
    return f"It ended with exit status {status}, and its log gives no cause. See any message above."

"""What a run prints by default."""

import io
import logging
import os
import pty
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from samples import command, snakemake, write_study
from voxlens.costs import duration
from voxlens.runner.failures import cause_in
from voxlens.runner.terminal import Terminal
from voxlens.study.layout import Layout


@pytest.fixture
def config(here):
    return {key: value for key, value in write_study(here).items() if key not in ("models", "rsa")}


def test_a_study_from_its_dry_run_through_a_failure_to_its_findings(here, config):
    output = snakemake(here, config, "--dry-run", detail=False)
    assert "voxlens would run 7 jobs" in output
    assert [line.split()[:3] for line in output.splitlines() if line.endswith(" GB")] == [
        ["import", "main", "2"],
        ["decoding", "category", "3"],
        ["report", "2", output.split("  report")[1].split()[1]],
    ]
    assert "of core time" in output

    whole = (betas := Path("the data/sub-02_betas.nii.gz")).read_bytes()
    betas.write_bytes(whole[:-500] + whole[-8:])  # Both ends are intact, so only the job notices.
    output = snakemake(here, config, check=False, detail=False)
    assert output.count("sub-02_betas.nii.gz cannot be read") == 1
    assert "Its log: results/logs/import_dataset/main/sub-02.log" in output
    assert "rule import_dataset" in Path(output.partition("Snakemake's log: ")[2].strip()).read_text()
    assert not any(noise in output for noise in ("Traceback", "CalledProcessError", "jobid", "The report"))

    betas.write_bytes(whole)
    screen = on_a_terminal(command("--configfile", "study.yaml", detail=False))
    assert "\r2/5 jobs |" in screen
    for output in (screen, snakemake(here, config, detail=False)):
        assert "In 2 subjects, category was decoded in a new run" in output
        assert "Decoding: category (simulated data)" in output
        assert output.strip().endswith(f"The report: {here}/results/report.html")
    assert "up to date" in output
    assert "output_file" in snakemake(here, config, "--summary", detail=False)


def on_a_terminal(arguments):
    ours, theirs = pty.openpty()
    pty.tty.tcsetwinsize(theirs, (40, 120))
    with subprocess.Popen(arguments, stdout=theirs, stderr=theirs):
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # The terminal closes with its program.
            while read := os.read(ours, 4096):
                screen += read
    os.close(ours)
    return screen.decode()


def with_fault(code):
    """Return an environment in which each import job runs this code where it would write its file."""
    Path("fault").mkdir()
    Path("fault/sitecustomize.py").write_text(
        f"import ctypes, os, resource, signal, sys, time, numpy\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        f"numpy.savez = lambda *_, **__: {code}"
    )
    return os.environ | {"PYTHONPATH": "fault"}


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("os.kill(os.getpid(), 9)", "killed for lack of memory"),
        ("ctypes.string_at(0)", "segmentation fault (SIGSEGV)"),
        ("signal.raise_signal(signal.SIGILL)", "illegal instruction (SIGILL)"),
        ("os.abort()", "aborted it (SIGABRT)"),
        ("signal.raise_signal(signal.SIGTERM)", "told to stop (SIGTERM)"),
        ("os._exit(3)", "exit status 3"),
    ],
)
def test_a_job_that_dies_is_reported_as_what_it_was(here, config, code, cause):
    del config["decoding"]
    output = snakemake(here, config, check=False, detail=False, env=with_fault(code))
    assert output.count(cause) == 2
    assert "2 jobs failed" in output
    assert ("lack of memory" in output) == ("lack of memory" in cause)
    if "It crashed" in output:  # On a cluster, the log may be all that there is to go by.
        log = "results/logs/import_dataset/main/sub-01.log"
        assert cause in cause_in(log)
        assert "in save_arrays" in Path(log).read_text()


def test_ctrl_c_is_reported_as_an_interruption_and_blames_no_job(here, config):
    Path("study.yaml").write_text(yaml.safe_dump(config))
    with subprocess.Popen(
        command("--configfile", "study.yaml", detail=False),
        env=with_fault("(open('at work', 'w'), time.sleep(60))"),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background jobs ignore it.
    ) as run:
        while not Path("at work").exists():
            assert run.poll() is None
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGINT)
        output = run.communicate()[1]
    assert "The run was interrupted" in output
    assert not any(words in output for words in ("FAILED", "failed", "lack of memory"))


def test_a_crash_on_a_cluster_is_read_from_the_clusters_log(here):
    layout, screen = Layout("out"), io.StringIO()
    terminal = Terminal(logging.StreamHandler(screen), layout, plan=None, is_dry=False, ends_in_report=None)
    Path("slurm-7.log").write_text(str(subprocess.CalledProcessError(128 + signal.SIGILL, "python script.py")))
    status = "SLURM-job '7' failed, SLURM status is: 'FAILED'."
    error = {"event": "job_error", "jobid": 1, "log": [layout.log("unopened"), "slurm-7.log"], "rule_msg": status}
    for record in ({"event": "workflow_started"}, error):
        terminal.emit(logging.makeLogRecord(record))
    assert "(SIGILL)" in screen.getvalue()
    assert status in screen.getvalue()


def test_of_a_cluster_group_only_the_job_that_broke_off_is_blamed(here):
    layout, screen = Layout("out"), io.StringIO()
    terminal = Terminal(logging.StreamHandler(screen), layout, plan=None, is_dry=False, ends_in_report=None)
    Path("out/logs").mkdir(parents=True)
    Path(layout.log("done")).write_text("title\nFinished in 1.0 s")
    Path(layout.log("killed")).write_text("title\n")
    jobs = [
        {"event": "job_error", "jobid": name, "log": [layout.log(name)], "indent": True}
        for name in ("done", "killed", "waiting")
    ]
    group = {"event": "group_error", "job_error_info": jobs, "aux_logs": ["slurm-7.log"]}
    for record in ({"event": "workflow_started"}, group, *jobs):
        terminal.emit(logging.makeLogRecord(record))
    terminal.close()
    assert "1 job failed: killed." in screen.getvalue()
    assert "Its log: out/logs/killed.log, slurm-7.log" in screen.getvalue()


def test_an_exception_is_quoted_without_its_traceback(tmp_path):
    (log := tmp_path / "a.log").write_text(
        'title\nTraceback (most recent call last):\n  File "a", line 1\n    f()\nKeyError: 3\n'
    )
    assert cause_in(log) == "KeyError: 3"


def test_durations_take_the_unit_that_suits_them():
    assert [duration(seconds) for seconds in (0.2, 80, 200, 7300, 9e6)] == ["1 s", "80 s", "3 min", "2 h", "104 days"]

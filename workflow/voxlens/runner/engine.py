"""Open a study within Snakemake. This is the one module that reaches into it, for what it offers no way to do."""

import gc
import inspect
import logging
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from snakemake.cli import args_to_api
from snakemake.io import regex_from_filepattern
from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod
from snakemake_interface_logger_plugins.common import LogEvent

from voxlens import ROOT
from voxlens.errors import InputError, listing
from voxlens.files.ledger import LOG_ONLY
from voxlens.parallel import usable_threads
from voxlens.runner.capacity import Demand, refuse_oversized
from voxlens.runner.forecast import forecast
from voxlens.runner.gpus import CONDA_BUILD, GPU, find_gpu
from voxlens.runner.hardware import Site, cards, machine_megabytes, partitions
from voxlens.runner.launch import launch
from voxlens.runner.rules import Jobs, Plan
from voxlens.runner.servers import Servers
from voxlens.runner.terminal import Terminal
from voxlens.study.config import with_demo
from voxlens.study.job import Job, Stage, group_name
from voxlens.study.outputs import Outputs
from voxlens.study.study import Study
from voxlens.types import Facts

MOST_PROBLEMS = 50
DEFAULT_RATE = (100, 1)  # Snakemake's limit: jobs, and seconds.
USED_BY_ALL = ("bs4", "voxlens.study.steps.import_dataset", "voxlens.report.page")
HOLDS_GPU = "VOXLENS_HOLDS_GPU"  # In the environment: what `gpu: auto` came to on the submitting host.


class Engine:
    def __init__(self, workflow: Any, config: Facts) -> None:
        """Load the config and, on the submitting host, check all inputs and outputs."""
        self._workflow, self._outdated, self._by_log = workflow, set[str](), dict[Path, Job]()
        self._servers, self.gpu = Servers(), GPU()
        gc.freeze()  # What exists by now lives until Snakemake exits, and need not be searched for garbage.
        if not self._is_module and self._on_cluster:
            _quote_interpreter()
        with _plain_errors():
            self.study = Study(with_demo(config, workflow.overwrite_configfiles))
            self._find_gpu()
            self.study.setting.holds_gpu = self.gpu.is_held
            if workflow.is_main_process:
                self._take_the_terminal()
                if self._uses_servers:
                    self._servers.warm_up(USED_BY_ALL)
                self._check()
                self._spare_the_cores()
                logger.addHandler(_OncePlanned(self._refuse_oversized))
        self._share_group_size()
        gc.freeze()  # And so does the study.

    def jobs(self, plan: Plan, *first: Any, **owners: Mapping[str, Any]) -> Jobs:
        """Take a step's plan, and either its `first` arguments or the wildcard that picks one among `owners`."""
        return Jobs(self._notice, partial(plan, *first), **owners)

    def run(self, block: Facts) -> None:
        """Run a job in a process of its own. `block` holds the local names of its rule's `run`."""
        job = self._by_log[Path(block["log"][0])]
        launch(job, self.study.setting.recipe(job), block, self._servers)

    def _notice(self, job: Job) -> None:
        """Snakemake has asked about a job. Only then does it have its graph, and its settings for the run."""
        if not self._by_log:
            self._prepare_run()
        self._by_log[Path(self.study.layout.log(job.name))] = job

    def _prepare_run(self) -> None:
        workflow = self._workflow
        # So it redoes what is outdated, with or without its own records. `forcerun` would make these files targets.
        workflow.dag.forcefiles.update(self._outdated)
        if workflow.execution_settings and not self._is_module:
            # A rule's `run` only waits for a process, and needs no second Snakemake to do so.
            workflow.execution_settings.use_threads = True
            if self._uses_servers and workflow.cores > 1 and self._outdated:
                self._servers.warm_up()
            limit = workflow.scheduling_settings.max_jobs_per_timespan
            if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE and not self._on_cluster:
                # There is no queue to spare, and its timer would hold Snakemake for a second after the last job.
                workflow.scheduling_settings.max_jobs_per_timespan = None

    @property
    def _uses_servers(self) -> bool:
        workflow = self._workflow
        is_elsewhere = self._is_module or self._on_cluster or workflow.deployment_settings.deployment_method
        return not (is_elsewhere or workflow.output_settings.dryrun)

    @property
    def _on_cluster(self) -> bool:
        return bool(self._workflow.resource_settings.nodes) or self._workflow.remote_exec

    def _survey(self) -> Site:
        if not self._on_cluster:
            return Site(cards=cards())
        by_rule = self._workflow.resource_settings._parsed_overwrite_resources.values()
        return Site.of_cluster(_partition_file(), any("slurm_partition" in resources for resources in by_rule))

    def _find_gpu(self) -> None:
        """Jobs inherit this process's environment, on a cluster too."""
        config, workflow = self.study.config, self._workflow
        if not any(analysis.trains_networks for analysis in self.study.listed):
            return
        if config.gpu == "auto" and workflow.remote_exec and HOLDS_GPU in os.environ:
            # A node sees other cards and flags than the submitting host, and must not decide anew.
            self.gpu = GPU(is_held=bool(os.environ[HOLDS_GPU]))
            return
        in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        site = Site() if config.gpu is False else self._survey()
        self.gpu = gpu = self._ration(find_gpu(config.gpu, site, in_conda))
        if config.gpu == "auto":
            os.environ[HOLDS_GPU] = "1" if gpu.is_held else ""
        if backend := CONDA_BUILD.backend if in_conda else gpu.backend:  # The conda environments hold no other.
            os.environ["KERAS_BACKEND"] = backend
        if gpu.note and workflow.is_main_process:
            print(gpu.note, file=sys.stderr)

    def _ration(self, gpu: GPU) -> GPU:
        """On one machine, start a job for each card, unless `--resources gpu` gives another number."""
        if not gpu.is_held or self._on_cluster:
            return gpu
        if "gpu" in self._workflow.global_resources:
            return gpu.for_jobs(int(self._workflow.global_resources["gpu"].value))
        if not self._is_module:  # A host's resources are its own. There, a job waits for a card once it has started.
            self._workflow.register_resource("gpu", len(gpu.cards) or 1)
        return gpu

    def _refuse_oversized(self) -> None:
        workflow, study = self._workflow, self.study
        ours = {study.layout.log(job.name): job for job in study.jobs}
        demands = [
            Demand(
                job.name,
                peak=job.cost.peak(planned.threads),
                megabytes=planned.resources["mem_mb"],
                minutes=planned.resources["runtime"],
                partition=planned.resources.get("slurm_partition"),
                is_local=planned.rule.name in workflow._localrules
                or not self._on_cluster,  # A dry run calls all local.
                remedy=job.step.remedy(),
            )
            for planned in workflow.dag.needrun_jobs()
            if (job := ours.get(next(map(str, planned.log), "")))
        ]
        offered = partitions() if self._on_cluster else []
        if _partition_file():  # A job that names no partition then goes where the plugin finds room for it.
            offered = [replace(partition, is_default=False) for partition in offered]
        with _plain_errors():
            refuse_oversized(demands, machine_megabytes(), offered)

    def _check(self) -> None:
        for note in self.study.check():
            print(note, file=sys.stderr)
        _refuse_braces()
        outputs = Outputs(self.study)
        outputs.refuse_files_in_the_way()
        if old := outputs.leftovers():
            print(f"Left over from an earlier config, and not in the manifest: {listing(old, 10)}", file=sys.stderr)
        self._outdated = outputs.outdated()

    @property
    def _is_module(self) -> bool:
        return self._workflow.modifier.parent_modifier is not None

    def _take_the_terminal(self) -> None:
        """Leave it to Snakemake in a host's workflow, and where any flag says what to show."""
        shown = self._workflow.output_settings
        own = next((handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"), None)
        if not own or self._is_module or shown.quiet or shown.verbose or shown.debug_dag or shown.printshellcmds:
            return
        os.environ[LOG_ONLY] = "1"
        logger.removeHandler(own)
        logger.addHandler(Terminal(own, self.study.layout, self._plan, shown.dryrun, self._ends_in_report))

    def _plan(self) -> tuple[int, list[str]]:
        workflow = self._workflow
        logs = {str(log) for job in workflow.dag.needrun_jobs() for log in job.log}
        return len(logs), list(
            forecast(
                self.study, logs, None if self._on_cluster else workflow.resource_settings.cores and workflow.cores
            )
        )

    def _ends_in_report(self) -> bool:
        return any(job.rule.name == "write_report" for job in self._workflow.dag.jobs)

    def _spare_the_cores(self) -> None:
        """On a laptop, more --cores than it has would only make the jobs fight for them. A host's cores are its own."""
        workflow = self._workflow
        if not self._is_module and not workflow.resource_settings.nodes and workflow.resource_settings.cores:
            workflow.register_resource("_cores", usable_threads(workflow.cores))

    def _share_group_size(self) -> None:
        """Each subject has job groups of their own, and the profile sizes them all under one name."""
        for name, data in self.study.data.items():
            for subject in data.subjects:
                groups = [group_name(stage, name, subject) for stage in get_args(Stage)]
                self._workflow.parent_groupids.update(dict.fromkeys(groups, "subject"))


class _OncePlanned(logging.Handler):
    """Snakemake's only hook between its plan and its first job, `onstart`, is skipped in a dry run."""

    def __init__(self, act: Callable[[], None]) -> None:
        super().__init__()
        self._waiting = [act]

    def emit(self, record: logging.LogRecord) -> None:
        if self._waiting and getattr(record, "event", None) == LogEvent.RUN_INFO:
            self._waiting.pop()()


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End the run with a list of the faults, and no traceback."""
    try:
        yield
    except InputError as error:
        problems = str(error).splitlines()
        if (more := len(problems) - MOST_PROBLEMS) > 0:
            problems[MOST_PROBLEMS:] = [f"... and {more} more."]
        sys.exit("\n  - ".join(["voxlens cannot start:", *problems]))


@cache
def _partition_file() -> str | Path | None:
    """Return the file from which the SLURM plugin chooses partitions, if it has one.

    Snakemake hands the workflow an executor's settings only after the rules are read, and in a dry run never. They
    are still on the stack, as parsed from the command line and the profiles.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not args_to_api.__code__:
        frame = frame.f_back
    flag = getattr(frame.f_locals["executor_settings"], "partition_config", None) if frame else None
    return flag or os.environ.get("SNAKEMAKE_SLURM_PARTITIONS")


@cache
def _quote_interpreter() -> None:
    """Snakemake puts this path into the commands that it submits as it is, which fails if it holds a space."""
    sys.executable = shlex.quote(sys.executable)


def _refuse_braces() -> None:
    """Snakemake fills wildcards into the paths of the environments, and finds its locks by the working directory's."""
    if {"{", "}"} & set(str(ROOT)):
        raise InputError(f"Snakemake cannot run the rules in {ROOT}, as it reads the braces as a wildcard. Move it.")
    try:
        re.compile(regex_from_filepattern(str(Path.cwd())))
    except (re.error, ValueError) as error:
        raise InputError(
            f"Snakemake cannot work in {Path.cwd()}, as it reads the braces as a wildcard. Rename it."
        ) from error

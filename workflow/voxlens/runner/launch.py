"""Start a job's process: from a server, or in its rule's environment."""

import json
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import NamedTemporaryFile

from snakemake.shell import shell

from voxlens.runner.process import Order
from voxlens.runner.servers import START, Servers
from voxlens.study.job import Job
from voxlens.study.provenance import modules_imported_by
from voxlens.types import Facts

# What Snakemake's `shell` needs to know to enter a rule's environment.
_ENVIRONMENTS = ("conda_env", "container_img", "env_modules")
_FOR_SHELL = (*_ENVIRONMENTS, "conda_base_path", "singularity_args", "runtime_paths", "threads", "resources", "jobid")
_FOR_JOBS = ("gpu", "gres", "cards", "tmpdir")  # Of its resources.


def launch(job: Job, recipe: str, block: Facts, servers: Servers) -> None:
    """`block` holds the local names of the rule's `run`."""
    if differing := set(map(Path, block["output"])) ^ set(map(Path, job.outputs)):
        raise RuntimeError(f"Rule {block['rule']} and its step disagree on {sorted(map(str, differing))}.")
    order = Order(
        step=job.step,
        recipe=recipe,
        log=block["log"][0],
        threads=block["threads"],
        resources={name: value for name, value in block["resources"].items() if name in _FOR_JOBS},
        imports=modules_imported_by(type(job.step).__module__),
    )
    line = json.dumps(order.model_dump(mode="json"))
    if any(block[name] for name in _ENVIRONMENTS):
        _in_environment(line, block)
    elif status := servers.run(line):
        raise CalledProcessError(status, job.name)


def _in_environment(order: str, block: Facts) -> None:
    """Its own Python starts the job, which so imports nothing of the launcher's."""
    with NamedTemporaryFile("w", encoding="utf-8", dir=".snakemake", suffix=".json") as file:
        print(order, file=file, flush=True)
        environment = {key: block[key] for key in _FOR_SHELL}
        shell("python -P {start:q} run {order:q}", start=START, order=file.name, **environment)

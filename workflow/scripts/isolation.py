"""Limit a job's imports to its own environment and the library."""

import json
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent


def isolate() -> None:
    """Undo what Snakemake's preamble did to the path: it appends all of the launcher's, to import itself from there.

    A package that the job's environment lacks would then come from the launcher's, where it may be built for another
    Python. TensorFlow looks for JAX in this way, and crashes.
    """
    sys.path[:] = [str(SCRIPTS), *_own_path()]
    _import_library()


def _own_path() -> list[str]:
    """Ask this Python anew, as nothing in the path marks where its own entries end."""
    command = [sys.executable, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def _import_library() -> None:
    """Go by its location. To put its folder on the path would, from a wheel, bring back the launcher's packages."""
    package = SCRIPTS.parent / "voxlens"
    if not package.is_dir():  # A wheel has the scripts in voxlens/bundle/workflow/scripts.
        package = SCRIPTS.parents[2]
    spec = spec_from_file_location("voxlens", package / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"The library is not in {package}. Install voxlens again.")
    sys.modules["voxlens"] = library = module_from_spec(spec)
    spec.loader.exec_module(library)

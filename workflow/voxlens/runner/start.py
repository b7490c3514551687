"""Run one job, or serve many. Any environment's Python can run this file, whether or not it has voxlens."""

import gc
import signal
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path


def import_library() -> None:
    """Go by its location. To put its folder on the path would, from a wheel, bring along the launcher's packages."""
    spec = spec_from_file_location("voxlens", Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec
    assert spec.loader
    sys.modules["voxlens"] = library = module_from_spec(spec)
    spec.loader.exec_module(library)


if __name__ == "__main__":
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a job at once, even within compiled code.
    gc.disable()  # Imports leave no garbage, and looking for it takes a quarter of their time.
    import_library()
    from voxlens.runner.process import run, serve

    match sys.argv[1:]:
        case ["run", file]:
            run(Path(file).read_text(encoding="utf-8"))
        case ["serve", *imports]:
            serve(imports)

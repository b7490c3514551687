"""Category decoding and model comparison for task fMRI."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxlens.decoding.result import DecodingResult
    from voxlens.encoding.result import EncodingResult
    from voxlens.errors import InputError
    from voxlens.interface.classifiers import CNN, LDA, SVM, Logistic, Ridge
    from voxlens.interface.comparing import compare_models
    from voxlens.interface.decoding import decode
    from voxlens.interface.encoding import encode
    from voxlens.interface.measuring import measure
    from voxlens.interface.running import Results, load, run
    from voxlens.interface.transformers import HMAX, BagOfWords
    from voxlens.rsa.result import ComparisonResult

__version__ = "0.1.0"
__all__ = [
    "CNN",
    "HMAX",
    "LDA",
    "SNAKEFILE",
    "SVM",
    "BagOfWords",
    "ComparisonResult",
    "DecodingResult",
    "EncodingResult",
    "InputError",
    "Logistic",
    "Results",
    "Ridge",
    "compare_models",
    "decode",
    "encode",
    "load",
    "measure",
    "run",
]

PACKAGE = Path(__file__).resolve().parent
# The folder of the Snakefile: inside the package in a wheel, above it in a clone.
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(ROOT / "Snakefile")

# The module of each public name, which is imported only when the name is first used.
HOMES = {
    "run": "voxlens.interface.running",
    "load": "voxlens.interface.running",
    "Results": "voxlens.interface.running",
    "decode": "voxlens.interface.decoding",
    "DecodingResult": "voxlens.decoding.result",
    "compare_models": "voxlens.interface.comparing",
    "ComparisonResult": "voxlens.rsa.result",
    "encode": "voxlens.interface.encoding",
    "EncodingResult": "voxlens.encoding.result",
    "measure": "voxlens.interface.measuring",
    "SVM": "voxlens.interface.classifiers",
    "LDA": "voxlens.interface.classifiers",
    "Logistic": "voxlens.interface.classifiers",
    "Ridge": "voxlens.interface.classifiers",
    "CNN": "voxlens.interface.classifiers",
    "HMAX": "voxlens.interface.transformers",
    "BagOfWords": "voxlens.interface.transformers",
    "InputError": "voxlens.errors",
}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'voxlens' has no attribute '{name}'")
    return getattr(import_module(HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *HOMES])

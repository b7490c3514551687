"""Category decoding and model comparison for task fMRI."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxlens.errors import InputError
    from voxlens.interface.classifiers import CNN, LDA, SVM, Logistic, Ridge
    from voxlens.interface.comparing import ComparisonResult, compare_models
    from voxlens.interface.decoding import DecodingResult, decode
    from voxlens.interface.encoding import EncodingResult, encode
    from voxlens.interface.transformers import HMAX, BagOfWords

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
    "Ridge",
    "compare_models",
    "decode",
    "encode",
]

PACKAGE = Path(__file__).resolve().parent
# The folder of the Snakefile: inside the package in a wheel, above it in a clone.
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(ROOT / "Snakefile")

# The module of each public name, which is imported only when the name is first used.
HOMES = {
    "decode": "voxlens.interface.decoding",
    "DecodingResult": "voxlens.interface.decoding",
    "compare_models": "voxlens.interface.comparing",
    "ComparisonResult": "voxlens.interface.comparing",
    "encode": "voxlens.interface.encoding",
    "EncodingResult": "voxlens.interface.encoding",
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

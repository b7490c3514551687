"""The templates that ship in nilearn, found without importing it, which takes seconds."""

from importlib.util import find_spec
from pathlib import Path


def nilearn_data() -> Path:
    nilearn = find_spec("nilearn")
    return Path(nilearn.origin if nilearn and nilearn.origin else "").parent / "datasets/data"


def mni_template() -> Path:
    return next(nilearn_data().glob("mni*_t1_*"))


def is_adult_mni(space: str | None) -> bool:
    name = (space or "").lower()
    return "mni" in name and not ("infant" in name or "pediatric" in name)

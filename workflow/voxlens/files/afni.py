"""What is particular to AFNI's files."""

import html
import re
from typing import Any

_AFNI_EXTENSION = 4
_LABELS = re.compile(r'atr_name="BRICK_LABS"[^>]*>([^<]*)<')


def coefficients(image: Any) -> list[int]:
    """Return the sub-bricks of a bucket that hold the stimuli's betas, without statistics and baselines."""
    is_beta = (label.endswith("_Coef") and not re.match(r"Run#\d+Pol#", label) for label in _labels(image))
    return [number for number, wanted in enumerate(is_beta) if wanted]


def _labels(image: Any) -> list[str]:
    if hasattr(image.header, "get_volume_labels"):
        return image.header.get_volume_labels() or []
    for extension in getattr(image.header, "extensions", []):
        if extension.get_code() == _AFNI_EXTENSION and (found := _LABELS.search(extension.content.decode("latin-1"))):
            return html.unescape("".join(re.findall(r'"([^"]*)"', found[1]))).split("~")
    return []

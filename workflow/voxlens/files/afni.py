"""What is particular to AFNI's files."""

import html
import re
from typing import Any

_AFNI_EXTENSION = 4
_COEFFICIENT = re.compile(r"(.*?)(#\d+)?_Coef")
_NO_STIMULUS = re.compile(r"Run#\d+Pol|.*_GLT|.*\[\d+\]")  # Baselines, contrasts, and the columns of an -ortvec.
# 3dREMLfit does not mark a contrast's label, so only the commands in the history tell.
_LABEL = r"""\s+['"]?([^\s'"-][^\s'"]*)"""
_CONTRAST = re.compile(rf"""(?:-glt_label\s+\d+|-gltsym\s+(?:'[^']*'|"[^"]*"|[^\s'"]+)){_LABEL}""")
_STIMULUS = re.compile(rf"-stim_label\s+\d+{_LABEL}")


def coefficients(image: Any) -> list[int]:
    """Return the sub-bricks of a bucket that hold the stimuli's betas, without statistics, baselines and contrasts."""
    history = _attribute(image, "HISTORY_NOTE").replace("\\n", " ")
    contrasts = set(_CONTRAST.findall(history)) - set(_STIMULUS.findall(history))
    found = enumerate(map(_COEFFICIENT.fullmatch, _attribute(image, "BRICK_LABS").split("~")))
    names = {number: match[1] for number, match in found if match}
    return [number for number, name in names.items() if name not in contrasts and not _NO_STIMULUS.fullmatch(name)]


def _attribute(image: Any, name: str) -> str:
    """Read a text from a HEAD file, or from the extension that AFNI adds to a NIfTI file."""
    if hasattr(image.header, "info"):
        return str(image.header.info.get(name, ""))
    for extension in getattr(image.header, "extensions", []):
        content = extension.content.decode("latin-1") if extension.get_code() == _AFNI_EXTENSION else ""
        if found := re.search(rf'atr_name="{name}"[^>]*>([^<]*)<', content):
            return html.unescape("".join(re.findall(r'"([^"]*)"', found[1])))
    return ""

"""One look for all figures, each of which is a vector file and is in the page."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from voxlens.files.storage import atomic
from voxlens.report.content import Picture

WIDTH = 3.9  # Inches: one column of a paper, or a phone's screen.
GREEN = "#1b7837"
_PAPER_COLOURS = {"hmax": "#d7191c", "bow": "#2166ac"}
_OTHER_COLOURS = ("#7b3294", "#e66101", "#018571", "#8c510a", "#c51b7d", "#4d4d4d")

_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "voxlens",
    "text.parse_math": False,  # A name with dollar signs stays a name.
}

Canvas = Callable[[float], Figure]  # Makes an empty figure of so many inches' height.


def styled() -> AbstractContextManager:
    """Draw within this, so that a notebook's own figures keep their look."""
    return mpl.rc_context(_STYLE)


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def interpolation(side: int) -> str:
    """Keep a small matrix's cells sharp. A large one would fill the page's file, and is drawn at the figure's size."""
    return "none" if side <= 200 else "antialiased"


def model_colours(kinds: Mapping[str, str]) -> dict[str, str]:
    """HMAX is red and the bag of words blue, as in Ramakrishnan et al. Takes each model's kind."""
    free, others = dict(_PAPER_COLOURS), cycle(_OTHER_COLOURS)
    return {name: free.pop(kind, "") or next(others) for name, kind in kinds.items()}


def decoder_colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(("#17456e", *_OTHER_COLOURS[1:], _OTHER_COLOURS[0]))))


def as_svg(figure: Figure) -> bytes:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", dpi=200, metadata={"Date": None})
    return drawn.getvalue()


def as_address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


class Figures:
    """Writes figures into a folder. Without one they are left undrawn, for a reader who wants only the words."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder, self._uses = folder, Counter[str]()

    def add(self, figure: Figure, name: str, title: str, simulated: bool = False) -> Picture:
        title += " (simulated data)" if simulated else ""
        if not self.folder:
            return Picture("", "", title)
        # Analyses of different kinds may have one name, and some file systems ignore letter case.
        self._uses[key := name.casefold()] += 1
        file = f"{name}.svg" if self._uses[key] == 1 else f"{name}_0{self._uses[key]}.svg"
        figure.suptitle(fill(title, 56), fontsize=9)  # Matplotlib's own wrapping reads names as formulas.
        with atomic(self.folder / file) as partial:
            partial.write_bytes(svg := as_svg(figure))
        return Picture(as_address(svg), file, title)

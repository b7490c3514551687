"""One look for all figures, each of which is a vector file and is in the page."""

import base64
import io
from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import Path
from textwrap import fill

import matplotlib as mpl
from matplotlib.figure import Figure

from voxlens.files.storage import atomic
from voxlens.report.content import Picture

WIDTH = 3.9  # Inches: one column of a paper, or a phone's screen.
GREEN = "#1b7837"
_PAPER_COLOURS = {"hmax": "#d7191c", "bow": "#2166ac"}
_OTHER_COLOURS = ("#7b3294", "#e66101", "#018571", "#8c510a", "#c51b7d", "#4d4d4d")

mpl.rcParams.update(
    {
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 9,
        "font.size": 8,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "voxlens",
        "text.parse_math": False,  # A name with dollar signs stays a name.
    }
)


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


class Figures:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def add(self, figure: Figure, name: str, title: str, simulated: bool = False) -> Picture:
        if simulated:
            title += " (simulated data)"
        figure.suptitle(fill(title, 56), fontsize=9)  # Matplotlib's own wrapping reads names as formulas.
        drawn = io.BytesIO()
        figure.savefig(drawn, format="svg", dpi=200, metadata={"Date": None})
        with atomic(self.folder / f"{name}.svg") as partial:
            partial.write_bytes(drawn.getvalue())
        return Picture("data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode(), f"{name}.svg", title)

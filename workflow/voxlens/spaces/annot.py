"""FreeSurfer's .annot files, in which each vertex has a colour and a table names the colours.

nibabel's reader loses the table's own indices, and gives a colour that the table lacks the name of the next one.
"""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np

from voxlens.errors import InputError, too_short
from voxlens.spaces.label_tables import is_background
from voxlens.spaces.surface_image import Names
from voxlens.types import Array


def read_annot(path: str) -> tuple[Array, Names]:
    """Return each vertex's index in the table, or NaN if the table lacks its colour; and each index's name."""
    file = _File(path)
    vertices, colours = file.integers(2 * file.integer()).reshape(-1, 2).T
    if not file.integer():
        raise InputError(f"{path} has no colour table to name its regions. Save it with one.")
    numbers, names = np.full(len(vertices), np.nan), Names()
    first_of: dict[int, int] = {}
    for index, name, colour in _entries(file):
        names[index], own = name, vertices[colours == colour]
        other = names[first_of.setdefault(colour, index)]
        if len(own) and other != name and not (is_background(other) and is_background(name)):
            raise InputError(
                f"{path} gives {other} and {name} one colour, so their vertices cannot be told apart. "
                "Give each region a colour of its own."
            )
        numbers[own] = first_of[colour]
    return numbers, names


class _File:
    def __init__(self, path: str) -> None:
        self.path, self.stream = path, BytesIO(Path(path).read_bytes())

    def _take(self, size: int) -> bytes:
        if len(content := self.stream.read(size)) != size:
            raise too_short(self.path)
        return content

    def integers(self, count: int) -> Array:
        return np.frombuffer(self._take(4 * count), ">i4")

    def integer(self) -> int:
        return int(self.integers(1)[0])

    def text(self) -> str:
        return self._take(self.integer()).partition(b"\0")[0].decode(errors="replace")


def _entries(file: _File) -> Iterator[tuple[int, str, int]]:
    """Yield each index, name and colour. The old layout starts with its length, and the new with minus its version."""
    length = file.integer()
    if has_indices := length < 0:
        file.integer()  # The highest index.
    file.text()  # The file that the table came from.
    for place in range(file.integer() if has_indices else length):
        index = file.integer() if has_indices else place
        name, (red, green, blue, _) = file.text(), file.integers(4).tolist()
        yield index, name, red + (green << 8) + (blue << 16)

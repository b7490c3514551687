"""An open file of values on the cortex, whatever its format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from voxlens.spaces.grayordinates import Grayordinates
from voxlens.types import Array

SIMULATED = {"Simulated": "true"}  # In a file's metadata, this marks all that derives from it.

Names = dict[int, str]  # Of regions, by their number.


@dataclass(frozen=True, eq=False)
class SurfaceImage:
    """Only the header has been read."""

    source: str
    places: Grayordinates
    rows: Array  # The place of each of the file's rows.
    count: int  # Of its maps.
    blocks: Callable[[], Iterator[tuple[slice, Array]]]  # Reads some rows at a time, as (maps, rows).
    names: Callable[[int], list[Names]]  # Reads a map's regions: one table for all rows, or one for each hemisphere.
    suffix: str  # Of maps in this kind of file.
    simulated: bool = False

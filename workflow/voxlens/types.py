"""Type aliases shared by all stages."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Facts = dict[str, Any]  # JSON-like values, such as a row of a table.
PathLike = str | Path

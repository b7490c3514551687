"""Expand a list, given where one value is expected, into named points."""

import re
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Generic, cast

from voxlens import limits
from voxlens.errors import InputError, Problems
from voxlens.options import Options, as_mapping
from voxlens.registry import Kind, Registry
from voxlens.types import Facts


@dataclass(frozen=True)
class Point(Generic[Kind]):
    options: Kind
    values: Facts  # Of the options that are swept.


def expand(registry: Registry[Kind], name: str, given: object, where: str) -> dict[str, Point[Kind]]:
    """Return an entry's points by their names, such as `cnn_dropout-0.25`. Without a sweep, it is its one point."""
    if isinstance(given, Options):
        return {name: Point(cast(Kind, given), {})}
    kind, entry = registry.kind_of(given, where), as_mapping(given, where)
    swept = sorted(key for key in kind.model_fields if _is_sweep(entry.get(key), kind.takes_list(key)))
    if (count := prod(len(entry[key]) for key in swept)) > limits.SWEEP_POINTS:
        raise InputError(
            f"{where}: the sweep has {count:,} points; the limit is {limits.SWEEP_POINTS:,}. List fewer values."
        )
    points, problems = {}, Problems()
    for chosen in product(*(entry[key] for key in swept)):
        with problems.noting():
            options = kind.of(entry | dict(zip(swept, chosen)), where)
            dumped = options.model_dump(mode="json")
            values = {key: dumped[key] for key in swept}
            labels = (f"{key}-{_label(value, key in kind.path_options())}" for key, value in values.items())
            if (point := "_".join([name, *labels])) in points:
                raise InputError(f"{where}: two points of the sweep would be named {point}. Remove or rename one.")
            points[point] = Point(options, values)
    problems.raise_all()
    return points


def _is_sweep(value: object, takes_list: bool) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return isinstance(value[0], list) or not takes_list


def _label(value: object, is_path: bool) -> str:
    if isinstance(value, list):
        return "-".join(map(str, value))
    if is_path:
        value = Path(str(value)).stem
    return re.sub(r"[^\w.+-]", "-", f"{value:g}" if isinstance(value, float) else str(value))

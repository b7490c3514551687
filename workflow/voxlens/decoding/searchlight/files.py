"""The files of a decoding searchlight: its maps, and the scores that its group needs."""

from collections.abc import Mapping

import numpy as np

from voxlens.decoding.searchlight.search import Member, Searched
from voxlens.files.storage import load_arrays, save_arrays
from voxlens.spaces.loading import stored_space
from voxlens.stats.options import Correcting
from voxlens.types import Facts, PathLike


def write_maps(searched: Searched, paths: Mapping[str, str], correcting: Correcting, threads: int | None) -> Facts:
    """Write the maps that have a path, of `score`, `p` and `pfwe`. Returns the facts about them."""
    maps = searched.maps(correcting, threads)
    for name, path in paths.items():
        searched.space.write_map(path, maps[name], searched.facts["simulated"])
    return searched.facts


def save_scores(path: PathLike, directions: Mapping[str, Searched]) -> None:
    """Half precision rounds the data and the permutations alike, so a group's test stays exact."""
    scores = {f"scores{number}": each.scores.astype(np.float16) for number, each in enumerate(directions.values())}
    space = next(iter(directions.values())).space.arrays() if directions else {}
    save_arrays(path, {name: each.facts for name, each in directions.items()}, **scores, **space)


def read_member(path: PathLike, direction: str) -> Member:
    facts, arrays = load_arrays(path, skipping="scores")
    space, name = stored_space(arrays), f"scores{list(facts).index(direction)}"
    return Member(space, facts[direction], lambda: Searched(load_arrays(path)[1][name], space, facts[direction]))

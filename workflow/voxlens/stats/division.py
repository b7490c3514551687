"""Divide a map's centres among jobs. Each works on its chunk and stores what it found, and a last job joins them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from voxlens.files.storage import load_arrays, save_arrays
from voxlens.parallel import blocks, in_threads
from voxlens.types import Array, PathLike

Found = dict[str, Sequence[Array]]  # What a block of centres gives, under any names.
Work = Callable[[slice], Found]


class Division:
    """One job does all. An analysis calls `map` once for each of its passes over the centres, always in one order."""

    is_partial = False  # Then `map` yields nothing, and the analysis has nothing to finish.

    def map(
        self, work: Work, centres: int, block: int, threads: int | None, label: str | None = None
    ) -> Iterator[tuple[slice, Found]]:
        parts = blocks(centres, block)
        yield from zip(parts, in_threads(work, parts, threads, label))

    def finish(self, write: Callable[[], object]) -> None:
        """Write the analysis's results or, in their place, what a chunk found."""
        write()


UNDIVIDED = Division()


@dataclass
class Chunk(Division):
    """Takes the `number`th of so many parts of the centres, from 0."""

    number: int
    of: int
    path: PathLike
    is_partial = True
    _passes: list[list[tuple[slice, Found]]] = field(default_factory=list)

    def map(
        self, work: Work, centres: int, block: int, threads: int | None, label: str | None = None
    ) -> Iterator[tuple[slice, Found]]:
        start, stop = centres * self.number // self.of, centres * (self.number + 1) // self.of
        parts = [slice(start + part.start, start + part.stop) for part in blocks(stop - start, block)]
        self._passes.append(list(zip(parts, in_threads(work, parts, threads, label))))
        return iter(())

    def finish(self, write: Callable[[], object]) -> None:
        arrays: dict[str, Array] = {}

        def stored(values: Array) -> str:
            arrays[key := f"found{len(arrays)}"] = values
            return key

        passes = [
            [
                [part.start, part.stop, {name: list(map(stored, each)) for name, each in found.items()}]
                for part, found in done
            ]
            for done in self._passes
        ]
        save_arrays(self.path, {"passes": passes}, **arrays)


@dataclass
class Joined(Division):
    """Reads what the chunks found, a block at a time."""

    paths: Sequence[PathLike]
    _passes: Iterator[int] = field(default_factory=count)

    def map(
        self, work: Work, centres: int, block: int, threads: int | None, label: str | None = None
    ) -> Iterator[tuple[slice, Found]]:
        number = next(self._passes)
        for path in self.paths:
            with np.load(path, allow_pickle=False) as file:
                for start, stop, keys in load_arrays(path, skipping="found")[0]["passes"][number]:
                    yield slice(start, stop), {name: [file[key] for key in each] for name, each in keys.items()}


def per_centre(
    work: Callable[[slice], dict[str, Array]], centres: int, threads: int | None, division: Division = UNDIVIDED
) -> dict[str, Array]:
    """Divide work that gives each centre a value under each name, and spreads itself over the threads."""
    done = division.map(lambda part: {name: [each] for name, each in work(part).items()}, centres, centres, threads)
    chunks = [found for _, found in done]
    return {name: np.concatenate([chunk[name][0] for chunk in chunks]) for name in (chunks[0] if chunks else ())}

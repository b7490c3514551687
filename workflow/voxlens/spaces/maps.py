"""Values over a space, alone and as an analysis's named set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from voxlens.files.storage import save_json
from voxlens.spaces.space import Space
from voxlens.types import Array, Facts, PathLike


@dataclass(frozen=True, eq=False)
class Map:
    values: Array  # (features,) or (maps, features), NaN where nothing was analysed.
    space: Space
    simulated: bool = False

    def image(self) -> Any:
        return self.space.to_image(self.values, self.simulated)

    def write(self, path: PathLike, names: Sequence[str] = ()) -> None:
        self.space.write_map(path, self.values, self.simulated, names)


MapByName = Callable[[str], Map]


@dataclass(frozen=True, eq=False)
class Maps:
    named: dict[str, Map]
    facts: Facts  # What a reader needs to know of how they were made.

    @classmethod
    def on(cls, space: Space, values: Mapping[str, Array], simulated: bool, facts: Facts) -> "Maps":
        return cls({name: Map(each, space, simulated) for name, each in values.items()}, facts)

    def write(self, paths: Mapping[str, PathLike], facts: PathLike) -> None:
        for name, path in paths.items():
            self.named[name].write(path)
        save_json(facts, self.facts)

"""One member of a group, as its tests see them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from voxlens.files.storage import load_arrays, save_arrays
from voxlens.rsa.design import Design
from voxlens.rsa.order_confounds import OrderConfounds
from voxlens.rsa.searchlight import Rows
from voxlens.types import PathLike

Made = TypeVar("Made")


@dataclass(frozen=True, eq=False)
class Person:
    rdms: Rows  # At the group's centres, over this person's own stimuli.
    stimuli: list[str]
    design: Design
    confounds: OrderConfounds

    @classmethod
    def of(cls, rdms: Rows, stimuli: list[str], design: Design) -> "Person":
        return cls(rdms, stimuli, design, OrderConfounds.of(rdms, design.pairs))

    def has_design_of(self, person: "Person") -> bool:
        """Have both the same stimuli, runs and models?"""
        one, other = self.design, person.design
        if [name.casefold() for name in self.stimuli] != [name.casefold() for name in person.stimuli]:
            return False
        if one.nuisance is None or other.nuisance is None:
            same_runs = one.nuisance is other.nuisance
        else:
            same_runs = np.allclose(one.nuisance, other.nuisance)
        return same_runs and all(np.allclose(rdm, other.models[name]) for name, rdm in one.models.items())

    def save(self, path: PathLike) -> None:
        design, confounds = self.design, self.confounds
        facts = {"stimuli": self.stimuli, "models": list(design.models), "rank": design.rank}
        arrays = {"rdms": self.rdms[:], "models": np.array(list(design.models.values())), "runs": design.runs}
        arrays |= {"hazards": confounds.rdms, "noise": confounds.noise}
        save_arrays(path, facts | {"run_pairs": confounds.run_pairs}, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Person":
        facts, arrays = load_arrays(path)
        design = Design(dict(zip(facts["models"], arrays["models"])), arrays["runs"], facts["rank"])
        confounds = OrderConfounds(arrays["hazards"], facts["run_pairs"], arrays["noise"])
        return cls(arrays["rdms"], facts["stimuli"], design, confounds)


def per_design(people: Sequence[Person], make: Callable[[Person], Made]) -> list[Made]:
    """Make something for each person, and only once for those who have the first one's design."""
    first = make(people[0])
    return [first if person.has_design_of(people[0]) else make(person) for person in people]

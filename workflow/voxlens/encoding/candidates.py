"""The sets of models that a partition compares, and the penalties that each set's voxels choose among."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxlens import limits
from voxlens.encoding.options import Fitting
from voxlens.errors import InputError, listing, suggestion
from voxlens.types import Array

Subset = tuple[str, ...]
Nested = tuple[Subset, Subset]  # A set of models, and a lesser one inside it.
COMBINED = "combined"
PENALTIES = np.append(np.inf, np.geomspace(3000, 0.01, 19))  # Ratios of noise to signal. The first predicts nothing.


@dataclass(frozen=True, eq=False)
class Mixture:
    """Some models' weights. Model m's penalty is one of `penalties`, divided by its weight."""

    weights: dict[str, float]
    penalties: Array


@dataclass(frozen=True)
class Lineup:
    families: Mapping[str, str]  # Each model's sweep, or else itself. The points of one sweep do not compete.

    @property
    def models(self) -> Subset:
        return tuple(self.families)

    @cached_property
    def effects(self) -> dict[str, Nested]:
        """Name each effect, with the set of models that has it and the set that this is compared with."""
        effects: dict[str, Nested] = {}
        for model, family in self.families.items():
            others = tuple(other for other, theirs in self.families.items() if theirs != family)
            effects[f"{model}_total"] = ((model,), ())
            effects[f"{model}_unique"] = (tuple(each for each in self.models if each in (model, *others)), others)
        return effects | {COMBINED: (self.models, ())}

    @cached_property
    def comparisons(self) -> list[Nested]:
        """List the effects that differ. With one model, a unique part is the total."""
        return list(dict.fromkeys(self.effects.values()))

    @cached_property
    def subsets(self) -> list[Subset]:
        return sorted({subset for pair in self.comparisons for subset in pair if subset}, key=lambda s: (len(s), s))

    @property
    def has_other_models(self) -> bool:
        return len(set(self.families.values())) > 1

    def check(self, fitting: Fitting) -> None:
        limits.refuse_above(limits.ENCODING_MODELS, len(self.models), "It", "models", "List fewer values in sweeps.")
        if not fitting.penalties:
            return
        for name in fitting.penalties.keys() - {*self.families, *self.families.values()}:
            raise InputError(f"`penalties` names '{name}', which is no model of it. {suggestion(name, self.families)}")
        if lacking := [model for model, family in self.families.items() if not {model, family} & {*fitting.penalties}]:
            raise InputError(f"`penalties` lacks {listing(lacking)}. Fix every model's, or none.")

    def candidates(self, fitting: Fitting) -> dict[Subset, list[Mixture]]:
        """A set also has the candidates of those inside it, so that a voxel can do without a model."""
        if fixed := fitting.penalties:
            weights = {model: 1 / (fixed.get(model) or fixed[family]) for model, family in self.families.items()}
            return {some: [Mixture({model: weights[model] for model in some}, np.ones(1))] for some in self.subsets}
        own = {subset: _mixtures(subset, fitting.mixtures) for subset in self.subsets}
        return {
            subset: [mixture for inner in own if set(inner) <= set(subset) for mixture in own[inner]] for subset in own
        }


def _mixtures(models: Subset, count: int) -> list[Mixture]:
    if len(models) == 1:
        fractions = np.ones((1, 1))
    elif len(models) == 2:
        ratios = 100 ** np.linspace(-1, 1, count + 2)[1:-1]
        fractions = np.column_stack([ratios, np.ones(count)])
    else:  # Equal weights, and then a fixed scatter of ones that favour a few models.
        fractions = np.random.default_rng(0).dirichlet(np.full(len(models), 0.5), count * (len(models) - 1)) + 1e-3
        fractions[0] = 1
    return [Mixture(dict(zip(sorted(models), (row / row.sum()).tolist())), PENALTIES) for row in fractions]

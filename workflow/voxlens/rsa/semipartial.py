"""What is left of a model's RDM beyond the other models'. Its correlation with a brain RDM is `partial`."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import squareform

from voxlens.rsa.design import Design, gower
from voxlens.rsa.u_centring import UCentring
from voxlens.types import Array

_ROUNDING = 1e-4  # A remainder with this share of the model's length is nothing.


@dataclass(frozen=True, eq=False)
class Semipartial:
    weights: Array  # (pairs,): the remainder, of unit length; or zero, if the others explain all of the model.
    others: list[Array]  # The RDMs that were regressed out,
    span: Array  # and an orthonormal basis of their U-centred forms, (pairs, forms).
    centring: UCentring

    @classmethod
    def of(cls, design: Design, model: str, alone: bool = False) -> "Semipartial":
        """Regress out the runs and, unless the model is taken `alone`, the other models."""
        others = [rdm for name, rdm in design.models.items() if name != model and not alone] + design.rivals_from_runs
        others, centring = [rdm - min(rdm.min(), 0) for rdm in others], UCentring(design.contrasts)
        forms = [form for rdm in others for form in (design.regressor(rdm), *_bent(rdm))]
        centred = centring(np.array([design.regressor(design.models[model]), *forms]))
        span = orth(centred[1:].T, rcond=1e-6) if forms else np.empty((design.pairs, 0))
        return cls(_remainder(centred[0], span), others, span, centring)

    def remainder(self, rdm: Array) -> Array:
        """Do to another RDM what was done to the model's."""
        return _remainder(self.centring(rdm[None] / (np.linalg.norm(rdm) or 1))[0], self.span)


def _remainder(centred: Array, span: Array) -> Array:
    left = centred - span @ (span.T @ centred)
    return left / size if (size := np.linalg.norm(left)) > _ROUNDING else np.zeros_like(left)


def _bent(rdm: Array) -> list[Array]:
    """Return the shapes, of unit length, in which one model can show in a brain RDM: linear, squared and rescaled."""
    kernel = gower(rdm)
    kernel /= np.diag(kernel).mean()
    # Correlation distance divides each stimulus by the size of its signal plus noise.
    scales = [1 / np.sqrt(np.diag(kernel).clip(min=0) + noise) for noise in (0.25, 1)]
    forms = [rdm, rdm**2, *(squareform(kernel * np.outer(scale, scale), checks=False) for scale in scales)]
    return [form / np.linalg.norm(form) for form in forms]

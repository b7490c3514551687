"""Multinomial logistic regression with an L2 penalty."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from voxlens.decoding.linear.decoder import LinearDecoder
from voxlens.options import planning
from voxlens.types import Array


class LogisticDecoder(LinearDecoder):
    effort: ClassVar[float] = 2

    kind: Literal["logistic"] = "logistic"
    c: float = Field(default=1.0, gt=0)
    """The inverse of the penalty, scikit-learn's `C`."""

    def solve(self, features: Array, labels: Array, dimensions: int) -> tuple[Array, Array]:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=self.c, class_weight="balanced", max_iter=2000, tol=1e-5).fit(features, labels)
        if labels.max() == 1:  # For two classes, scikit-learn keeps only their difference.
            halves = np.array([-0.5, 0.5])
            return model.coef_.T * halves, model.intercept_ * halves
        return model.coef_.T, model.intercept_

    @planning
    def describe_solver(self) -> str:
        return f"multinomial logistic regression (C = {self.c:g})"

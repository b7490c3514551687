"""A one-against-rest linear SVM with the squared hinge: the problem that scikit-learn's LinearSVC solves."""

from typing import ClassVar, Literal

from pydantic import Field

from voxlens.decoding.linear.decoder import LinearDecoder
from voxlens.options import planning
from voxlens.types import Array


class SVMDecoder(LinearDecoder):
    span_slack: ClassVar[int] = 2  # The solver forms its own Gram matrix, so gains less from a span.

    kind: Literal["svm"] = "svm"
    c: float = Field(default=1.0, gt=0)
    """The inverse of the penalty, scikit-learn's `C`."""

    def solve(self, features: Array, labels: Array, dimensions: int) -> tuple[Array, Array]:
        from voxlens.decoding.linear.svm_solver import fit

        return fit(features, labels, self.c)

    @planning
    def describe_solver(self) -> str:
        return f"a one-against-rest linear SVM with the squared hinge (C = {self.c:g})"

"""The options and the solver of a linear decoder, which is all that fitting a fold needs."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, model_validator

from voxlens.decoding.decoder import StudyDecoder
from voxlens.errors import InputError
from voxlens.options import Count
from voxlens.types import Array

if TYPE_CHECKING:
    pass

COUNTS = (50, 100, 200, 500, 1000, 2000)  # What `voxels: auto` tries, besides all of them.


class LinearMethod(StudyDecoder):
    # Up to so many voxels a trial, the solver is given the voxels themselves, and not coordinates in their span.
    span_slack: ClassVar[int] = 1
    effort: ClassVar[float] = 1  # How long a fit takes beside the SVM's.

    select: Literal["anova", "stability", "none"] = "anova"
    """Ranks voxels by F-test, or by stability across runs."""
    voxels: Count | Literal["auto"] = "auto"
    """How many voxels to keep; `auto` chooses in inner folds."""
    align: bool = False
    """Aligns subjects by a shared response, in splits across subjects."""
    shared_features: int = Field(default=30, ge=2)
    """The dimensions of that shared response."""
    calibration_runs: int | None = Field(default=None, ge=1)
    """How many of a new subject's first runs align them and are not scored; by default half."""

    @abstractmethod
    def solve(self, features: Array, labels: Array, dimensions: int) -> tuple[Array, Array]:
        """Return (features, classes) weights and (classes,) intercepts, with every class counting alike.

        `features` is (trials, features): the selected voxels, or a rotation of them that keeps all inner products
        between trials. `dimensions` counts those voxels. `labels` numbers the classes from 0.
        """

    @model_validator(mode="after")
    def _a_count_needs_a_ranking(self) -> Self:
        if self.select == "none" and self.voxels != "auto":
            raise InputError("`voxels` needs a way to `select` them.")
        return self

"""How brains are compared with models. Each job takes only the part that changes its result."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from voxlens.errors import InputError
from voxlens.files.names import Wanted, as_stimuli
from voxlens.options import Options
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Criterion

KEPT_RESAMPLES = 200  # Of the stimuli, for contrasts, which need only their variance.


class Measuring(Options):
    exclude: Annotated[tuple[str, ...], AfterValidator(as_stimuli)] = ()
    """Stimuli to leave out."""
    distance: Literal["auto", "crossrun", "correlation", "euclidean", "crossnobis"] = "auto"
    """Between brain patterns. `auto` is `crossrun` for a subject who has every stimulus in two runs or more;
    otherwise, and under `dbrda`, it is `correlation`."""
    regression: Literal["pearson", "rank"] = "pearson"
    """Regresses the dissimilarities or their ranks."""
    min_voxels: int = Field(default=3, ge=1)
    """A searchlight or region with fewer voxels is NaN."""

    @property
    def rank(self) -> bool:
        return self.regression == "rank"

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.exclude)


class Fitting(Options):
    method: Literal["rdm", "dbrda"] = "rdm"
    """Regression on RDMs, or distance-based redundancy analysis."""
    coordinates: int | None = Field(default=None, ge=1)
    """Principal coordinates per model under `dbrda`. By default those with 80% of its variance, at most n / 5."""


class Method(Measuring, Fitting, Neighbourhood, Criterion):
    noise_ceiling: bool = True
    """Writes noise-ceiling maps."""

    @model_validator(mode="after")
    def _dbrda_takes_squared_distances(self) -> Self:
        if self.method == "dbrda" and (self.rank or self.distance in ("crossrun", "crossnobis")):
            raise InputError(
                "`dbrda` divides by the sum of squared distances, so it takes no ranks, crossrun or crossnobis."
            )
        return self

    @property
    def measuring(self) -> Measuring:
        part = self.part(Measuring)
        return part.but(distance="correlation") if (self.method, self.distance) == ("dbrda", "auto") else part


def tested_measure(rank: bool) -> str:
    """Name the similarity that the permutation tests use, which follows the regression."""
    return "spearman" if rank else "pearson"

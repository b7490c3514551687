"""The options of a decoding analysis."""

from typing import Self

from pydantic import Field, model_validator

from voxlens import limits
from voxlens.decoding.splits import SCHEMES, SplitName
from voxlens.decoding.target import Target
from voxlens.errors import InputError
from voxlens.options import Distinct, File
from voxlens.results.analysis import AnalysisOptions
from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Correcting, Criterion


class DecodingOptions(AnalysisOptions, Target, Neighbourhood, Correcting):
    decoders: Distinct[str] = Field(default=("auto",), min_length=1)
    """Names of decoders, or kinds with their defaults. The others are compared with the first."""
    searchlight: bool = False
    """Maps the accuracy around every voxel. The whole mask is decoded only without a searchlight or regions."""
    splits: Distinct[SplitName] = ()
    """By default `runs` and, where every class has several stimuli and nothing is cross-decoded, `stimuli`.
    The `given` splits stand for a scikit-learn splitter in Python."""
    repeats: int = Field(default=10, ge=1)
    """Random test sets of the `paper` and `paper-pooled` splits."""
    permutations: int = Field(default=200, ge=0, le=limits.DRAWS)
    """For p-values; 0 gives none."""
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The level at which the report and the table of clusters call a result significant."""
    save: bool = False
    """Also trains on all of each subject's trials, and saves the decoder and its map."""
    features: File | None = None
    """Features of the stimuli, for Mitchell's leave-two-words-out test."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.searchlight and (self.radius or self.width != 3):
            raise InputError("`radius` and `width` need `searchlight: true`.")
        if self.train and any(SCHEMES[split].is_repeated for split in self.splits):
            raise InputError("a cross-decoding holds out runs, stimuli or people. Leave out the paper's splits.")
        for option in ("save", "features"):
            if getattr(self, option) and (self.region_images or self.train):
                raise InputError(
                    f"`{option}` uses the whole mask and all trials. Give it an analysis without regions or `train`."
                )
        return self

    @property
    def uses_whole_mask(self) -> bool:
        return self.searchlight or not self.region_images

    @property
    def criterion(self) -> Criterion:
        # The data count as a draw. The criterion only words the count, so one fewer at the limit changes no result.
        draws = min(self.permutations + 1, limits.DRAWS) if self.permutations else 0
        return Criterion(draws=draws, alpha=self.alpha, **dict(self.part(Correcting)))

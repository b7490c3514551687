"""The options of an encoding analysis."""

from pydantic import Field

from voxlens.encoding.options import Method
from voxlens.options import Distinct, File
from voxlens.results.analysis import AnalysisOptions


class EncodingOptions(AnalysisOptions, Method):
    models: Distinct[str] = Field(min_length=1)
    """Names of models that have features. A sweep's points all join this one analysis."""
    images: File | None = None
    """The folder of stimuli, for image models. A file's name without its suffix is its stimulus."""
    save: bool = False
    """Also fits all models together to all of each subject's stimuli, and saves them for `voxlens apply`."""

    @property
    def excluded(self) -> tuple[str, ...]:
        return self.exclude


class EncodingPoint(EncodingOptions):
    """An analysis with its sweeps' points spelt out."""

    families: dict[str, str]

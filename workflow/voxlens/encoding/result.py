"""What an encoding analysis found."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxlens.encoding.result_files import EncodingFiles
from voxlens.encoding.saved import Encoder
from voxlens.errors import InputError
from voxlens.models.held import as_features
from voxlens.report.shown import ShownResult
from voxlens.results.result import Table
from voxlens.results.units import unit_of

if TYPE_CHECKING:
    from voxlens.report.account import Account
    from voxlens.report.data import DataReport
    from voxlens.report.figures import Figures


class EncodingResult(ShownResult[EncodingFiles]):
    """What an encoding analysis found. The tables have the names and columns of [the workflow's files](results.md).

    Attributes
    ----------
    group : DataFrame
        A row for each region, model and effect: the mean held-out r and R², with intervals and p.
    scores : DataFrame
        A row for each subject, region and model: the held-out R² `total`, `unique` and `combined`, their r (`total_r`
        and so on), `pairwise`, and their p.
    clusters, models : DataFrame
        The clusters of the maps, and the numbers that the map `best` gives the models.
    maps : dict from name to image
        Such as `<model>_unique_pfwe`; without positions, arrays of shape (voxels,).
        They are the group's, or the one subject's.
    subjects : dict from name to result
        Each subject's rows and maps, as a result of the same type.
    finding : str
        What the report's first screen says. A notebook shows it with the figure.
    """

    described_by = EncodingFiles

    group = Table()
    scores = Table()
    clusters = Table()
    models = Table()

    @cached_property
    def _encoder(self) -> Encoder:
        unit = unit_of(self.only_subject)
        if unit in self.held.get("fits", {}):
            step = self.held["fits"][unit]
            dataset = self.folder.moved(step.dataset)
            return Encoder.fit(step.model_copy(update={"dataset": dataset}).problem())
        if not (saved := self.located(Path(unit, "model.npz"))).is_file():
            raise InputError(f"'{self.name}' saved no model. Run it with `save: true`.")
        return Encoder.load(saved)

    def predict(self, models: Mapping[str, Any]) -> Any:
        """Predict one subject's responses to new stimuli, from all models fitted together to all stimuli.

        Parameters
        ----------
        models : dict from name to features
            As in `encode`, for the new stimuli. Their order is that of the first model.

        Returns
        -------
        4D image, or array of shape (stimuli, voxels)
            A response to each stimulus.
        """
        if not models:
            raise InputError("`models` is empty. Give at least one, by its name.")
        tables = {str(name): as_features(model, f"Model '{name}'") for name, model in models.items()}
        return self.as_given(self._encoder.predict(tables).image())

    def account(self, data: "DataReport", figures: "Figures") -> "Account[EncodingFiles]":
        from voxlens.encoding.words.account import EncodingAccount

        return EncodingAccount(self, data, figures)

    @classmethod
    def methods(cls, accounts: Sequence[Any]) -> list[str]:
        from voxlens.encoding.words.methods import encoding_methods

        return encoding_methods(accounts)

"""A result that tells its finding and draws its figure, in the report and in a notebook."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from voxlens.report.content import Section
from voxlens.report.nouns import worded_section
from voxlens.results.result import Files, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from voxlens.report.account import Account
    from voxlens.report.data import DataReport
    from voxlens.report.figures import Figures


class ShownResult(Result[Files]):
    """Planning imports this, so all that draws is imported only once it is needed."""

    @abstractmethod
    def account(self, data: "DataReport", figures: "Figures") -> "Account[Files]": ...

    @classmethod
    @abstractmethod
    def methods(cls, accounts: Sequence[Any]) -> list[str]:
        """Return the paragraphs of the methods text for these accounts of its kind."""

    @cached_property
    def _account(self) -> "Account[Files]":
        from voxlens.report.data import DataReport
        from voxlens.report.figures import Figures

        dataset = self.files.options.dataset
        return type(self)(self.folder, self.section, self.name).account(
            DataReport(dataset, self.folder.data(dataset)), Figures()
        )

    @cached_property
    def _section(self) -> Section:
        from voxlens.report.account import Page
        from voxlens.report.figures import styled

        with styled():
            return worded_section(self._account.noted_section(Page()), self._account.noun)

    @property
    def finding(self) -> str:
        return self._section.in_words[1]

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Draw the report's figure: the scores by region or, where there are only maps, the leading one.

        Parameters
        ----------
        axes : matplotlib Axes, optional
            Where to draw. A map's views take their place. By default there is a new figure.

        Returns
        -------
        Axes
            Those of the scores, or of a map's first view.
        """
        from voxlens.report.notebook import plot

        return plot(self._account, self.unit, axes)

    def _repr_html_(self) -> str | None:
        from voxlens.report.notebook import as_html

        return as_html(self._account, self._section, self.unit) if self.folder.is_described else None

    def __repr__(self) -> str:
        whose = f" of {self.unit}" if self.unit else ""
        return f"<{type(self).__name__} '{self.name}'{whose}: tables {', '.join(self.table_names)}>"

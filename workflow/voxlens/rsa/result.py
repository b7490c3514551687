"""What a model comparison found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from voxlens.report.shown import ShownResult
from voxlens.results.result import Table
from voxlens.rsa.result_files import ComparisonFiles

if TYPE_CHECKING:
    from voxlens.report.account import Account
    from voxlens.report.data import DataReport
    from voxlens.report.figures import Figures


class ComparisonResult(ShownResult[ComparisonFiles]):
    """What a model comparison found. The tables have the names and columns of [the workflow's files](results.md).

    Attributes
    ----------
    partition : DataFrame
        A row for each subject, region and model: the signed effects `r` and `partial`, their p-values, and shares of
        variance.
    partition_group : DataFrame
        The group's means and tests.
    similarity, similarity_group, model_comparisons : DataFrame
        Each model's similarity with the noise ceiling, for each subject and for the group, and the models' differences.
    regions : DataFrame
        How many searchlights of each region are significant for each model's unique variance, and their peak.
    clusters : DataFrame
        The same by cluster.
    maps : dict from name to image
        Searchlight maps, such as `<model>_partial` and `<model>_unique_pfwe`.
        They are the group's, or the one subject's.
    subjects : dict from name to result
        Each subject's rows and maps, as a result of the same type.
    finding : str
        What the report's first screen says. A notebook shows it with the figure.
    """

    described_by = ComparisonFiles

    partition = Table()
    partition_group = Table()
    similarity = Table()
    similarity_group = Table()
    model_comparisons = Table()
    regions = Table()
    clusters = Table()

    def account(self, data: "DataReport", figures: "Figures") -> "Account[ComparisonFiles]":
        from voxlens.rsa.words.account import ComparisonAccount

        return ComparisonAccount(self, data, figures)

    @classmethod
    def methods(cls, accounts: Sequence[Any]) -> list[str]:
        from voxlens.rsa.words.methods import comparison_methods

        return comparison_methods(accounts)

"""What such an analysis found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from voxlens.measures.result_files import MeasureFiles
from voxlens.report.shown import ShownResult
from voxlens.results.result import Table

if TYPE_CHECKING:
    from voxlens.report.account import Account
    from voxlens.report.data import DataReport
    from voxlens.report.figures import Figures


class MeasureResult(ShownResult[MeasureFiles]):
    described_by = MeasureFiles

    group = Table()
    scores = Table()
    clusters = Table()

    def account(self, data: "DataReport", figures: "Figures") -> "Account[MeasureFiles]":
        from voxlens.measures.words import MeasureAccount

        return MeasureAccount(self, data, figures)

    @classmethod
    def methods(cls, accounts: Sequence[Any]) -> list[str]:
        return [" ".join(account.methods()) for account in accounts]

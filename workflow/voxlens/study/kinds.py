"""The analyses that a config can hold. This table is all that a study knows of them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voxlens.study.analysis import Analysis

ANALYSES = (
    "voxlens.decoding.plan.analysis:Decoding",
    "voxlens.rsa.plan.responses:ResponseComparison",
    "voxlens.encoding.plan.analysis:EncodingAnalysis",
)


def analysis_kinds() -> dict[str, type["Analysis"]]:
    """Return them by the keys of their sections."""
    return {kind.section: kind for kind in map(resolve_name, ANALYSES)}

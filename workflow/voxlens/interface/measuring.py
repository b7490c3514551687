"""`voxlens.measure`: any analysis that is defined by its effect and its null."""

from typing import Any

from voxlens.interface.call import Call
from voxlens.measures.result import MeasureResult
from voxlens.study.entries import known
from voxlens.study.kinds import analysis_kinds


def measure(
    section: str,
    responses: Any,
    trials: Any,
    *,
    mask: Any = None,
    mesh: Any = None,
    regions: Any = None,
    space: str | None = None,
    name: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> MeasureResult:
    """Run an analysis that was [added as a measure](contributing.md#adding-an-analysis).

    Parameters
    ----------
    section : str
        Its key in a config.
    responses : image, array, or a dictionary of them by subject
        One volume or row for each trial.
    trials : DataFrame with a row for each trial
        Its `run`, its `stimulus`, and any other columns that the analysis reads.
    mask : image or masker, optional
        The voxels to use.
    mesh : optional
        The surfaces of data on the cortex, as in `decode`.
    regions : dict or masker, optional
        Masks by name, or an atlas.
    space : str, optional
        The name of a space that the subjects share, or "native".
    name : str, optional
        The analysis's name, from which its seeds follow.
    seed : int, default=0
        Of the null's draws.
    threads : int, optional
        By default all.
    **options
        Those of its entries in a config.

    Returns
    -------
    result
        As `load` gives it, with the tables `group`, `scores` and `clusters`.
    """
    known(section, "sections", analysis_kinds())
    call = Call.on(section, name, responses)
    call.hold(call.read(responses, mask, mesh, {}, trials), space)
    return call.run(options | call.places(regions), seed, threads)[0]

"""Phrases of the methods text that all analyses share."""

from voxlens.spaces.options import Neighbourhood
from voxlens.stats.options import Correcting

_CORRECTIONS = {
    "max": "the maximum statistic",
    "cluster": "the maximum cluster size, at a cluster-forming tail of {cluster_threshold:g}",
    "tfce": "threshold-free cluster enhancement (Smith and Nichols 2009)",
}


def searchlight_phrase(near: Neighbourhood) -> str:
    shape = f"a sphere of {near.radius:g} mm radius" if near.radius else f"a cube of {near.width**3} voxels"
    return f"{shape} around each voxel (Kriegeskorte et al. 2006)"


def correction_phrase(options: Correcting | None) -> str:
    """Describe a map's correction or, given None, that over regions."""
    return _CORRECTIONS[options.correction].format(**dict(options)) if options else _CORRECTIONS["max"]

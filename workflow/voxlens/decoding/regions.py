"""Cut a sample into the regions that its subjects have."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from voxlens.decoding.sample import Sample
from voxlens.spaces.atlases import Regions


def by_region(sample: Sample, regions: Mapping[str, Regions], aligned: bool) -> Iterator[tuple[str, Sample | None]]:
    """Yield each region's sample, or None if it has no features, given each subject's regions.

    One decoder for several subjects takes the features that are in everybody's region or, if it aligns them, in each's.
    """
    for name in dict.fromkeys(name for theirs in regions.values() for name in theirs):
        each = {subject: theirs.get(name, np.empty(0, int)) for subject, theirs in regions.items()}
        if aligned and len(each) > 1:
            yield name, sample.at_each(each) if all(map(len, each.values())) else None
        elif len(shared := reduce(np.intersect1d, each.values())) == sample.space.size:
            yield name, sample
        else:
            yield name, sample.at(shared) if len(shared) else None

"""What the methods texts of all analyses share."""

from collections.abc import Iterable, Mapping, Sequence

from voxlens.datasets.conditions import Selection, in_words
from voxlens.errors import counted, in_prose
from voxlens.spaces.options import Neighbourhood
from voxlens.spaces.places import WHOLE
from voxlens.spaces.space import Noun
from voxlens.spaces.surface import GRAYORDINATE, RADIUS
from voxlens.stats.options import Correcting

MAXIMUM = "the maximum statistic (Nichols and Holmes 2002)"
STEP_DOWN = "the step-down maximum statistic (Westfall and Young 1993)"
HOLM = "Holm's method (Holm 1979)"


def paragraph(sentences: Mapping[str, Iterable[str]]) -> str:
    """Join each analysis's sentences, saying each once. One that does not hold for all names its analyses."""
    holders: dict[str, list[str]] = {}
    for analysis, theirs in sentences.items():
        for sentence in dict.fromkeys(theirs):
            holders.setdefault(sentence, []).append(analysis)
    return " ".join(
        sentence if len(names) == len(sentences) else f"{sentence[:-1]} (for {in_prose(map(quoted, names))})."
        for sentence, names in holders.items()
    )


def quoted(name: str) -> str:
    return f"“{name}”"


def span(counts: Iterable[int]) -> str:
    """Give one number, or their range."""
    counts = list(counts)
    return " to ".join(dict.fromkeys(f"{count:,}" for count in (min(counts), max(counts))))


def data_phrase(dataset: str, subjects: Sequence[str], only: Selection) -> str:
    subset = f", in the trials with {in_words(only)}," if only else ""
    return f"{counted(len(subjects), 'subject')} of {quoted(dataset)}{subset}"


def regions_phrase(regions: Iterable[str]) -> str:
    if (regions := list(dict.fromkeys(regions))) == [WHOLE]:
        return "the whole mask"
    return (
        f"the region{'s' if len(regions) > 1 else ''} {in_prose(regions)}"
        if len(regions) <= 8
        else f"{len(regions)} regions"
    )


def searchlight_phrase(near: Neighbourhood, noun: Noun) -> str:
    if noun != Noun():
        disc = f"a geodesic disc of {near.radius or RADIUS:g} mm radius around each vertex (Oosterhof et al. 2011)"
        return f"a searchlight, {disc}" + (
            " or such a sphere within a subcortical structure" if noun == GRAYORDINATE else ""
        )
    shape = f"a sphere of {near.radius:g} mm radius" if near.radius else f"a cube of {near.width**3} voxels"
    return f"a searchlight, {shape} around each voxel (Kriegeskorte et al. 2006)"


def correction_phrase(options: Correcting, noun: Noun) -> str:
    phrase = {
        "max": MAXIMUM,
        "cluster": f"the maximum cluster size, at a cluster-forming tail of {options.cluster_threshold:g}",
        "tfce": "threshold-free cluster enhancement (Smith and Nichols 2009)",
    }[options.correction]
    if noun == Noun():
        return phrase
    by_area = "" if options.correction == "max" else ", with vertices weighed by their area"
    return f"{phrase}{by_area}, over both hemispheres{' and the subcortex' if noun == GRAYORDINATE else ''} at once"


def named_region(region: str) -> str:
    return "the whole mask" if region == WHOLE else f"“{region}”" if " " in region or region.istitle() else region

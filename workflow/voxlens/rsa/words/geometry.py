"""The brain's own geometry in the best regions: its RDM, and the stimuli laid out by it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.distance import squareform

from voxlens.errors import InputError, counted
from voxlens.files.matrices import RDM
from voxlens.files.names import stimulus_name
from voxlens.files.storage import load_arrays
from voxlens.models.images import read_colour
from voxlens.report.content import Gallery, Section
from voxlens.report.figures import Figures
from voxlens.rsa.design import MIN_STIMULI
from voxlens.rsa.result_files import RegionResultFiles
from voxlens.rsa.words.figures import mds_figure, rdm_figure
from voxlens.types import Array

MOST_REGIONS = 3
THUMBNAIL = 96  # Pixels.


def geometry_section(
    name: str,
    results: RegionResultFiles,
    regions: Mapping[str, list[str]],
    best: Sequence[str],
    order: Sequence[str],
    figures: Figures,
    simulated: bool,
) -> list[Section]:
    """`regions` lists each subject's, in the order of their RDMs."""
    drawn, thumbnails = _mean_rdms(results.people, regions, best[:MOST_REGIONS], order), _thumbnails(results.images)
    notes = [f"Each RDM is the mean over {counted(len(results.people), 'subject')}."] if len(results.people) > 1 else []
    notes += [f"These are the {len(drawn)} regions with the best fits."] if len(best) > len(drawn) else []
    section = Section("The brain's geometry", [" ".join(notes)] if notes else [])
    for number, (region, rdm) in enumerate(drawn.items(), start=1):
        matrix = figures.add(rdm_figure(rdm), f"{name}_brain_{number}", f"RDM of {region}", simulated)
        layout = figures.add(mds_figure(rdm, thumbnails), f"{name}_mds_{number}", f"MDS of {region}", simulated)
        section.blocks.append(Gallery([matrix, layout]))
    return [section] if drawn else []


def _mean_rdms(
    people: Mapping[str, str], regions: Mapping[str, list[str]], wanted: Sequence[str], order: Sequence[str]
) -> dict[str, RDM]:
    """Average over the stimuli that all have."""
    stimuli = {unit: load_arrays(path, skipping="rdms")[0]["stimuli"] for unit, path in people.items()}
    shared = set.intersection(*({name.casefold() for name in names} for names in stimuli.values()))
    if len(order := [name for name in order if name.casefold() in shared]) < MIN_STIMULI:
        return {}
    sums, counts = dict.fromkeys(wanted, np.zeros(1)), dict.fromkeys(wanted, 0)
    for unit, path in people.items():
        for region, pairs in zip(regions[unit], load_arrays(path)[1]["rdms"]):
            if region in wanted and np.isfinite(pairs).all():
                sums[region] = sums[region] + RDM(stimuli[unit], squareform(pairs)).pairs(order)
                counts[region] += 1
    return {region: RDM(order, squareform(sums[region] / count)) for region, count in counts.items() if count}


def _thumbnails(files: Sequence[str]) -> dict[str, Array]:
    """A file that no model read may be damaged, and its stimulus is then drawn as its name."""
    thumbnails = {}
    for file in files:
        with suppress(InputError):
            image = Image.fromarray((255 * read_colour(file, THUMBNAIL)).clip(0, 255).astype(np.uint8).squeeze())
            image.thumbnail((THUMBNAIL, THUMBNAIL))
            thumbnails[stimulus_name(Path(file).name).casefold()] = np.asarray(image.convert("RGB"))
    return thumbnails

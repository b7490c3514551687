"""False-positive rates and power of the searchlight tests, on simulated voxels."""

import argparse

import numpy as np

from harness import processes, real_data, show
from null_maps import Scenario, outcomes, rejections, unit_rows, usual_test
from voxlens.models.images import find_images
from voxlens.parallel import in_threads
from voxlens.study.config import model_settings
from voxlens.types import Array

USUAL_MAPS = 100
# A name, the scenario, and for the real models of the scenes the target and its rival.
CASES = [
    ("Noise only", Scenario(), ""),
    ("Strong rival", Scenario(rival=2), ""),
    ("Smooth noise, rival", Scenario(rival=1, smoothing=1), ""),
    ("Three models", Scenario(rival=1, rivals=2), ""),
    ("Run offsets, stimuli split between runs, rival", Scenario(rival=1, runs="split"), ""),
    ("Real models: HMAX tested, bag of words drives", Scenario(rival=2), "hmax bow"),
    ("Real models: bag of words tested, HMAX drives", Scenario(rival=2), "bow hmax"),
    ("Total: noise only", Scenario(test="total"), ""),
    ("Total: run offsets, stimuli split between runs", Scenario(test="total", runs="split"), ""),
    ("Total: run offsets, stimuli in random runs", Scenario(test="total", runs="random"), ""),
    ("Run offsets, stimuli in random runs, rival", Scenario(rival=1, runs="random"), ""),
    ("Euclidean distance, strong rival", Scenario(rival=2, distance="euclidean"), ""),
    ("Crossrun, strong rival", Scenario(rival=2, distance="crossrun"), ""),
    ("Crossrun, HMAX drives", Scenario(rival=2, distance="crossrun"), "bow hmax"),
    ("Crossrun, bag of words drives", Scenario(rival=2, distance="crossrun"), "hmax bow"),
    ("Crossrun, stimuli split between runs, rival", Scenario(rival=1, runs="split", distance="crossrun"), ""),
    ("Crossrun, stimuli in random runs, rival", Scenario(rival=1, runs="random", distance="crossrun"), ""),
    ("Crossrun, total: stimuli in random runs", Scenario(test="total", runs="random", distance="crossrun"), ""),
    ("Crossnobis, strong rival", Scenario(rival=2, distance="crossnobis"), ""),
    ("Rank regression, strong rival", Scenario(rival=2, rank=True), ""),
    ("Cluster correction, smooth noise, rival", Scenario(rival=1, smoothing=1, correction="cluster"), ""),
    ("TFCE, smooth noise, rival", Scenario(rival=1, smoothing=1, correction="tfce"), ""),
    ("Hard: rectified response to a strong rival", Scenario(rival=2, response="rectified"), ""),
    ("Hard: the same, bag of words drives", Scenario(rival=2, response="rectified"), "hmax bow"),
    ("Hard: the same, HMAX drives", Scenario(rival=2, response="rectified"), "bow hmax"),
    ("Hard: unequal weights on a strong rival", Scenario(rival=2, response="unequal"), ""),
    ("Hard: the same, bag of words drives", Scenario(rival=2, response="unequal"), "hmax bow"),
    ("Power: weak target", Scenario(target=0.25), ""),
    ("Power: weak target, strong rival", Scenario(target=0.25, rival=2), ""),
    ("Power: the same, crossrun", Scenario(target=0.25, rival=2, distance="crossrun"), ""),
    ("Power: target of twice that, strong rival", Scenario(target=0.5, rival=2), ""),
]


def scene_features() -> dict[str, Array]:
    """Both models at the paper's settings, on the 72 scenes."""
    stimuli, others = (find_images(real_data(f"scenes/{folder}")) for folder in ("stimuli", "dictionary"))
    features = {}
    for kind in ("hmax", "bow"):
        model = model_settings(kind)
        extract = model.extractor(model.learn(others, 0))
        features[kind] = unit_rows(np.array([found.values for found in in_threads(extract, stimuli)], float))
    return features


def case(number: int, maps: int, real: dict[str, Array]) -> dict:
    name, scenario, models = CASES[number]
    given = [real[kind] for kind in models.split()]
    ours, usual = outcomes(scenario, maps, number, given), outcomes(scenario, USUAL_MAPS, number, given, usual_test)
    headings = ("Per centre", "Per map", "Usual: per centre", "Usual: per map")
    return {"Case": name, "Maps": maps} | dict(zip(headings, (*rejections(ours), *rejections(usual))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=int, default=1000, help="for the first seven cases; the others take 30%")
    maps, real = parser.parse_args().maps, scene_features()
    with processes() as pool:
        jobs = [pool.submit(case, number, maps if number < 7 else maps * 3 // 10, real) for number in range(len(CASES))]
        show("Share of p ≤ .05, on simulated voxels", [job.result() for job in jobs])

"""The searchlight against rsatoolbox, on the same simulated input and threads; and its scaling and memory."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from harness import peak_gigabytes, show, timed
from voxlens.parallel import blocks, in_threads, usable_threads
from voxlens.rsa.design import Design
from voxlens.rsa.inference import infer
from voxlens.rsa.partition import partition
from voxlens.rsa.patterns import Patterns
from voxlens.rsa.searchlight import Searchlight
from voxlens.stats.correction import Correction
from voxlens.types import Array

PEER_CENTRES, PEER_CROSSNOBIS = 6000, 200


class Input:
    def __init__(self, centres: int = 60_000, stimuli: int = 72, runs: int = 1) -> None:
        rng, side = np.random.default_rng(0), int((2 * centres) ** (1 / 3)) + 2
        depth = np.linalg.norm(np.indices((side,) * 3) - side / 2, axis=0)
        self.mask = np.argsort(np.argsort(depth, axis=None)).reshape(depth.shape) < centres
        self.responses = rng.standard_normal((stimuli * runs, centres), np.float32)
        self.stimuli, self.runs = np.tile(np.arange(stimuli), runs), np.repeat(np.arange(runs), stimuli)
        self.models = {name: pdist(rng.normal(size=(stimuli, 50)), "correlation") for name in "ab"}

    def searchlight(self, distance: str = "auto") -> Searchlight:
        trials = pd.DataFrame({"run": self.runs, "stimulus": [f"{number:04}" for number in self.stimuli]})
        return Searchlight.over(Patterns.of(self.responses, trials), self.mask, distance=distance)

    def effects(self, distance: str = "auto") -> dict[str, Array]:
        return partition(self.searchlight(distance), Design(self.models))

    def corrected(self, method: str = "max") -> None:
        self.effects()
        infer(self.searchlight(), Design(self.models), 1000, Correction(method, self.mask))

    def rdms(self) -> None:
        light = self.searchlight()
        for _ in in_threads(light.__getitem__, blocks(len(light), 128)):
            pass


def peer_rdms(data: Input, members: Array) -> object:
    from rsatoolbox.util.searchlight import get_searchlight_RDMs

    return get_searchlight_RDMs(data.responses, np.arange(len(members)), members, data.stimuli, verbose=False)


def peer_fits(data: Input, rdms: object, jobs: int) -> list:
    from rsatoolbox.inference import eval_fixed
    from rsatoolbox.model import ModelFixed
    from rsatoolbox.util.searchlight import evaluate_models_searchlight

    return evaluate_models_searchlight(
        rdms, [ModelFixed(*model) for model in data.models.items()], eval_fixed, n_jobs=jobs
    )


def peer_crossnobis(data: Input, members: Array) -> None:
    from rsatoolbox.data import Dataset, prec_from_measurements
    from rsatoolbox.rdm import calc_rdm

    for voxels in members:
        local = Dataset(data.responses[:, voxels], obs_descriptors={"stimulus": data.stimuli, "run": data.runs})
        calc_rdm(local, "crossnobis", "stimulus", prec_from_measurements(local, "stimulus"), cv_descriptor="run")


def against_peer() -> None:
    data, repeated = Input(), Input(runs=9)
    small = Input(200, runs=9)
    small.corrected("tfce"), small.corrected("cluster"), small.effects("crossnobis")  # Compile first.
    members = data.searchlight().members
    whole = np.flatnonzero((members >= 0).all(axis=1))[:PEER_CENTRES]
    rdm_time, rdms = timed(lambda: peer_rdms(data, members[whole]))
    fits = [timed(partial(peer_fits, data, rdms, jobs)) for jobs in (1, usable_threads())]
    theirs = np.array([result.evaluations.ravel()[0] for result in fits[0][1]])
    np.testing.assert_allclose(data.effects()["a_total"][whole], theirs**2, atol=1e-5)
    rdm_time, fit_time = (seconds * len(members) / PEER_CENTRES for seconds in (rdm_time, min(t for t, _ in fits)))
    repeated_time = timed(lambda: peer_rdms(repeated, members[whole]))[0] * len(members) / PEER_CENTRES
    noise_time = (
        timed(lambda: peer_crossnobis(repeated, members[whole[:PEER_CROSSNOBIS]]))[0] * len(members) / PEER_CROSSNOBIS
    )

    def row(work: str, ours: Callable, peer: float, repeats: int = 1) -> dict:
        seconds = timed(ours, repeats)[0]
        return {"Work": work, "voxlens, s": seconds, "rsatoolbox, s": round(peer), "Ratio": peer / seconds}

    rows = [row("RDMs", data.rdms, rdm_time, 3), row("Effect maps", data.effects, rdm_time + fit_time, 3)]
    rows += [
        row(f"Effects and 1,000 draws, {m}", partial(data.corrected, m), rdm_time + fit_time)
        for m in ("max", "cluster", "tfce")
    ]
    rows.append(row("The same, max, with 9 runs", repeated.corrected, repeated_time + fit_time, 2))
    rows.append(row("Crossnobis effect maps, 9 runs", partial(repeated.effects, "crossnobis"), noise_time))
    show(f"72 stimuli, 60,000 centres, two models, {usable_threads()} threads", rows)


def scaling() -> None:
    rows = []
    sizes = [(6000, 72, 1, "max"), (60_000, 72, 1, "max"), (60_000, 72, 9, "max"), (60_000, 72, 9, "tfce")]
    for size in [*sizes, (2000, 720, 1, "max")]:
        command = [sys.executable, __file__, "--one", *map(str, size)]
        seconds, gigabytes = map(float, subprocess.check_output(command, stderr=subprocess.DEVNULL).split())
        rows.append(
            dict(zip(["Centres", "Stimuli", "Runs", "Correction", "Seconds", "Peak GB"], [*size, seconds, gigabytes]))
        )
    show("Effects and 1,000 draws, each in a process of its own", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one", nargs=4, metavar=("CENTRES", "STIMULI", "RUNS", "CORRECTION"), help="time one size")
    if one := parser.parse_args().one:
        Input(200, runs=int(one[2])).corrected(one[3])
        print(timed(partial(Input(*map(int, one[:3])).corrected, one[3]))[0], peak_gigabytes())
    else:
        scaling()  # First, since a child process starts with its parent's peak memory.
        against_peer()

"""One subject's tests and the group's, in regions and in searchlights alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxlens.files.storage import load_arrays, save_arrays
from voxlens.measures.result_files import GROUP_TESTS
from voxlens.parallel import blocks
from voxlens.spaces.loading import stored_space
from voxlens.spaces.overlap import shared_space
from voxlens.spaces.space import Space
from voxlens.stats.correction import TABLE, Correction, Outcome, Tally
from voxlens.stats.intervals import agreeing, over_people
from voxlens.stats.options import Correcting
from voxlens.stats.people import testable
from voxlens.stats.pooled import BLOCK, Pooled
from voxlens.stats.pvalues import standardised
from voxlens.types import Array, PathLike


@dataclass(frozen=True, eq=False)
class Drawn:
    """One subject's effect and null at each place."""

    values: Array  # (places, draws), the data first.
    space: Space
    regions: dict[str, int]  # Their sizes. Without any, the places are the space's searchlights.
    withheld: str | None
    simulated: bool

    def save(self, path: PathLike) -> None:
        facts = {"regions": self.regions, "withheld": self.withheld, "simulated": self.simulated}
        save_arrays(path, facts, values=self.values, **self.space.arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Drawn":
        facts, arrays = load_arrays(path, mapping="values")
        return cls(arrays["values"], stored_space(arrays), **facts)

    def tests(self, correction: Correction, threads: int | None) -> dict[str, Array]:
        places, draws = self.values.shape
        outcome = Outcome.void(places, self.withheld or "")
        if draws > 1 and not self.withheld:
            tally = Tally(places, draws, correction)
            for part in blocks(places, BLOCK):
                z = standardised(np.nan_to_num(self.values[part]))
                tally.add(part, z, np.isfinite(self.values[part, 0]))
            outcome = tally.finish(1 / draws, threads)
        return {"effect": self.values[:, 0], "p": outcome.p, "pfwe": outcome.pfwe}


class Group:
    def __init__(self, people: Sequence[Drawn], draws: int, seed: int, threads: int | None) -> None:
        self.people = testable(people, lambda person: person.withheld)
        self.withheld = next(filter(None, (person.withheld for person in self.people)), None)
        self.draws, self.seed, self.threads = draws, seed, threads

    def _tests(self, pooled: Callable[[], Pooled], places: int, correction: Correction) -> dict[str, Array]:
        if self.withheld or not self.draws or len(self.people) < 2:
            return dict.fromkeys(GROUP_TESTS, np.full(places, np.nan))
        found = pooled().test(self.draws, correction, self.seed, self.threads)[0].maps()
        return {name: found[name] for name in GROUP_TESTS}

    def maps(self, correcting: Correcting) -> tuple[Space, dict[str, Array]]:
        """Return the features that all have, and the maps there."""
        space = shared_space([person.space for person in self.people])
        own = [(person.values, space.positions_in(person.space)) for person in self.people]
        effect = np.mean([values[at, 0] for values, at in own], axis=0)
        tests = self._tests(
            lambda: Pooled.of_people(np.nan_to_num(values[at]) for values, at in own),
            space.size,
            Correction(correcting.correction, space, correcting.cluster_threshold),
        )
        return space, {"effect": effect} | {name: np.where(np.isnan(effect), np.nan, p) for name, p in tests.items()}

    def rows(self) -> pd.DataFrame:
        """Give each region the mean and the tests of those who have it."""
        regions = pd.Index(dict.fromkeys(region for person in self.people for region in person.regions))
        values = np.full((len(self.people), len(regions), max(self.draws, 1)), np.nan, np.float32)
        for person, theirs in zip(self.people, values):
            theirs[regions.get_indexer(list(person.regions))] = person.values
        effects = pd.DataFrame(values[..., 0])
        rows = pd.DataFrame({"region": regions, "n": effects.count(), "mean": effects.mean()})
        rows = rows.assign(**self._tests(lambda: Pooled.of_draws(values), len(regions), TABLE))
        rows["smallest_p"] = np.maximum(0.5 ** rows["n"], 1 / max(self.draws, 1))
        widening = Pooled.of_draws(values).widening if self.draws else np.ones(len(regions))
        low, high = over_people(values[..., 0], widening)
        rows = rows.assign(ci_low=agreeing(low, rows["mean"], rows["p"], rows["smallest_p"]), ci_high=high)
        # The variance of the mean that comes from the stimuli, which the spread between people cannot show.
        return rows.assign(shared_sd=np.sqrt(widening - 1) * effects.sem(), withheld=self.withheld)

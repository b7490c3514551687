"""Decode in every searchlight, and test the map of one person, of one decoder for all, or of a group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from voxlens.decoding.balance import balanced_accuracy
from voxlens.decoding.centring import centred
from voxlens.decoding.crossvalidation import is_to_be_centred, predicted, procedure, refit_hits, relabellings
from voxlens.decoding.decoder import Decoder, Effort
from voxlens.decoding.folds import Split
from voxlens.decoding.regression import labellings
from voxlens.decoding.sample import Sample
from voxlens.decoding.searchlight.ridge import RidgeSearchlight
from voxlens.decoding.significance import smallest_p
from voxlens.decoding.splits.cohorts import cohorts_of, common_reason, group_floor, in_common, summed_draws
from voxlens.parallel import blocks, in_threads, usable_threads
from voxlens.spaces.overlap import shared_space
from voxlens.spaces.space import Space
from voxlens.stats.correction import Correction, Tally
from voxlens.stats.division import UNDIVIDED, Division
from voxlens.stats.options import Correcting
from voxlens.stats.people import testable
from voxlens.stats.pvalues import standardised
from voxlens.types import Array, Facts

BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Searched:
    """Every centre's score, and its scores under permuted labels."""

    scores: Array  # (centres, 1 + nulls × permutations), the data first.
    space: Space
    facts: Facts  # Its `nulls`, `chance`, `sharing`, `smallest_p`, and whether it is `withheld` or `inflated`.

    def draws(self, way: int, centres: slice | Array = slice(None)) -> Array:
        """Return a copy of the data and one null's scores. Whoever needs just one null brings it to both."""
        count = (self.scores.shape[1] - 1) // self.facts["nulls"]
        start, scores = 1 + min(way, self.facts["nulls"] - 1) * count, self.scores[centres]
        return np.hstack([scores[:, :1], scores[:, start : start + count]], dtype=np.float32)

    def maps(self, correcting: Correcting, threads: int | None = None) -> dict[str, Array]:
        """Return the `score`, and its `p` and `pfwe` under the strictest null; those are NaN without permutations."""
        tests = np.full((1, 2, self.space.size), np.nan)
        if self.scores.shape[1] > 1:
            tests = np.array([self._tested(way, correcting, threads) for way in range(self.facts["nulls"])])
        return {"score": self.scores[:, 0], "p": tests[:, 0].max(axis=0), "pfwe": tests[:, 1].max(axis=0)}

    def _tested(self, way: int, correcting: Correcting, threads: int | None) -> tuple[Array, Array]:
        correction = Correction(correcting.correction, self.space, correcting.cluster_threshold)
        tally = Tally(self.space.size, self.draws(way, slice(1)).shape[1], correction)

        def add(centres: slice) -> None:
            tally.add(centres, standardised(self.draws(way, centres)), np.ones(centres.stop - centres.start, bool))

        list(in_threads(add, blocks(self.space.size, BLOCK), threads))
        outcome = tally.finish(np.nan, threads)
        return outcome.p, outcome.pfwe


def search(
    sample: Sample,
    split: Split,
    decoder: Decoder,
    members: Array,
    permutations: int = 0,
    seed: int = 0,
    threads: int | None = None,
    division: Division = UNDIVIDED,
) -> Searched:
    """Cross-validate in each of (centres, features) searchlights, padded with -1, and again for each permutation."""
    is_centred = is_to_be_centred(sample, split, decoder)
    sample = centred(sample) if is_centred else sample
    orders = split.orders(0 if split.withheld else permutations, seed)
    drawn = labellings(sample.values if sample.numeric else sample.labels, orders)
    work: Callable[[Array], Array] = partial(_one_by_one, sample, split, decoder, orders)
    if decoder.ridge_penalty:
        work = RidgeSearchlight(sample, split, decoder.ridge_penalty, drawn).scores
    size = min(BLOCK if decoder.ridge_penalty else 16, -(-len(members) // usable_threads(threads)))
    scores = np.empty((len(members), len(drawn)), np.float32)
    done = division.map(lambda part: {"scores": [work(members[part])]}, len(members), size, threads, "searchlights")
    for part, found in done:
        (scores[part],) = found["scores"]

    tested = split.tested
    chance = 0 if sample.numeric else balanced_accuracy(sample.labels[tested], 1 / sample.possible[tested].sum(axis=1))
    facts = {
        "nulls": len(orders),
        "chance": float(chance),
        "sharing": split.sharing,
        "smallest_p": smallest_p(sample.values if sample.numeric else sample.labels, split, orders),
        "withheld": split.withheld,
        "inflated": split.inflated,
        "centred": is_centred,
        "simulated": sample.simulated,
    }
    first = sample.at(np.sort(members[0][members[0] >= 0]))
    variant = "" if decoder.ridge_penalty else next(decoder.test(first, split.folds[:1], Effort(threads=1))).variant
    return Searched(scores, sample.space, facts | procedure(sample, split) | {"variants": [variant]})


def _one_by_one(sample: Sample, split: Split, decoder: Decoder, orders: Array, members: Array) -> Array:
    """Run any decoder in each searchlight, as it would run in a region."""
    true = labellings(sample.labels, orders)[:, split.tested]
    scores = np.empty((len(members), len(true)), np.float32)
    for centre, features in enumerate(members):
        local, hits = sample.at(np.sort(features[features >= 0])), []
        for fold, tested in zip(split.folds, decoder.test(local, split.folds, Effort(threads=1))):
            answers = predicted(local, fold, tested.scores[0])
            if split.crossed:
                hits.append(answers == labellings(sample.labels, orders)[:, fold.test])
            else:
                refits = (refit_hits(local, fold, tested, batch) for batch in relabellings(split, orders, tested.batch))
                hits.append(np.vstack([answers == sample.labels[fold.test], *refits]))
        scores[centre] = balanced_accuracy(true, np.hstack(hits))
    return scores


@dataclass(frozen=True, eq=False)
class Member:
    """One person's searchlights, whose scores are read only when they are needed."""

    space: Space
    facts: Facts
    load: Callable[[], Searched]


def group_search(people: Sequence[Member], seed: int) -> Searched:
    """Average people's scores, and their permuted scores, at the centres that all have."""
    people = testable(people, lambda person: person.facts["withheld"])
    withheld = next(filter(None, (person.facts["withheld"] for person in people)), None)
    space, nulls = shared_space([person.space for person in people]), max(person.facts["nulls"] for person in people)

    def draws(way: int, member: int) -> Array:
        person = people[member]
        return person.load().draws(way, space.positions_in(person.space))[:, : 1 if withheld else None]

    sharing, means = [person.facts["sharing"] for person in people], []
    for way in range(nulls):
        summed = summed_draws(cohorts_of(sharing, way), partial(draws, way), None, np.random.default_rng(seed))
        means.append(summed[:, 1 if way else 0 :] / len(people))
    floors = [person.facts["smallest_p"] for person in people]
    facts = {
        "nulls": nulls,
        "people": len(people),
        "chance": float(np.mean([person.facts["chance"] for person in people])),
        "smallest_p": max(group_floor(sharing, floors), 1 / means[0].shape[1]),
        "withheld": withheld,
        "inflated": common_reason([person.facts["inflated"] for person in people]),
        "shared": in_common(sharing),
        "centred": any(person.facts["centred"] for person in people),
        "simulated": any(person.facts["simulated"] for person in people),
    }
    return Searched(np.hstack(means), space, facts)

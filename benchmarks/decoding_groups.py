"""Error rates and power of decoding's group tests, contrasts and maps, with random labels on real data."""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

import null_studies as made
from harness import processes, show
from null_studies import CROSSED, Case
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.searchlight.search import Member, group_search, search
from voxlens.decoding.tables import Entry, tabulate
from voxlens.seeds import derive_seed
from voxlens.stats.contrasts import contrast
from voxlens.stats.options import Correcting
from voxlens.study.config import decoder_settings
from voxlens.types import Facts

PERMUTATIONS, NUMBERS = 39, {"predict": "numbers"}
SAME_CODES = partial(made.two_tasks, alike=True)
REGIONS = [
    Case("Fingers", made.fingers, 0.12),
    Case("Fingers, classes of 1 and 4", partial(made.fingers, classes=(0, 1, 1, 1, 1)), 0.15),
    Case(
        "Fingers, unbalanced runs centred",
        partial(made.fingers, classes=(0, 0, 1, 1, 1), balanced=False),
        0.15,
        centre=True,
    ),
    Case("Words", made.words, 0.1, "stimuli"),
    Case("Words, two people lack one", partial(made.words, lacking=True), 0.1, "stimuli"),
    Case("Pain", made.pain, 0.2, "subjects"),
    Case("Two tasks", made.two_tasks, 0.08, target=CROSSED),
    Case("Two tasks, the same codes in all", SAME_CODES, 0.15, "subjects", CROSSED),
    Case("Drifting ratings", made.ratings, 0.03, target=NUMBERS),
    Case("Two tasks, the same codes in all", SAME_CODES, 0.15, target=CROSSED),
    Case("One order for all runs and people", made.ordered, 0.08),
    Case("One order for all runs and people", made.ordered, 0.08, "subjects"),
    Case("One order for each person", partial(made.ordered, alike=False), 0.08),
    Case("One order for each person", partial(made.ordered, alike=False), 0.08, "subjects"),
    Case("The same four orders for all", partial(made.ordered, order="random"), 0.08),
    Case("Two decoders and two splits", made.events, 0.05, decoders=("ridge", "correlation"), more_splits=("stimuli",)),
    Case("Two directions and two splits", SAME_CODES, 0.15, target=CROSSED, more_splits=("subjects",)),
]
MAPS = [
    Case("Events", made.events, 0.08),
    Case("Events, classes of 4 and 20", partial(made.events, unequal=True), 0.1),
    Case("Mini-blocks, shared stimuli", partial(made.events, order="mini-blocks", shared=True), 0.15, "stimuli"),
    Case("Events", made.events, 0.08, "subjects"),
    Case("Two tasks", made.two_tasks, 0.15, target=CROSSED),
    Case("Drifting ratings", made.ratings, 0.05, target=NUMBERS),
    Case("Two tasks, the same codes in all", SAME_CODES, 0.2, target=CROSSED),
    Case("One order for all runs and people", made.ordered, 0.15),
    Case("The same four orders for all", partial(made.ordered, order="random"), 0.15),
]


def in_regions(case: Case, gain: float, seed: int) -> Facts:
    """Decode two regions. The contrasts are those of the first decoder, split and direction."""
    entries = []
    for scheme, unit, sample, split, direction, null_seed in case.samples(seed, gain):
        for name, (region, start) in product(case.decoders, (("a", 0), ("b", 100))):
            decoder, inside = decoder_settings(name, centre=case.centre), sample.at(np.arange(start, start + 100))
            chosen = decoder.for_ridge_work() if sample.numeric else decoder
            decoded = cross_validate(inside, split, chosen, PERMUTATIONS, threads=1, null_seed=null_seed)
            entries.append(Entry(name, scheme, unit, decoded, region, direction))
    tables, cell = tabulate(entries, PERMUTATIONS, seed), ["split", "direction", "decoder"]
    group, people = tables["group"], tables["scores"].query("subject != 'all'")
    people = people.assign(effect=people["balanced"].fillna(people["r"]) - people["chance"])
    usual = people.groupby([*cell, "region"], dropna=False)["effect"].agg(
        lambda effects: ttest_1samp(effects, 0, alternative="greater").pvalue
    )
    effects = people.merge(group[:2][[*cell, "region", "shared_sd"]]).eval("shared = shared_sd ** 2")
    halves = {subject: int(subject) % 2 == 0 for subject in people["subject"]}
    return {
        "A person": (people["p"].dropna() <= 0.05).mean(),
        "Group": np.mean(group["p"] <= 0.05),
        "t-test": np.mean(usual <= 0.05),
        "Corrected": (group["pfwe"] <= 0.05).any(),
        "People only": np.mean(group["p_people"] <= 0.05) if group["p_people"].notna().any() else np.nan,
        "Prevalence > 0": np.mean(group["prevalence"] > 0) if group["prevalence"].notna().any() else np.nan,
        "Interval misses": np.mean(~group["chance"].between(group["ci_low"], group["ci_high"])),
        "Regions differ": contrast(effects, "region", ["a", "b"], None, seed)["p"][0] <= 0.05,
        "Groups differ": (contrast(effects, None, [], halves, seed)["pfwe"] <= 0.05).any()
        if len(halves) > 6
        else np.nan,
    }


def in_maps(case: Case, gain: float, seed: int) -> Facts:
    decoder, maps = decoder_settings("ridge", centre=case.centre), []
    for _, _, sample, split, _, null_seed in case.samples(seed, gain):
        maps.append(search(sample, split, decoder, sample.space.searchlights(), PERMUTATIONS, null_seed, threads=1))
    members = [Member(found.space, found.facts, lambda found=found: found) for found in maps]
    group = group_search(members, seed) if len(maps) > 1 else maps[0]
    row = {}
    for who, found in {"Person": maps[:-1], "Group": [group]}.items():
        for method in ("max", "cluster", "tfce") if found else ():
            tests = [each.maps(Correcting(correction=method), threads=1) for each in found[:2]]
            row[f"{who}, per centre"] = np.mean([test["p"] <= 0.05 for test in tests])
            row[f"{who}, {method}"] = np.mean([(test["pfwe"] <= 0.05).any() for test in tests])
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["regions", "maps"])
    parser.add_argument("--studies", type=int, default=300, help="for each error rate; a tenth as many give the power")
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows, from 1")
    arguments = parser.parse_args()
    with processes() as pool:
        for part in arguments.parts:
            work, cases = {"regions": (in_regions, REGIONS), "maps": (in_maps, MAPS)}[part]
            rows = []
            for case in [cases[row - 1] for row in arguments.rows] if arguments.rows else cases:
                seeds = [derive_seed(part, case.name, case.split, study) for study in range(arguments.studies)]
                null = pd.DataFrame(pool.map(partial(work, case, 0), seeds)).astype(float).mean()
                power = pd.DataFrame(pool.map(partial(work, case, case.gain), seeds[::10])).astype(float).mean()
                rows.append(
                    {
                        "Data": case.name,
                        "Split": case.split,
                        **null,
                        "Power": power.get("Corrected", power.get("Group, max")),
                        **{f"Power, {name}": power[name] for name in ("Group", "t-test") if name in power},
                    }
                )
            show(f"{part}: the share with p ≤ .05 in {arguments.studies} studies", rows)

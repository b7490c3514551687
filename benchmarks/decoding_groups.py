"""Error rates and power of decoding's group tests, contrasts and maps, with random labels on real data."""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import null_studies as made
from harness import processes, show
from null_studies import CROSSED, Case
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.searchlight import Member, group_search, search
from voxlens.decoding.splits import SCHEMES
from voxlens.decoding.tables import Entry, tabulate
from voxlens.seeds import derive_seed
from voxlens.stats.contrasts import contrast
from voxlens.stats.options import Correcting
from voxlens.study.config import decoder_settings
from voxlens.types import Facts

PERMUTATIONS, NUMBERS = 39, {"predict": "numbers"}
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
    Case("Two tasks, the same codes in all", partial(made.two_tasks, alike=True), 0.15, "subjects", CROSSED),
    Case("Drifting ratings", made.ratings, 0.03, target=NUMBERS),
]
MAPS = [
    Case("Events", made.events, 0.08),
    Case("Events, classes of 4 and 20", partial(made.events, unequal=True), 0.1),
    Case("Mini-blocks, shared stimuli", partial(made.events, order="mini-blocks", shared=True), 0.15, "stimuli"),
    Case("Events", made.events, 0.08, "subjects"),
    Case("Two tasks", made.two_tasks, 0.15, target=CROSSED),
    Case("Drifting ratings", made.ratings, 0.05, target=NUMBERS),
]


def in_regions(case: Case, gain: float, seed: int) -> Facts:
    """Decode two regions with `auto`. Under a gain, the contrasts are not counted."""
    decoder, entries = decoder_settings("auto", centre=case.centre), []
    for unit, sample, split, direction, null_seed in case.samples(seed, gain):
        chosen = decoder.for_ridge_work() if sample.numeric else decoder
        for region, start in (("a", 0), ("b", 100)):
            inside = sample.at(np.arange(start, start + 100))
            decoded = cross_validate(inside, split, chosen, PERMUTATIONS, threads=1, null_seed=null_seed)
            entries.append(Entry("auto", SCHEMES[case.split], unit, decoded, region, direction))
    tables = tabulate(entries, PERMUTATIONS, seed)
    group, people = tables["group"], tables["scores"].query("subject != 'all'")
    shared = people["region"].map(group.set_index("region")["shared_sd"]) ** 2
    effects = people.assign(effect=people["balanced"].fillna(people["r"]), shared=shared)
    halves = {subject: int(subject) % 2 == 0 for subject in people["subject"]}
    return {
        "A person": np.mean(people["p"] <= 0.05),
        "Group": np.mean(group["p"] <= 0.05),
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
    for _, sample, split, _, null_seed in case.samples(seed, gain):
        maps.append(search(sample, split, decoder, sample.space.searchlights(), PERMUTATIONS, null_seed, threads=1))
    members = [Member(found.space, found.facts, lambda found=found: found) for found in maps]
    group = group_search(members, SCHEMES[case.split].holds_out_stimuli, seed) if len(maps) > 1 else maps[0]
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
                    }
                )
            show(f"{part}: the share with p ≤ .05 in {arguments.studies} studies", rows)

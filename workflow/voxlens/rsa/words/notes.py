"""Sentences that a reader needs to judge a model comparison's p-values."""

from collections import defaultdict

import pandas as pd

from voxlens.errors import listing
from voxlens.report.content import unit_name
from voxlens.report.pvalues import floor_clause, p_text
from voxlens.rsa.plan.options import ComparisonOptions
from voxlens.stats.people import PEOPLE
from voxlens.types import Facts

NAMES = {"subject": "Subject", "region": "Region", "model": "Model"}


def withheld_notes(tests: dict[str, Facts]) -> list[str]:
    """Say, from each unit's facts, which p-values are missing and why."""
    units = defaultdict(list)
    for unit, facts in tests.items():
        for test, reason in facts["withheld"].items():
            model, _, part = test.rpartition("_")
            if part == "total":
                units[model, reason].append(unit_name(unit))
            elif f"{model}_total" not in facts["withheld"]:
                units[f"the unique part of {model}", reason].append(unit_name(unit))
    return [f"No p-value is given for {what} ({listing(who)}): {reason}." for (what, reason), who in units.items()]


def claim_note(group: Facts) -> str:
    """Say what the group's leading p-values hold for."""
    narrower = [test for test, claim in group["claim"].items() if claim == PEOPLE]
    if not narrower:
        return "The group's p-values hold for new people and new stimuli." if group["claim"] else ""
    cause = "the stimuli are too few"
    if not any(group["shared_draws"].values()):
        cause = "the subjects share too few stimuli, or label them differently"
    if len(narrower) == len(group["claim"]):
        return f"The group's p-values hold for new people, but only for these stimuli, since {cause}."
    return (
        f"The group's p-values hold for new people and new stimuli, except those of {listing(narrower)}, "
        f"which hold only for these stimuli, since {cause}."
    )


def notes_on_tests(tests: dict[str, Facts], analysis: ComparisonOptions) -> list[str]:
    """Give the group's claim, the reasons for withheld p-values, and floors that are high enough to matter."""
    notes = [claim_note(tests["group"])] if tests.get("group", {}).get("claim") else []
    notes += withheld_notes(tests)
    floors = {unit: facts["smallest_p"] for unit, facts in tests.items()}
    if (group := min(floors.pop("group", {}).values(), default=0)) > analysis.alpha:
        limit = floor_clause(
            group, f"These {len(analysis.subjects)} subjects and their stimuli allow", analysis.draws, "group p"
        )
        notes.append(f"{limit}, so no group result can reach {analysis.alpha:g}. That is not evidence of absence.")
    highest = pd.DataFrame(floors.values()).max()
    for test, floor in highest.items():
        model, _, part = str(test).rpartition("_")
        if part == "unique" and floor == highest.get(f"{model}_total"):
            continue
        what = model if part == "total" else f"the unique part of {model}"
        if floor == 1:
            notes.append(
                f"Nothing is left to test in {what}: the model repeats the other models or the runs, so p is 1."
            )
        elif floor > 0.01 and floor * analysis.draws > 1.001:
            notes.append(
                f"These stimuli allow few draws: in one subject, the smallest possible p for {what} is {p_text(floor)}."
            )
    return notes

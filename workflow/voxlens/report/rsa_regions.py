"""Tables and findings on the RDMs of whole regions."""

import pandas as pd

from voxlens.errors import counted
from voxlens.report.content import Table, table
from voxlens.report.rsa_notes import EFFECTS_DEFINED, NAMES
from voxlens.stats.options import Criterion

MOST_FINDINGS = 8
_VARIANCE = {"total": "Total|.2%", "unique": "Unique|.2%", "combined": "Combined|.2%"}
_SUBJECTS = NAMES | {"r": "r|+.3f", "total_p": "p of r|.3g", "partial": "Partial|+.3f", "unique_p": "p of partial|.3g"}
_SUBJECTS |= {"unique_pfwe": "Corrected|.3g"} | _VARIANCE
_GROUP = {"region": "Region", "model": "Model", "effect": "Effect", "mean": "Mean|+.3f", "p": "p|.3g"}
_GROUP |= {"pfwe": "Corrected|.3g", "claim": "Holds for", "p_people": "p, people only|.3g"}
_GROUP |= {"p_stimuli": "p, stimuli only|.3g"}


def tables(rows: pd.DataFrame, group: pd.DataFrame) -> list[Table]:
    caption = (
        f"Each region's whole RDM. {EFFECTS_DEFINED} The shares of variance have no sign, and are not tested. "
        "Corrected p-values hold across a subject's regions."
    )
    subjects = table(rows, _SUBJECTS, caption)
    if group.empty:
        return [subjects]
    effects = {"total": "r", "unique": "partial"} if group["model"].nunique() > 1 else {"total": "r"}
    by_effect = [
        group.rename(columns={effect: "mean"})
        .rename(columns=lambda name, part=part: name.removeprefix(f"{part}_"))
        .assign(effect=effect)
        for part, effect in effects.items()
    ]
    caption = (
        "The group. “People only” holds for new people who see these stimuli, and “stimuli only” for these people and "
        "new stimuli. Corrected p-values hold across regions."
    )
    return [table(pd.concat(by_effect).sort_index(kind="stable"), _GROUP, caption), subjects]


def findings(rows: pd.DataFrame, group: pd.DataFrame, criterion: Criterion) -> list[str]:
    """Describe the regions and models with the largest unique effects."""
    name, p = "partial" if rows["model"].nunique() > 1 else "r", f"unique_{criterion.p_map}"
    means = rows.groupby(["region", "model"], sort=False)["partial"].mean().dropna()
    sentences, tested = [], group.set_index(["region", "model"])
    for (region, model), mean in means.nlargest(MOST_FINDINGS).items():
        subjects = rows[(rows["region"] == region) & (rows["model"] == model)]
        text = f"In {region}, {model} had a mean {name} of {mean:+.3f}"
        if criterion.draws and (region, model) in tested.index:
            value, claim = tested.loc[(region, model), [p, "unique_claim"]]
            text += f" ({'corrected p' if criterion.p_map == 'pfwe' else 'p'} = {value:.3g} for {claim})"
        if criterion.draws:
            hits = ((subjects["partial"] > 0) & (subjects[p] <= criterion.alpha)).sum()
            text += f", significant in {hits} of {counted(len(subjects), 'subject')}"
        sentences.append(f"{text}.")
    return sentences

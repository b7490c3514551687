"""The section on contrasts, and its methods text."""

from collections.abc import Iterator

import pandas as pd

from voxlens.errors import counted, in_prose
from voxlens.files.storage import load_table
from voxlens.report.content import Lead, Section
from voxlens.report.methods_phrases import MAXIMUM, quoted
from voxlens.report.pvalues import family_phrase, p_phrase, p_text
from voxlens.report.tables import table, with_floors, with_intervals
from voxlens.spaces.places import WHOLE
from voxlens.stats.contrasts import CELL, DRAWS
from voxlens.stats.pvalues import ALPHA

_COLUMNS = {"compared": "Difference of"} | {name: name.title() for name in CELL}
_COLUMNS |= {"n": "Subjects|,", "difference": "Difference|+.3f", "interval": "95% interval|s", "p": "p|p"}
_COLUMNS |= {"pfwe": "Corrected|p", "withheld": "No p, as"}
_CAPTION = "Differences in accuracy above chance, r or similarity. The tests are two-sided."


def read_contrasts(path: str) -> pd.DataFrame:
    rows = load_table(path).replace({name: {"n/a": None} for name in ("first", "second", *CELL)})
    return with_floors(with_intervals(rows.assign(compared=list(map(_compared, rows.to_dict("records")))), "+.3f"))


def _by_contrast(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(list(rows.groupby("contrast", sort=False)))


def contrasts_section(rows: pd.DataFrame) -> Section:
    parts = _by_contrast(rows)
    blocks: list = [Section(name, list(_blocks(some))) for name, some in parts.items()]
    lead = Lead(" ".join(_finding(name, some) for name, some in parts.items()))
    return Section("Contrasts", blocks, lead, simulated=bool(rows["simulated"].any()))


def _blocks(rows: pd.DataFrame) -> Iterator:
    if pd.notna(matched := rows["matched"].iloc[0]):
        yield (
            f"More data give higher scores, so these come from matched data: {matched}. The analyses' own tables use "
            "all the data."
        )
    caption = _CAPTION
    if family := _family(rows):
        caption += (
            f" The corrected p covers this contrast's {family}, and no other contrast. The intervals are uncorrected."
        )
    columns = {name: heading for name, heading in _COLUMNS.items() if family or name != "pfwe"}
    yield table(rows, columns, caption)


def _family(rows: pd.DataFrame) -> str | None:
    """Name the tests that are corrected together, if there are several, as in '6 tests (3 regions and 2 decoders)'."""
    if len(tested := rows[rows["p"].notna()]) < 2:
        return None
    return f"{len(tested)} tests ({family_phrase(tested.assign(pair=tested['compared']), 'pair', *CELL)})"


def _compared(row: dict) -> str:
    within = f"{row['first']} minus {row['second']}" if pd.notna(row["first"]) else None
    return ", in ".join(str(text) for text in (within, row["groups"]) if pd.notna(text))


def _finding(name: str, rows: pd.DataFrame) -> str:
    if (tested := rows[rows["p"].notna()]).empty:
        return f"“{name}” has no p-value: {next(iter(rows['withheld'].dropna()), 'too few subjects have both scores')}."
    ranked = tested.assign(cannot_pass=tested["smallest_p"] > ALPHA, smallness=-tested["difference"].abs())
    best = ranked.sort_values(["cannot_pass", "pfwe", "p", "smallness"]).iloc[0]
    place = ", ".join(best[column] for column in CELL if pd.notna(best[column]) and best[column] != WHOLE)
    details = "; ".join(filter(pd.notna, [place or None, best["interval"]]))
    text = f"In “{name}”, {best['compared']} was {best['difference']:+.3f}" + (f" ({details})" if details else "")
    if pd.notna(best["matched"]):
        text += " in equal amounts of data"
    if best["cannot_pass"]:
        return (
            f"{text}, but {counted(best['n'], 'subject')} allow no p below {p_text(best['smallest_p'])}, so the test "
            "can say nothing either way."
        )
    family, passed = _family(rows), tested["pfwe"] <= ALPHA
    test = p_phrase([best["pfwe"]], [best["smallest_p"]], corrected=bool(family))
    text += f": {'significant' if passed.any() else 'not significant'}, with {test}."
    if family:
        text += f" That is the clearest of the {family} that the correction covers, of which {passed.sum()} passed."
    if count := ranked["cannot_pass"].sum():
        text += f" In {count} of them, too few subjects had scores for any p to pass."
    return text


def contrast_methods(rows: pd.DataFrame) -> Iterator[str]:
    between, parts = rows["groups"].notna(), _by_contrast(rows)
    if not between.all():
        yield "Differences within subjects were tested by flipping the signs of the subjects' differences."
    if between.any():
        yield "Differences between groups were tested by permuting subjects, with Welch's t."
    if (rows["shared_sd"] > 0).any():
        yield "The variance that subjects had in common through training data or stimuli was added to the test's."
    yield f"These tests were two-sided, with up to {DRAWS:,} draws."
    if families := [f"the {family} of {quoted(name)}" for name, some in parts.items() if (family := _family(some))]:
        yield f"Each contrast was corrected by itself, by {MAXIMUM}, over {in_prose(families)}."
    if rows["ci_low"].notna().any():
        yield (
            "Intervals were Student's; where one disagreed with its uncorrected test, its end nearer zero was derived "
            "from the p-value."
        )
    matched = rows.dropna(subset="matched").drop_duplicates("contrast")
    if len(matched):
        yield (
            "Where the sides of a contrast had unequal data, its scores were computed again from the same number of "
            "first runs and of randomly chosen trials."
        )
    if matched["groups"].notna().any():
        yield "Between groups, each subject was matched with the one of the same rank, by amount of data, in the other."
    for row in matched.itertuples():
        yield f"In {quoted(row.contrast)}, that left {row.matched}."

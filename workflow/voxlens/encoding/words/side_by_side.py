"""Set an encoding analysis's answers beside those of a model comparison of the same data."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from voxlens.encoding.plan.options import EncodingPoint
from voxlens.encoding.words.maps import EncodingMaps
from voxlens.errors import counted, in_prose
from voxlens.report.account import ComparesModels
from voxlens.report.content import Lead, Section
from voxlens.report.methods_phrases import named_region
from voxlens.report.pvalues import passes
from voxlens.report.tables import table
from voxlens.results.units import GROUP, subject_of
from voxlens.types import Facts

_KEYS = ["region", "model", "effect"]
_REGIONS = {"region": "Region", "model": "Model", "part": "Part", "rsa": "RSA: r or partial|+.3f", "rsa_p": "p|p"}
_REGIONS |= {"r": "Encoding: r|+.3f", "encoding_p": "p|p", "verdict": "Significant by"}
_MAPS = {"subject": "Map", "model": "Model", "both": "Both|,", "rsa": "RSA only|,", "encoding": "Encoding only|,"}
_VERDICTS = np.array(["neither", "encoding only", "RSA only", "both"])


def side_by_side(
    group: pd.DataFrame, options: EncodingPoint, maps: EncodingMaps | None, comparisons: Sequence[ComparesModels]
) -> list[Section]:
    """Return a section for each model comparison of the same people and trials that shares a model."""
    families: dict[str, list[ComparesModels]] = {}
    for each in comparisons:
        is_alike = all(getattr(each.options, name) == getattr(options, name) for name in ("dataset", "only", "exclude"))
        if (
            is_alike
            and set(each.options.subjects) == set(options.subjects)
            and set(each.options.models) & {*options.models}
        ):
            families.setdefault(each.options.family, []).append(each)
    sections = (_section(family, group, options, maps, points) for family, points in families.items())
    return [section for section in sections if section.blocks]


def _section(
    family: str, group: pd.DataFrame, options: EncodingPoint, maps: EncodingMaps | None, points: list[ComparesModels]
) -> Section:
    section = Section(f"Beside the model comparison “{family}”", simulated=points[0].simulated)
    theirs = pd.DataFrame(
        [row for point in points for row in _tested(point, options)],
        columns=[*_KEYS, "rsa", "rsa_p", "passed", "in_reach"],
    )
    rows = group.merge(theirs.drop_duplicates(_KEYS), on=_KEYS)
    if len(rows):
        ours = rows[options.p_map or "p"]
        verdicts = pd.Series(_VERDICTS[2 * rows["passed"].astype(int) + passes(ours, options)])
        rows = rows.assign(
            encoding_p=ours,
            encoding_p_floor=rows["smallest_p"],
            verdict=verdicts.where(
                ours.notna() & rows["rsa_p"].notna() & (rows["smallest_p"] <= options.alpha) & rows["in_reach"]
            ),
        )
        rows["part"] = rows["effect"].map({"total": "alone", "unique": "its own"})
        caption = "RSA weighs a model's features alike and pools voxels. Encoding weighs them anew for every voxel."
        section.blocks.append(table(rows, _REGIONS, caption))
        if len(judged := rows.dropna(subset="verdict")):
            section.lead = Lead(_agreement(family, judged))
    overlaps = pd.DataFrame([row for point in points for row in _overlaps(maps, point, options)] if maps else [])
    if len(overlaps):
        caption = "Significant voxels. A searchlight also counts those that only have the effect nearby."
        section.blocks.append(table(overlaps.drop_duplicates(["subject", "model"]), _MAPS, caption))
    return section


def _parts(point: ComparesModels, options: EncodingPoint) -> list[str]:
    """Unique parts answer one question only beside the same models."""
    bases = {
        point.options.sweep[model].base if model in point.options.sweep else model for model in point.options.models
    }
    return ["total", "unique"] if bases == set(options.families.values()) and len(bases) > 1 else ["total"]


def _tested(point: ComparesModels, options: EncodingPoint) -> Iterator[Facts]:
    for part in _parts(point, options):
        rows = point.region_tests(part).rename(columns={"value": "rsa", "p": "rsa_p"})
        yield from rows.assign(effect=part).to_dict("records")


def _agreement(family: str, rows: pd.DataFrame) -> str:
    differing = rows[rows["verdict"].str.endswith("only")]
    opening = f"The model comparison “{family}” agrees on"
    if differing.empty:
        return f"{opening} {'all ' if len(rows) > 1 else ''}{counted(len(rows), 'test')} by region."
    found = (
        f"{row.model}{'' if row.effect == 'total' else '’s own part'} in {named_region(row.region)} ({row.verdict})"
        for row in differing.itertuples()
    )
    if len(differing) == len(rows):
        return f"The model comparison “{family}” differs on {in_prose(found, 2)}."
    fraction = f"{len(rows) - len(differing)} of {counted(len(rows), 'test')}"
    return f"{opening} {fraction} by region, but not on {in_prose(found, 2)}."


def _overlaps(maps: EncodingMaps, point: ComparesModels, options: EncodingPoint) -> Iterator[Facts]:
    if not options.draws:
        return
    part = _parts(point, options)[-1]
    for unit in maps.leading:
        for model in (model for model in point.options.models if model in options.models):
            if (theirs := point.passing(unit, model, part)) is None:
                continue
            ours = maps.passing(unit, f"{model}_{part}")
            counts = {"both": ours & theirs, "rsa": theirs & ~ours, "encoding": ours & ~theirs}
            names = {
                "subject": "Group" if unit == GROUP else subject_of(unit),
                "model": model + (", its own part" if part == "unique" else ""),
            }
            yield names | {name: int(marks.sum()) for name, marks in counts.items()}

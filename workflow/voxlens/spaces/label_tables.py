"""The names of an atlas's regions, from the tables that atlases ship with."""

import csv
import re
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree

from voxlens.errors import InputError, listing, reading
from voxlens.files.tables import BLANK, column_name, read_text
from voxlens.types import PathLike

_INDEX_HEADER = re.compile(r".*(id|index|code|value|number)|no\.?|(roi_)?label")
# No region, under whatever number. FreeSurfer's corpuscallosum is where the surface cuts it, a part of the medial wall.
_NO_REGION = re.compile(
    r"(?!no[nt]?.?medial).*(back_?ground|medial.?wall).*"
    r"|((ctx|wm)[_.])?(([lr]h?|left|right)[_.])?(unknown|corpuscallosum|\?+)([_.]([lr]h?|left|right))?"
)
_BACKGROUND = re.compile(
    r"bg|un(classified|labell?ed|defined|assigned)|none|null|nothing|empty|air|outside|other|(clear|no)_?label|n/a|0|"
)
_WHOLE = re.compile(r"-?\d+([.,]0+)?")
_NUMBER = re.compile(r"-?\d*[.,]?\d+")

Row = list[str]


def read_region_names(path: PathLike) -> dict[int, str]:
    rows = _xml_rows(path) if Path(path).suffix.lower() == ".xml" else _text_rows(path)
    names: dict[int, str] = {}
    for index, name in rows:
        if index in names:
            raise InputError(f"{path} lists index {index} twice. Give each index one name.")
        if index and name in BLANK:
            raise InputError(f"{path} has no name for index {index}. Fill it in.")
        names[index] = name
    if len(signed := [name for index, name in names.items() if index < 0 and not is_background(name)]) > 1:
        raise InputError(
            f"{path} gives {listing(signed)} negative numbers, which mean outside. Number the regions from 1."
        )
    return {index: name for index, name in names.items() if index >= 0}


def is_no_region(name: str) -> bool:
    return bool(_NO_REGION.fullmatch(column_name(name)))


def is_background(name: str) -> bool:
    """Might an atlas call its background so? Among regions, BG or Other can be a real one."""
    return is_no_region(name) or bool(_BACKGROUND.fullmatch(column_name(name)))


def refuse_shift(names: dict[int, str], present: set[int], path: PathLike, image: PathLike) -> None:
    """Refuse a table whose numbers fit the image's values, other than zero, better when they are shifted by one."""
    regions = {index for index, name in names.items() if not is_background(name)}
    for shift, fix in ((1, "add 1 to"), (-1, "subtract 1 from")):
        gain = len({index + shift for index in regions} & present) - len(regions & present)
        if gain > 0 and regions - present:
            raise InputError(
                f"{image} holds {listing(sorted(present - regions))}, which {path} does not list as a region, and "
                f"lacks its {listing(sorted(regions - present))}. The table's numbers look shifted by one: {fix} each."
            )
        if gain == 0 and shift == 1 and 0 in regions:
            raise InputError(
                f"{path} calls 0 '{names[0]}', but in {image} 0 is the background. "
                f"If the table's numbers are shifted by one, {fix} each; if not, remove that line."
            )


def _xml_rows(path: PathLike) -> list[tuple[int, str]]:
    """FSL numbers a probabilistic atlas's labels by volume, from 0, and its summary images from 1."""
    with reading(path, "an atlas's XML file"):
        root = ElementTree.parse(path).getroot()
        shift = root.findtext("header/type", "").strip().lower().startswith("prob")
        return [
            (int(label.get("index") or label.findtext("index", "")) + shift, label.findtext("name", label.text).strip())  # type: ignore[union-attr]
            for label in root.iter("label")
        ]


def _text_rows(path: PathLike) -> list[tuple[int, str]]:
    lines = [line for line in read_text(path).splitlines() if line.strip(" \t;,") and line.lstrip()[0] != "#"]
    rows, by_spaces = _split(lines or [""])
    header, body = _header_and_body(rows)
    if not body:
        raise InputError(f"{path} has no region number on its last line. Give each line an `index` and a `name`.")
    ragged = by_spaces and any(len(row) != len(header) for row in body)
    columns = [list(column) for column in zip_longest(*body, fillvalue="")]
    titles = [] if ragged else header
    index = _index_column(columns, titles, path)
    if stray := [row for row, cell in zip(body, columns[index]) if not _WHOLE.fullmatch(cell)]:
        raise InputError(f"{path} has the line '{' '.join(stray[0])}' without a whole number as its index. Correct it.")
    numbers = [int(float(cell.replace(",", "."))) for cell in columns[index]]
    return list(zip(numbers, _spaced_names(body, index) if ragged else _names(columns, index, titles, path)))


def _split(lines: list[str]) -> tuple[list[Row], bool]:
    """Split at the separator that leaves nearly every line a cell with a number alone, or else at spaces."""
    for separator in "\t;,|:":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
        fits = [len(row) > 1 and any(map(_WHOLE.fullmatch, row)) and not re.match(r"\d+ ", row[0]) for row in rows]
        if fits[-1] and sum(fits) >= (len(rows) - 2) * 0.9:  # A title and a header may stand above the data.
            return rows, False
    return [[word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)] for line in lines], True


def _header_and_body(rows: list[Row]) -> tuple[Row, list[Row]]:
    """The data start at the first line with a number where the last line has one. A header stands right above."""
    place = next((place for place, cell in enumerate(rows[-1]) if _WHOLE.fullmatch(cell)), None)
    if place is None:
        return [], []
    start = next(start for start, row in enumerate(rows) if row[place:] and _WHOLE.fullmatch(row[place]))
    above = rows[start - 1] if start else []
    header, body = [column_name(cell) for cell in above], [row for row in rows[start:] if row != above]
    numbered = [row[0] for row in body] == [str(number + 1) for number in range(len(body))]
    if numbered and len(header) > 1 and all(len(row) == len(header) + 1 and row[1].isdigit() for row in body):
        header = ["", *header]  # R writes no header cell above its row numbers.
    return header if len(header) > 1 else [], body


def _index_column(columns: list[Row], titles: Row, path: PathLike) -> int:
    if "index" in titles[: len(columns)]:
        return titles.index("index")
    whole = [place for place, column in enumerate(columns) if _WHOLE.fullmatch(column[-1])]
    titled = [place for place in whole if titles[place : place + 1] not in ([], [""])] or whole
    likely = [place for place in titled if titles[place:] and _INDEX_HEADER.fullmatch(titles[place])] or titled
    if titles and len({tuple(columns[place]) for place in likely if _is_unique(columns[place])}) > 1:
        raise InputError(
            f"{path} may have the regions' numbers under {listing(titles[place] for place in likely)}. "
            "Call the right column `index`."
        )
    return next((place for place in likely if _is_unique(columns[place])), likely[0])


def _is_unique(column: Row) -> bool:
    return len(set(column)) == len(column)


def _names(columns: list[Row], index: int, titles: Row, path: PathLike) -> Row:
    """Rows that share a name are merged, so among several columns only one with no repeats is taken by a guess."""
    if "name" in titles[: len(columns)]:
        return columns[titles.index("name")]
    others = [*range(index + 1, len(columns)), *range(index - 1, -1, -1)]
    texts = [place for place in others if any(cell and not _NUMBER.fullmatch(cell) for cell in columns[place])]
    texts.sort(key=lambda place: "name" not in "".join(titles[place : place + 1]))
    if usable := [place for place in texts if _is_unique(columns[place]) or len(texts) == 1]:
        return columns[usable[0]]
    raise InputError(f"{path} has no column that names each region. Give it a header with `index` and `name`.")


def _spaced_names(body: list[Row], index: int) -> Row:
    """Join a name's words, without the colours or code around it. The 17 of `Area 17` is part of the name."""

    def numbers_at_start(words: Row) -> int:
        return next((place for place, word in enumerate(words) if not _NUMBER.fullmatch(word)), 0)

    names = [row[index + 1 :] or row[:index] for row in body]
    before, after = (min(numbers_at_start(words[::way]) for words in names) for way in (1, -1))
    cuts = (4, 3)[after == 3 :] if after >= 3 else (after, 0)  # Colours have three or four numbers.
    choices = [[" ".join(words[before : len(words) - cut]) for words in names] for cut in cuts]
    return max(choices, key=lambda choice: len(set(choice)))

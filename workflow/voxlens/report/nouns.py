"""The report's sentences are written for voxels. Those on surface data take their own noun."""

import re
from dataclasses import replace

from voxlens.report.content import Gallery, Lead, Section, Table, Viewer
from voxlens.spaces.space import Noun

_VOXEL = re.compile(r"(?<![\w“+-])([Vv])oxel(s?)(?![\w”+-])")  # Not within the name of a decoder or an analysis.

Block = str | Table | Gallery | Viewer | Section


def worded(text: str, noun: Noun) -> str:
    def word(found: re.Match[str]) -> str:
        chosen = noun.many if found[2] else noun.one
        return chosen.capitalize() if found[1] == "V" else chosen

    return _VOXEL.sub(word, text)


def worded_section(section: Section, noun: Noun) -> Section:
    lead = section.lead and Lead(
        worded(section.lead.text, noun), section.lead.pictures, worded(section.lead.caption, noun)
    )
    return replace(
        section,
        blocks=[_block(block, noun) for block in section.blocks],
        lead=lead,
        warnings=[worded(text, noun) for text in section.warnings],
        findings=[worded(text, noun) for text in section.findings],
    )


def _block(block: Block, noun: Noun) -> Block:
    match block:
        case str():
            return worded(block, noun)
        case Section():
            return worded_section(block, noun)
        case Gallery():
            return replace(block, caption=worded(block.caption, noun))
        case Viewer():
            return replace(block, clusters=block.clusters and _table(block.clusters, noun))
        case Table():
            return _table(block, noun)


def _table(table: Table, noun: Noun) -> Table:
    """The cells hold the user's names, and stay as they are."""
    return replace(table, caption=worded(table.caption, noun), header=[worded(text, noun) for text in table.header])

"""Check a config's YAML before it is loaded, since a few lines of it can stand for more than any memory holds."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from voxlens import limits
from voxlens.errors import InputError, refuse_missing
from voxlens.types import PathLike


@dataclass
class _Open:
    """A list or mapping whose end has not been read yet."""

    anchor: str | None
    is_mapping: bool
    values: int = 1  # With all aliases spelt out.
    depth: int = 1
    children: int = 0
    keys: set[str] = field(default_factory=set)


def check_config_file(path: PathLike) -> None:
    """Refuse faults of syntax, repeated keys, and a size or depth past the limits, each with its line."""
    refuse_missing(path)
    limits.refuse_above(limits.CONFIG_BYTES, Path(path).stat().st_size, path, "bytes", "Give the study's config.")
    text = Path(path).read_bytes()
    if Path(path).suffix == ".json":  # JSON is YAML, but for its tabs.
        text = text.replace(b"\t", b" ")
    try:
        _check_events(text, path)
        yaml.compose(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_explained(error, path)) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is no text in UTF-8 ({' '.join(str(error).split())}). Save it as such.") from None


def _check_events(text: bytes, path: PathLike) -> None:
    """The parser's events come one by one, so nothing is built and nothing recurses."""
    stack, anchored = [_Open(None, is_mapping=False)], dict[str | None, tuple[int, int]]()
    for event in yaml.parse(text, yaml.CSafeLoader):
        where, parent = f"{path}, line {event.start_mark.line + 1},", stack[-1]
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(event.anchor, isinstance(event, yaml.MappingStartEvent)))
            _refuse_deep(len(stack) - 1, where)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            closed, parent = stack.pop(), stack[-1]
            values, depth = anchored[closed.anchor] = closed.values, closed.depth
        elif isinstance(event, yaml.AliasEvent):
            if any(each.anchor == event.anchor for each in stack):
                raise InputError(f"{where} uses *{event.anchor} inside what it stands for. Write the values out.")
            values, depth = anchored.get(event.anchor, (1, 0))
            _refuse_deep(len(stack) - 1 + depth, where)
        elif isinstance(event, yaml.ScalarEvent):
            values, depth = anchored[event.anchor] = 1 + len(event.value) // 100, 0  # A long text counts as several.
            if parent.is_mapping and parent.children % 2 == 0:
                if event.value in parent.keys:  # YAML would silently keep the last of the two.
                    raise InputError(f"{where} gives '{event.value}' a second time. Keep one.")
                parent.keys.add(event.value)
        else:
            continue
        parent.children, parent.values = parent.children + 1, parent.values + values
        parent.depth = max(parent.depth, depth + 1)
        if parent.values > limits.CONFIG_VALUES:
            raise InputError(
                f"{where} takes the config past {limits.CONFIG_VALUES:,} values, with its aliases written out. "
                "Use fewer."
            )


def _refuse_deep(depth: int, where: str) -> None:
    if depth > limits.CONFIG_DEPTH:
        raise InputError(f"{where} nests over {limits.CONFIG_DEPTH} levels, which no option does. Check its brackets.")


def _explained(error: yaml.MarkedYAMLError, path: PathLike) -> str:
    mark, start = error.problem_mark, error.context_mark
    line = f", line {mark.line + 1}, column {mark.column + 1}," if mark else ""
    begun = f", in what begins on line {start.line + 1}" if start and mark and start.line != mark.line else ""
    return (
        f"{path}{line} is no valid YAML: {error.problem}{begun}. "
        "Indent with spaces, and put paths with braces or colons in quotes."
    )

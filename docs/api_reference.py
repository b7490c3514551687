"""Write api.md from the docstrings of the public names: uv run python docs/api_reference.py"""

import inspect
import re
from pathlib import Path
from textwrap import dedent

import voxlens

INTRODUCTION = """\
# API reference

<!-- Generated from the docstrings by docs/api_reference.py. -->

Every name here is an attribute of `voxlens`. [Using voxlens from Python](library.md) has examples.
"""
METHODS = ("fit", "predict", "decision_function", "transform", "plot", "save")
ATTRIBUTES = ("coef_", "intercept_")
_HEADING = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)


def sections(thing: object) -> tuple[str, dict[str, dict[str, str]]]:
    """Split a NumPy-style docstring into its summary and, for each section, the description under each term."""
    summary, *rest = _HEADING.split(inspect.getdoc(thing) or "")
    parts = {}
    for heading, body in zip(rest[::2], rest[1::2]):
        terms = re.findall(r"^(\S.*)\n((?: .*\n?)+)", body, re.MULTILINE)
        parts[heading] = {term: " ".join(dedent(text).split()) for term, text in terms}
    return summary.strip(), parts


def documented(thing: object) -> list[str]:
    summary, parts = sections(thing)
    lines = [summary, ""]
    for heading, terms in parts.items():
        lines += [f"| {heading} | | |", "|---|---|---|"]
        for term, text in terms.items():
            name, _, kind = term.partition(" : ") if heading != "Returns" else ("", "", term)
            lines.append(f"| {f'`{name}`' if name else ''} | {kind} | {text} |")
        lines.append("")
    return lines


def call(function: object) -> str:
    """Write a function's arguments without their annotations."""
    signature = inspect.signature(function)
    plain = [one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"]
    return str(signature.replace(parameters=plain, return_annotation=signature.empty))


def reference() -> str:
    lines, seen = [INTRODUCTION], {}
    for name in voxlens.HOMES:
        thing = getattr(voxlens, name)
        lines.append(f"## {name}\n")
        if inspect.isfunction(thing):
            lines.append(f"`{name}{call(thing)}`\n")
        lines += documented(thing)
        shared = {}
        for member in (member for member in (*METHODS, *ATTRIBUTES) if hasattr(thing, member)):
            found = inspect.unwrap(getattr(thing, member))
            if (first := seen.setdefault(found, name)) != name:
                shared.setdefault(first, []).append(f"`{member}`")
            else:
                lines += [f"### {name}.{member}{call(found) if member in METHODS else ''}\n", *documented(found)]
        lines += [f"As in [{first}](#{first.lower()}): {', '.join(members)}.\n" for first, members in shared.items()]
    return "\n".join(lines)


def pages() -> dict[Path, str]:
    return {voxlens.ROOT / "docs/api.md": reference()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

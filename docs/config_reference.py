"""Write config.md and the config's schema from the option classes: uv run python docs/config_reference.py"""

from pathlib import Path

import yaml

from voxlens import ROOT
from voxlens.datasets.kinds import FORMATS
from voxlens.option_docs import descriptions
from voxlens.options import Options
from voxlens.study.config import catalogues, config_class
from voxlens.study.kinds import analysis_kinds
from voxlens.study.options import ContrastOptions
from voxlens.types import Facts

INTRODUCTION = """\
# Config reference

<!-- Generated from the option classes by docs/config_reference.py. -->

A file given with `--configfile` replaces the demo. Every section is optional, paths start at the working directory,
and an unknown key is an error. Editors can complete and check a config by
[its schema](../workflow/schemas/config.schema.yaml).

In `models` and `decoders`, a list in place of one value is a **sweep**: `dropout: [0.25, 0.4]` turns the decoder `cnn`
into `cnn_dropout-0.25` and `cnn_dropout-0.4`. Options that are lists already take a list of lists, and several swept
options give every combination. A swept model gives one `rsa` analysis per point, named `<analysis>_<point>`;
under `encoding`, its points join one analysis.
"""


def entries() -> dict[str, dict[str, type[Options]]]:
    """Return the classes that each section's entries may have, by their titles."""
    return {
        "datasets": {f"Dataset `format: {name}`": FORMATS[name] for name in FORMATS},
        **{
            section: {f"{section[:-1].title()} `kind: {name}`": catalogue.kinds[name] for name in catalogue.kinds}
            for section, catalogue in catalogues().items()
        },
        **{section: {f"An analysis under `{section}`": kind.Options} for section, kind in analysis_kinds().items()},
        "contrasts": {"An entry under `contrasts`": ContrastOptions},
    }


def properties(kind: type[Options]) -> dict[str, Facts]:
    """Return each option's JSON schema, in the order for a reader."""
    found = kind.model_json_schema()["properties"]
    options = {}
    for name, description in descriptions(kind).items():
        options[name] = {key: value for key, value in found[name].items() if key != "title"}
        if description:
            options[name]["description"] = description
    return options


def required(kind: type[Options]) -> list[str]:
    return [name for name, field in kind.model_fields.items() if field.is_required()]


def as_yaml(value: object) -> str:
    return f"`{yaml.safe_dump([value], default_flow_style=True, width=999, sort_keys=False).strip()[1:-1]}`"


def values(option: Facts) -> str:
    if "anyOf" in option:
        return " or ".join(values(choice) for choice in option["anyOf"] if choice.get("type") != "null")
    if "enum" in option or "const" in option:
        return ", ".join(map(as_yaml, option.get("enum") or [option["const"]]))
    if option["type"] == "array":
        return f"list of {values(option['items'])}"
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    bounds = ", ".join(f"{sign} {option[key]}" for key, sign in signs.items() if key in option)
    return f"{option.get('format') or option['type'].replace('object', 'mapping')} {bounds}".strip()


def reference() -> str:
    lines = [INTRODUCTION]
    kinds = {"Top level": config_class()} | {
        title: kind for section in entries().values() for title, kind in section.items()
    }
    for title, kind in kinds.items():
        lines += [f"## {title}\n", "| Option | Values | Default | Meaning |", "|---|---|---|---|"]
        for name, option in properties(kind).items():
            if name not in ("kind", "format"):
                default = "required" if name in required(kind) else as_yaml(option["default"])
                lines.append(f"| `{name}` | {values(option)} | {default} | {option['description']} |")
        for name, defaults in getattr(kind, "presets", {}).items():
            lines.append(f"\nPreset `{name}` has the defaults {as_yaml(defaults)}.")
        lines.append("")
    return "\n".join(lines)


def entry_schema(kind: type[Options], sweeps: bool) -> Facts:
    options = properties(kind)
    keys = [name for name in options if name in ("kind", "format")]
    for name, option in options.items():
        about = {key: option.pop(key) for key in ("description", "default") if key in option}
        forms = [option]
        if option.get("type") == "array" and "items" in option:  # One value serves for a list of it.
            forms.append(option["items"])
        if sweeps and name not in keys:
            forms.append({"type": "array", "items": option})
        options[name] = about | ({"anyOf": forms} if len(forms) > 1 else option)
    return {"type": "object", "additionalProperties": False, "required": keys + required(kind), "properties": options}


def schema() -> str:
    top = entry_schema(config_class(), sweeps=False)
    for section in entries():
        choices = [entry_schema(kind, section in catalogues()) for kind in entries()[section].values()]
        top["properties"][section]["additionalProperties"] = {"oneOf": choices}
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | top
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    return f"# Generated from the option classes by docs/config_reference.py.\n{text}"


def pages() -> dict[Path, str]:
    return {ROOT / "docs/config.md": reference(), ROOT / "workflow/schemas/config.schema.yaml": schema()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

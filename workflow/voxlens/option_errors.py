"""Say what is wrong with an entry of the config, in its own terms."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voxlens.errors import listing, suggestion

_UNQUOTED = (
    "put each name in quotes, spelt as in your files. "
    'Write "01", since YAML reads a bare 01 or 010 as a number, and a bare no as false.'
)
_FAULTS = {
    "greater_than": "{input} is not above the minimum of {gt:g}.",
    "greater_than_equal": "{input} is less than the minimum of {ge:g}.",
    "less_than": "{input} is not below the maximum of {lt:g}.",
    "less_than_equal": "{input} is greater than the maximum of {le:g}.",
    "string_pattern_mismatch": "'{input}' is not allowed. It must match {pattern}",
    "too_long": "it lists {actual_length} values. Give at most {max_length}.",
    "too_short": "it lists {actual_length} values. Give at least {min_length}.",
    "value_error": "{error}",
}
_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "`key: value` pairs",
    "finite_number": "a finite number",
    "float_type": "a number",
    "int_type": "a whole number",
    "literal_error": "{expected}",
    "string_type": "text",
}


def explain(
    error: ValidationError, known: Collection[str], choices: Callable[[str], Sequence[object]], where: str
) -> list[str]:
    """Return a line for each fault. `known` names the options, and `choices` gives one's fixed values."""
    entry, inside = (f"{where}: ", f"{where}.") if where else ("", "")
    lines, missing, by_option = [], [], defaultdict(list)
    for fault in error.errors():
        if not fault["loc"]:
            lines.append(entry + _wording([fault], ()))
        elif fault["type"] == "missing":
            missing.append(fault["loc"][0])
        else:
            by_option[str(fault["loc"][0])].append(fault)

    unknown = [name for name in by_option if name not in known]
    lines += [f"{inside}{name} is not an option. {suggestion(name, known)}" for name in unknown]
    if missing and not unknown:  # Otherwise it is most likely there, but misspelt.
        lines.append(f"{entry}{listing(missing)} must be given.")
    for name, faults in by_option.items():
        if name in known:
            lines += [f"{inside}{name}: {_wording(same, choices(name))}" for same in _by_value(faults)]
    return list(dict.fromkeys(lines))


def _by_value(faults: list[ErrorDetails]) -> list[list[ErrorDetails]]:
    """Group an option's faults, since a value has one for each of the types that it might have had."""
    # A list is also too short once its faulty items are left out.
    causes = [fault for fault in faults if fault["type"] != "too_short"] or faults
    groups: dict[str, dict[str, ErrorDetails]] = defaultdict(dict)
    for fault in causes:
        groups[repr(fault["input"])][fault["type"]] = fault
    return [list(group.values()) for group in groups.values()]


def _wording(faults: list[ErrorDetails], choices: Sequence[object]) -> str:
    value, kinds = faults[0]["input"], [fault["type"] for fault in faults]
    if kinds == ["literal_error"]:
        return f"'{value}' is not an option. {suggestion(value, map(str, choices))}"
    if kinds[0] == "string_type" and not isinstance(value, list | tuple | dict | None):
        return _UNQUOTED
    if kinds[0] in _FAULTS:
        return _FAULTS[kinds[0]].format(input=value, **faults[0]["ctx"])
    if set(kinds) <= _EXPECTED.keys():
        expected = [_EXPECTED[fault["type"]].format(**fault.get("ctx", {})) for fault in faults]
        return f"expected {' or '.join(expected)}, not {value!r}."
    return f"{faults[0]['msg']}."

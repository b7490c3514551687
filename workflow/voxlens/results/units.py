"""Whom a result is for: `sub-<subject>`, the `average` of responses, the `group` or, for pooled decoding, `all`."""

ALL, AVERAGE, GROUP = "all", "average", "group"


def unit_of(subject: str) -> str:
    return f"sub-{subject}"


def is_subject(unit: str) -> bool:
    return unit.startswith("sub-")


def subject_of(unit: str) -> str:
    """Name a unit as tables do."""
    return unit.removeprefix("sub-")

"""Read options' descriptions from the docstrings under them. pydantic could, but at the start of every job."""

import ast
from inspect import getmodule, getsource
from itertools import pairwise
from textwrap import dedent

from voxlens.options import Options


def descriptions(kind: type[Options]) -> dict[str, str]:
    """Return each option's, in the order for a reader: the required ones, then the class's own, then its bases'."""
    found: dict[str, str] = {}
    for base in kind.__mro__[: kind.__mro__.index(Options)]:
        if not any(base is each for each in vars(getmodule(base)).values()):  # It was put together, and has no source.
            continue
        (definition,) = ast.parse(dedent(getsource(base))).body
        for statement, following in pairwise([*getattr(definition, "body", []), None]):
            match statement, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found.setdefault(name, " ".join(text.split()))
                case ast.AnnAssign(target=ast.Name(id=name)), _:
                    found.setdefault(name, "")
    described = {name: field.description for name, field in kind.model_fields.items() if field.description}
    found = {name: text for name, text in found.items() if name not in described} | described
    options = [name for name in found if name in kind.model_fields]
    return {name: found[name] for name in sorted(options, key=lambda name: not kind.model_fields[name].is_required())}

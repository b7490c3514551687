"""Give a scikit-learn estimator the parameters of one of our option classes, which remains their only home."""

from collections.abc import Collection
from inspect import Parameter, Signature, cleandoc
from textwrap import fill
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from voxlens.option_docs import descriptions
from voxlens.options import Options


class Configured(BaseEstimator):
    options: ClassVar[type[Options]]
    extras: ClassVar[dict[str, tuple[object, str]]] = {}  # Parameters that are no options: default and description.
    workflow_only: ClassVar[Collection[str]] = ()  # Options that mean nothing to an estimator.
    _option_names: ClassVar[list[str]]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "options" not in vars(cls):
            return
        fields, texts = cls.options.model_fields, descriptions(cls.options)
        cls._option_names = [name for name in texts if name not in ("kind", *cls.workflow_only)]
        described = {name: (fields[name].default, texts[name]) for name in cls._option_names}
        described |= cls.extras
        cls.__init__ = _initialiser(cls.__name__, {name: default for name, (default, _) in described.items()})  # type: ignore[method-assign]
        cls.__doc__ = "\n".join([cleandoc(cls.__doc__ or ""), "", parameters_section(described)])

    def __init__(self, **parameters: Any) -> None:
        """Each subclass that names its `options` gets one of its own."""

    def _options(self) -> Any:
        """Pass on only what was changed, so that a preset can set the rest."""
        fields = self.options.model_fields
        given = {name: getattr(self, name) for name in self._option_names}
        changed = {name: value for name, value in given.items() if not np.array_equal(value, fields[name].default)}
        return self.options.of(changed, type(self).__name__)


def parameters_section(described: dict[str, tuple[object, str]]) -> str:
    """Write the NumPy-style section for parameters, each with its default and description."""
    lines = ["Parameters", "----------"]
    for name, (default, description) in described.items():
        lines += [
            f"{name} : default={default!r}",
            fill(description, 116, initial_indent="    ", subsequent_indent="    "),
        ]
    return "\n".join(lines)


def _initialiser(estimator: str, defaults: dict[str, object]) -> Any:
    """scikit-learn finds an estimator's parameters in its signature, and wants them stored untouched."""

    def __init__(self: Configured, **given: object) -> None:
        if unknown := given.keys() - defaults.keys():
            raise TypeError(f"{estimator}() got an unexpected keyword argument '{min(unknown)}'")
        for name, value in (defaults | given).items():
            setattr(self, name, value)

    keywords = [Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
    __init__.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords])  # type: ignore[attr-defined]
    return __init__

"""Keep what a method returned with its object. `functools.cache` would keep the object alive, and with it its data."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def cached(function: Function) -> Function:
    """Remember a function's results in its first argument."""

    @wraps(function)
    def remembering(owner: Any, *arguments: Any, **named: Any) -> Any:
        known, key = vars(owner).setdefault("_results", {}), (function, arguments, *named.items())
        if key not in known:
            known[key] = function(owner, *arguments, **named)
        return known[key]

    return cast(Function, remembering)

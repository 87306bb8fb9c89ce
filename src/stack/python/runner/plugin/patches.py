"""Ways into a library that offers no hooks."""

from __future__ import annotations

import sys
from functools import wraps
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from typing import Any, Callable


def around(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a function by `wrapper`, which is given the original before its arguments."""
    original = getattr(owner, name)

    @wraps(original)
    def wrapped(*arguments: Any, **named: Any) -> Any:
        return wrapper(original, *arguments, **named)

    setattr(owner, name, wrapped)


def after_import(name: str, act: Callable[[Any], None]) -> None:
    """Hands a module to `act` once the program has imported it, if it ever does."""
    sys.meta_path.insert(0, _Waiting(name, act))


class _Waiting:
    def __init__(self, name: str, act: Callable[[Any], None]) -> None:
        self._name: str | None = name
        self._act = act

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        self._name = None
        spec = find_spec(name)
        if spec and spec.loader:
            around(spec.loader, "exec_module", self._execute)
        return spec

    def _execute(self, execute: Callable[[Any], None], module: Any) -> None:
        execute(module)
        self._act(module)

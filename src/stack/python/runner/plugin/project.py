"""What provegreen asked for, and which files are the project's."""

from __future__ import annotations

import json
import os
import re
import sys
from fnmatch import fnmatch
from functools import lru_cache
from io import FileIO
from os.path import dirname, realpath, relpath
from typing import Any, ItemsView

with open(os.path.join(dirname(__file__), "plan.json"), encoding="utf-8") as _file:
    PLAN: dict[str, Any] = json.load(_file)

ROOT: str = PLAN["root"]
TOP: str = PLAN["top"]
ORIGIN: str | None = PLAN["origin"]
# Set until a process takes the run of unittest for itself.
UNITTEST_VARIABLE = "PROVEGREEN_UNITTEST"
# The folder on PYTHONPATH that holds this package.
HOME = dirname(dirname(realpath(__file__)))

_IDS = None if PLAN["ids"] is None else frozenset(PLAN["ids"])
_NAMES = None if PLAN["names"] is None else frozenset(PLAN["names"])
_TEST_FOLDERS = frozenset(PLAN["test_folders"])
_TEST_PATH = re.compile(r"(^|/)conftest\.py$|Tests/")
_TEST_NAME = re.compile(r"(^|/)(tests?\.py|test_[^/]*)$|_tests?\.py$")
_TEST_WORD = re.compile(rb"assert|def test|pytest|unittest|Test")


def selects(test: str, name: str) -> bool:
    """Whether the test with this id and this name is to run, if its file is."""
    return (_IDS is None or test in _IDS) and (_NAMES is None or name in _NAMES)


def within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


# A prefix such as /usr may hold the project itself.
_INSTALLS = [
    folder
    for folder in map(realpath, (sys.prefix, sys.base_prefix, dirname(os.__file__), HOME))
    if not within(ROOT, folder)
]


def is_installed(path: str) -> bool:
    in_packages = "/site-packages" in path or "/dist-packages" in path
    return in_packages or any(within(path, folder) for folder in _INSTALLS)


def counterpart(path: str) -> str | None:
    """Where a path of the user's checkout is in the worktree. None for any other path."""
    path = realpath(path)
    if ORIGIN is None or not within(path, ORIGIN) or within(path, TOP) or is_installed(path):
        return None
    return TOP + path[len(ORIGIN) :]


@lru_cache(maxsize=None)
def relative(path: str) -> str | None:
    """The path from the project root, if it is in the tree under test."""
    if not path or path.startswith("<"):
        return None
    path = realpath(path)
    return relpath(path, ROOT) if within(path, TOP) and not is_installed(path) else None


def is_test(path: str) -> bool:
    name = relative(path)
    if name is None or any(fnmatch(name, glob) for glob in PLAN["not_paths"]):
        return False
    if _TEST_PATH.search(name) or _TEST_FOLDERS.intersection(name.lower().split("/")[:-1]):
        return True
    if any(fnmatch(name, glob) for glob in PLAN["paths"]):
        return True
    return bool(_TEST_NAME.search(name)) and _serves_tests(os.path.join(ROOT, name))


@lru_cache(maxsize=None)
def _serves_tests(path: str) -> bool:
    """Code may be named like a test too. This file is read past any patch of `open`."""
    try:
        with FileIO(path) as file:
            return bool(_TEST_WORD.search(file.readall()))
    except OSError:
        return True


def is_code(path: str) -> bool:
    return relative(path) is not None and not is_test(path)


def places(module: object) -> list[str]:
    """A module's file, or a namespace package's folders. It wakes no lazy module."""
    try:
        members = object.__getattribute__(module, "__dict__")
        file = members.get("__file__")
        return [file] if isinstance(file, str) else [f"{p}/_" for p in members["__path__"]]
    except Exception:
        return []


def is_own_module(name: object) -> bool:
    return isinstance(name, str) and any(map(is_code, places(sys.modules.get(name))))


def _loaded() -> ItemsView[str, Any]:
    """A copy, made in one step: collecting garbage can take a module out at any time."""
    return sys.modules.copy().items()


def own_modules() -> list[Any]:
    return [module for name, module in _loaded() if is_own_module(name)]


def is_own_object(value: object) -> bool:
    """Whether `value` is one of the project's modules or classes, or an instance of one."""
    if issubclass(type(value), type(sys)):
        return any(map(is_code, places(value)))
    kind: Any = value if issubclass(type(value), type) else type(value)
    return any(is_own_module(getattr(base, "__module__", None)) for base in kind.__mro__)


def foreign_copy() -> str | None:
    """Says so if a module was loaded from some other copy of the project."""
    names = os.listdir(f"{ROOT}/src") if os.path.isdir(f"{ROOT}/src") else []
    for name, module in _loaded():
        for path in places(module) if ORIGIN or name.partition(".")[0] in names else []:
            if os.path.isfile(path) and (counterpart(path) or _is_outdated(name, path)):
                return f"`{name}` was imported from {path}, which is not the tree under test"
    return None


def _is_outdated(name: str, path: str) -> bool:
    """Whether `path` is an installed copy that differs from the module under `src`."""
    tail = "/__init__.py" if path.endswith("/__init__.py") else ".py"
    source = f"{ROOT}/src/{name.replace('.', '/')}{tail}"
    if "-packages/" not in path or not path.endswith(".py") or not os.path.isfile(source):
        return False
    with open(path, "rb") as copy, open(source, "rb") as original:
        return copy.read() != original.read()

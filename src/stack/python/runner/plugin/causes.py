"""Why an exception was raised: missing behaviour, or a bad test."""

from __future__ import annotations

import doctest
import inspect
import os
import re
import sys
from traceback import walk_tb
from types import FrameType
from typing import Any, Dict, Union

from . import project

# `Cause` of provegreen, as JSON.
Cause = Union[str, Dict[str, str]]
MISSING = "missing_own_name"

# Only where pytest runs the tests.
_pytest = sys.modules.get("pytest")
_PYTEST_FAILURE = (_pytest.fail.Exception,) if _pytest else ()
UNKNOWN_FIXTURE = (_pytest.FixtureLookupError,) if _pytest else ()
FAILED_CHECK = (AssertionError, *_PYTEST_FAILURE)
# Django's errors for a field, a route or a template that the project does not have.
_LACKING_IN_DJANGO = {"FieldDoesNotExist", "FieldError", "NoReverseMatch", "TemplateDoesNotExist"}

_UNFINISHED = re.compile(r"not (yet )?implemented|unimplemented|^todo\b", re.IGNORECASE)
_LACKS_PARAMETER = re.compile(
    r"(\w+)(?:\.__(?:init|new)__)?\(\) (?:got an unexpected keyword|takes .*arguments?\b)"
)
_LACKS_ATTRIBUTE = re.compile(r"(.*) (?:has no|does not have the) attribute")


def unwrap(error: BaseException) -> BaseException:
    """The exception inside the wrappers of pytest, doctest and task groups."""
    for _ in range(16):
        kind = type(error).__name__
        inner: Any = None
        if kind in ("CollectError", "ConftestImportFailure"):
            inner = error.__cause__ or error.__context__
        elif kind.endswith("ExceptionGroup"):
            inner = next(iter(getattr(error, "exceptions", ())), None)
        elif kind == "MultipleDoctestFailures":
            inner = next(iter(getattr(error, "failures", ())), None)
        elif isinstance(error, doctest.UnexpectedException):
            inner = error.exc_info[1]
        if not isinstance(inner, BaseException):
            break
        error = inner
    return error


def frames(error: BaseException) -> list[tuple[FrameType, int]]:
    return list(walk_tb(error.__traceback__))


def cause_of(error: BaseException, file: str, in_body: bool) -> Cause:
    """`in_body` is false for fixtures and imports, where only missing code is a fair failure."""
    stack = [frame for frame, _ in frames(error)]
    last = stack[-1] if stack else None
    places = [frame.f_code.co_filename for frame in reversed(stack)]

    def is_code(place: str) -> bool:
        return project.is_code(place) and project.relative(place) != project.relative(file)

    in_code = any(map(is_code, places[:1]))
    # A name that generated code lacks, as in a template, is the fault of whoever ran that.
    by_code = is_code(next(filter(project.relative, places), ""))
    if isinstance(error, NotImplementedError) or (in_code and _UNFINISHED.search(str(error))):
        return "stub"
    if isinstance(error, _PYTEST_FAILURE) and str(error).startswith("Timeout "):
        return "timeout"
    if isinstance(error, (*FAILED_CHECK, doctest.DocTestFailure)):
        return "assertion" if in_body else "setup"
    return _naming_fault(error, last, by_code) or ("raised" if in_body else "setup")


def _naming_fault(error: BaseException, last: FrameType | None, in_code: bool) -> Cause | None:
    if isinstance(error, UNKNOWN_FIXTURE):
        return "unknown_name"
    if isinstance(error, SyntaxError) and project.relative(error.filename or ""):
        return "syntax"
    if isinstance(error, ImportError) and error.name:
        return _import_fault(error, error.name)
    if isinstance(error, ImportError) and isinstance(error.__cause__, ModuleNotFoundError):
        return _import_fault(error.__cause__, error.__cause__.name or "")
    if isinstance(error, AttributeError):
        if _owner_is_ours(error):
            return MISSING
        if not in_code and str(error).startswith("module '"):
            return "unknown_name"
    if isinstance(error, TypeError):
        called = _LACKS_PARAMETER.search(str(error))
        if called and _defines(called[1]):
            return MISSING
    if _refuses_a_new_field(error) or _is_lacking_in_django(error):
        return MISSING
    if isinstance(error, NameError) and last and not in_code:
        return MISSING if _imports_all_of_ours(last) else "unknown_name"
    return None


def _is_lacking_in_django(error: BaseException) -> bool:
    kind = type(error)
    return kind.__module__.startswith("django.") and kind.__name__ in _LACKING_IN_DJANGO


def _refuses_a_new_field(error: BaseException) -> bool:
    """Whether one of the project's classes was handed a keyword that it lacks, and says so.

    Models inherit their constructor, and each library words this in its own way.
    """
    words = set(re.findall(r"\w+", str(error)))
    for frame, _ in frames(error):
        arguments, _, keywords, values = inspect.getargvalues(frame)
        owner, given = values.get(arguments[0]) if arguments else None, values.get(keywords or "")
        if isinstance(given, dict) and project.is_own_object(owner):
            kind: Any = owner if issubclass(type(owner), type) else type(owner)
            fields = (getattr(base, "__annotations__", ()) for base in kind.__mro__)
            if words.intersection(given).difference(dir(kind), *fields):
                return True
    return False


def _import_fault(error: ImportError, name: str) -> Cause | None:
    top = name.partition(".")[0]
    if not isinstance(error, ModuleNotFoundError):
        if "circular import" in str(error):
            return None
        return MISSING if project.is_own_module(name) else "unknown_name"
    if top in sys.modules:
        parent = name.rpartition(".")[0]
        return MISSING if project.is_own_module(parent) else "unknown_name"
    if any(os.path.exists(f"{project.ROOT}/src/{top}{end}") for end in (".py", "/__init__.py")):
        # It exists, but is not on the import path: no new code would mend that.
        return "setup"
    return MISSING if top.lower() in project.PLAN["own_names"] else {"unknown_library": top}


def _owner_is_ours(error: AttributeError) -> bool:
    owner = getattr(error, "obj", None)
    if owner is not None:
        return project.is_own_object(owner)
    # Before Python 3.10, and from `mock.patch` and `monkeypatch`, there is only the message.
    said = _LACKS_ATTRIBUTE.match(str(error))
    if not said:
        return False
    module = re.search(r"module '([\w.]+)'|'module' object at ([\w.]+)", said[1])
    if module:
        return project.is_own_module(module[1] or module[2])
    kind = re.search(r"(\w+)(?:'| object at)", said[1])
    return kind is not None and _defines(kind[1])


def _defines(name: str) -> bool:
    """Whether the project has a function, class or method of this name."""
    for module in project.own_modules():
        for key, value in vars(module).copy().items():
            is_class = issubclass(type(value), type)
            named = key == name or (is_class and name in vars(value))
            if named and project.is_own_module(getattr(value, "__module__", None)):
                return True
    return False


def _imports_all_of_ours(frame: FrameType) -> bool:
    try:
        with open(frame.f_code.co_filename, encoding="utf-8", errors="replace") as file:
            starred = re.findall(r"^from ([\w.]+) import \*", file.read(), re.MULTILINE)
    except OSError:
        return False
    return any(map(project.is_own_module, starred))

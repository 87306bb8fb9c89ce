"""One of unittest's tests. Its id is the one that pytest would give it."""

from __future__ import annotations

import inspect
import sys
from typing import Any, Iterator
from unittest import BaseTestSuite

from . import project, watch
from .causes import frames
from .failures import describe
from .verdicts import Attempt


def tests_of(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from tests_of(test) if isinstance(test, BaseTestSuite) else [test]


def load_error(test: object) -> BaseException | None:
    """What a module raised, if `test` stands in for one. `unittest_hooks` has noted it."""
    error: BaseException | None = getattr(test, "__dict__", {}).get("provegreen_raised")
    return error


def file_that_raised(error: BaseException) -> str:
    """The outermost of the project's files in a failed import. Empty if there is none."""
    files = [frame.f_code.co_filename for frame, _ in frames(error)]
    if isinstance(error, SyntaxError):
        files.append(error.filename or "")
    return next(filter(project.relative, files), "")


class CaseAttempt(Attempt):
    def __init__(self, test: Any) -> None:
        self.kind = type(test)
        method = getattr(test, "_testMethodName", "")
        self.function: Any = getattr(test, "_testFunc", None) or getattr(self.kind, method, None)
        file, self.names = self._place(test, method)
        self.family = "::".join([project.relative(file) or self.kind.__module__, *self.names])
        # One method may be given to a suite many times, each with its own data and id.
        is_row = len(self.names) == 2 and not test.id().endswith(f".{method}")
        super().__init__(f"{self.family}[{test.id()}]" if is_row else self.family, file)
        self.watch.body = watch.bodies(self.function)

    def _place(self, test: Any, method: str) -> tuple[str, list[str]]:
        skipped_module = load_error(test)
        if skipped_module:
            return file_that_raised(skipped_module), []
        if hasattr(test, "_dt_test"):
            return test._dt_test.filename or "", [test._dt_test.name]
        if hasattr(test, "_testFunc"):
            return inspect.getfile(self.function), [test.id()]
        module = sys.modules.get(self.kind.__module__)
        return next(iter(project.places(module)), ""), [self.kind.__name__, method]

    def found(self) -> dict[str, Any]:
        return self.identity(self.family, self.names)

    def line(self) -> int | None:
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        is_here = code and project.relative(code.co_filename) == project.relative(self.file)
        return code.co_firstlineno if code and is_here else None

    def is_function(self) -> bool:
        return len(self.names) == 2

    def may_use_project_data(self) -> bool:
        # Nobody watches a shared set-up. Django's is one, and its models, routes and templates
        # are all data.
        is_shared = self.kind.setUpClass.__module__ != "unittest.case"
        is_shared |= hasattr(sys.modules.get(self.kind.__module__), "setUpModule")
        return is_shared or watch.may_use_project_data(self.function, self.kind)

    def has_raised(self, error: BaseException, row: str = "") -> None:
        self.fails_the_run = True
        if self.fault:
            return
        in_body = any(frame.f_code in self.watch.body for frame, _ in frames(error))
        self.fault = describe(error, self.file, in_body)
        self.called |= in_body
        if self.watch.entered_body and not in_body and not self.watch.blind:
            self.fault["cause"] = "setup"
        if row:
            failure = self.fault["failure"]
            failure["message"] = f"{row} {failure['message']}"


def begin_attempt(test: Any) -> CaseAttempt:
    """The test holds its attempt and not the reverse, since a suite frees a test that has run."""
    attempt = vars(test)["provegreen_attempt"] = CaseAttempt(test)
    return attempt


def attempt_of(test: object) -> CaseAttempt | None:
    attempt: CaseAttempt | None = getattr(test, "__dict__", {}).get("provegreen_attempt")
    return attempt

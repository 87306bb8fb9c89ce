"""Selects unittest's tests, and reports on them."""

from __future__ import annotations

import os
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import BaseTestSuite, SkipTest

from . import hidden, project, report, watch
from .cases import CaseAttempt, begin_attempt, file_that_raised, load_error
from .causes import MISSING
from .failures import describe
from .outcomes import Listener
from .project import PLAN
from .watch import Watch

_NO_TESTS = 5
_FILES = None if PLAN["files"] is None else set(PLAN["files"])


class Reporter:
    def __init__(self) -> None:
        # The exit status that the run calls for. None until it has come to an end.
        self._status: int | None = None
        self._has_begun = False
        self._files_that_read_source: set[str | None] = set()
        report.opened()
        if report.lacks_coverage():
            sys.exit("coverage.py is not installed")
        if PLAN["inspect"]:
            sys.addaudithook(watch.on_audit)

    @contextmanager
    def loading(self, file: str) -> Iterator[None]:
        report.emit("loading", file=project.relative(file))
        seen = Watch(inspecting=False)
        with seen.running():
            yield
        if seen.read_source:
            self._files_that_read_source.add(project.relative(file))
        report.emit("collected")

    def run(self, suite: BaseTestSuite, result: Any, run: Callable[[], object]) -> None:
        """Tests are left out only now, so Django has made the databases of the whole suite.

        Otherwise a test that declares none could meet the real one.
        """
        self._has_begun, has_failed, self._status = True, self._status == 1, None
        attempts = list(self._select(suite))
        for attempt in attempts:
            attempt.watch.read_source = (
                project.relative(attempt.file) in self._files_that_read_source
            )
            report.emit("found", **attempt.found())
        with Listener(attempts).attached_to(result):
            run()
        has_failed |= not result.wasSuccessful()
        self._status = 1 if has_failed else 0 if result.testsRun else _NO_TESTS

    def has_raised(self, error: BaseException) -> None:
        """Before the first test, this is a project that does not load."""
        if not self._has_begun and isinstance(error, Exception):
            self._has_begun, self._status = True, 1
            report.emit("collected")
            report.unloadable("", describe(error, ""))

    def close(self) -> None:
        report.mark(None)
        report.doubt_a_foreign_copy()
        if self._status is not None:
            report.emit("closed", status=self._status)

    def _select(self, suite: Any) -> Iterator[CaseAttempt]:
        """Takes the others out of `suite`, whose inner suites may run in ways of their own."""
        kept = []
        for test in suite:
            error = load_error(test)
            if isinstance(test, BaseTestSuite):
                yield from self._select(test)
            elif error and not isinstance(error, SkipTest):
                if not _report_load_error(error):
                    continue
            else:
                attempt = begin_attempt(test)
                name = "".join(attempt.names[-1:])
                if not _is_wanted(attempt.file) or not project.selects(attempt.id, name):
                    continue
                yield attempt
            kept.append(test)
        suite._tests = kept


def _is_wanted(file: str) -> bool:
    return _FILES is None or project.relative(file) in _FILES


def _report_load_error(error: BaseException) -> bool:
    """Returns whether it concerns this run."""
    origin = file_that_raised(error)
    files = [file for file in _hidden_by(origin) or [origin] if not file or _is_wanted(file)]
    for file in files:
        fault = describe(error, file)
        report.unloadable(file, fault)
        if PLAN["inspect"] and fault["cause"] in (MISSING, "stub"):
            for further in hidden.bad_imports(file):
                report.unloadable(file, further)
    return bool(files)


def _hidden_by(file: str) -> list[str]:
    """The test files that discovery never reaches, if `file` opens a package."""
    if os.path.basename(file) != "__init__.py":
        return []
    modules = map(str, sorted(Path(file).parent.rglob("*test*.py")))
    return list(filter(project.is_test, modules))

"""Keeps unittest ready for many runs of the same code."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import Any, Callable, ContextManager
from unittest import SkipTest, TestResult, TestSuite

from . import django_hooks, forks, project
from .cases import CaseAttempt, file_that_raised, load_error, tests_of
from .watch import may_run_code

_NUMBERS = {name: number for number, name in forks.IDS.items()}


class Standby:
    def __init__(self) -> None:
        self._batch = forks.serve(may_run_code) if forks.IS_BARE else None
        self._has_run = False

    def loading(self, _file: str) -> ContextManager[None]:
        return nullcontext()

    def run(self, suite: TestSuite, _result: Any, _run: Callable[[], object]) -> None:
        tests, unloaded = _by_number(suite)
        if self._batch:
            # It goes on to its usual end, where Django drops the databases that this fork made.
            self._has_run = _run_batch(self._batch, tests, unloaded)
        elif not django_hooks.has_database_outside():
            # Or each fork would write again what is waiting to be written.
            sys.stdout.flush()
            batch = forks.serve(may_run_code)
            batch.leave(crashed=not _run_batch(batch, tests, unloaded))

    def has_raised(self, _error: BaseException) -> None:
        self._has_run = False

    def close(self) -> None:
        if self._batch:
            self._batch.leave(crashed=not self._has_run)


def _by_number(suite: TestSuite) -> tuple[dict[int, list[Any]], list[str]]:
    """The tests that batches may ask for, and how the ids begin that a load error may hide."""
    tests: dict[int, list[Any]] = {}
    unloaded = []
    for test in tests_of(suite):
        error = load_error(test)
        if error and not isinstance(error, SkipTest):
            file = project.relative(file_that_raised(error)) or ""
            unloaded.append(file.rpartition("__init__.py")[0] or file)
        elif (name := CaseAttempt(test).id) in _NUMBERS:
            tests.setdefault(_NUMBERS[name], []).append(test)
    return tests, unloaded


class _Result(TestResult):
    def __init__(self, batch: forks.Batch) -> None:
        super().__init__()
        self.batch = batch
        self.number = 0
        # A suite then leaves its last class set up, for the next suite.
        self._testRunEntered = True

    def startTest(self, test: Any) -> None:
        self.batch.mark([self.number])

    def count_faults(self) -> int:
        return len(self.errors) + len(self.failures) + len(self.unexpectedSuccesses)

    def tear_down(self) -> None:
        self._testRunEntered = False
        TestSuite().run(self)


def _run_batch(batch: forks.Batch, tests: dict[int, list[Any]], unloaded: list[str]) -> bool:
    """Returns whether all went well outside the tests."""
    if any(forks.IDS[it].startswith(tuple(unloaded)) for it in batch.tests if it not in tests):
        return False
    result, numbers = _Result(batch), [it for it in batch.tests if it in tests]
    sharing: dict[object, list[int]] = {}
    for number in numbers:
        sharing.setdefault(_shared_set_up(tests[number][0]), []).append(number)
    previous = None
    for number in numbers:
        kind, faults, result.number = type(tests[number][0]), result.count_faults(), number
        batch.start(number)
        if kind is not previous:
            batch.mark(sharing[_shared_set_up(tests[number][0])])
        previous = kind
        TestSuite(tests[number]).run(result)
        is_set_up = not (vars(kind).get("_classSetupFailed") or vars(result)["_moduleSetUpFailed"])
        has_passed = is_set_up and result.count_faults() == faults
        batch.end(number, has_passed)
        if not has_passed and not batch.is_survey:
            break
    faults = result.count_faults()
    result.tear_down()
    return result.count_faults() == faults


def _shared_set_up(test: object) -> object:
    """The class or the module whose set-up runs only for its first test."""
    module = sys.modules.get(type(test).__module__)
    return module if hasattr(module, "setUpModule") else type(test)

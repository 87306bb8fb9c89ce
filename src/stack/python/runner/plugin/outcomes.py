"""Listens to the result object of a unittest run, whichever runner has made it."""

from __future__ import annotations

import re
from contextlib import ExitStack, contextmanager
from typing import Any, Callable, Iterator

from . import report
from .cases import CaseAttempt, attempt_of

# How unittest names what goes wrong around the tests of a class or a module.
_AROUND = re.compile(r"(setUp|tearDown)(?:Class|Module) \((.*)\)")


class Listener:
    def __init__(self, attempts: list[CaseAttempt]) -> None:
        self._attempts = attempts
        self._running: CaseAttempt | None = None
        self._watching = ExitStack()

    @contextmanager
    def attached_to(self, result: Any) -> Iterator[None]:
        listeners: dict[str, Callable[..., None]] = {
            "startTest": self._start,
            "stopTest": self._stop,
            "addSuccess": self._passed,
            "addError": self._raised,
            "addFailure": self._raised,
            "addSubTest": self._row_ended,
            "addSkip": self._skipped,
            "addExpectedFailure": self._skipped,
            "addUnexpectedSuccess": self._passed_unexpectedly,
        }
        own = {name: getattr(result, name) for name in listeners if hasattr(result, name)}
        for name, method in own.items():
            setattr(result, name, _after(listeners[name], method))
        try:
            yield
        finally:
            vars(result).update(own)

    def _start(self, test: Any) -> None:
        attempt = self._running = attempt_of(test)
        if attempt:
            report.emit("started", id=attempt.id)
            report.mark(attempt.id)
            self._watching.enter_context(attempt.watch.running())

    def _stop(self, _test: Any) -> None:
        self._watching.close()
        attempt, self._running = self._running, None
        # A test that is interrupted stops too, with no outcome.
        if attempt and (attempt.called or attempt.skipped or attempt.fault):
            report.emit("finished", **attempt.verdict())

    def _passed(self, test: Any) -> None:
        for attempt in self._concerned(test):
            attempt.called = True

    def _raised(self, test: Any, raised: Any, row: str = "") -> None:
        for attempt in self._concerned(test):
            attempt.has_raised(raised[1], row)

    def _row_ended(self, test: Any, row: Any, raised: Any) -> None:
        if raised:
            self._raised(test, raised, row._subDescription())

    def _skipped(self, test: Any, _reason: object) -> None:
        for attempt in self._concerned(test):
            attempt.skipped = True

    def _passed_unexpectedly(self, test: Any) -> None:
        for attempt in self._concerned(test):
            attempt.skipped = attempt.fails_the_run = True

    def _concerned(self, test: Any) -> Iterator[CaseAttempt]:
        """Whom an outcome is about. Each that is not running gets its verdict straight after."""
        attempt = attempt_of(test) or self._running
        for concerned in [attempt] if attempt else self._around(str(test)):
            yield concerned
            if concerned is not self._running:
                report.emit("finished", **concerned.verdict())

    def _around(self, description: str) -> list[CaseAttempt]:
        named = _AROUND.fullmatch(description)
        if not named:
            return []
        inside = [
            attempt
            for attempt in self._attempts
            for module in [attempt.kind.__module__]
            if named[2] in (module, f"{module}.{attempt.kind.__qualname__}")
        ]
        return inside if named[1] == "setUp" else inside[-1:]


def _after(listener: Callable[..., None], method: Callable[..., Any]) -> Callable[..., Any]:
    """The listener comes first, since a result cuts frames out of the tracebacks that it gets."""

    def both(*arguments: Any) -> Any:
        listener(*arguments)
        return method(*arguments)

    return both

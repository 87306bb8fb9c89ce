"""One verdict for a test, from all that its framework says of it."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from . import hidden, project
from .causes import MISSING
from .project import PLAN
from .watch import Watch

_SUSPENDS = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


class Attempt(ABC):
    def __init__(self, name: str, file: str) -> None:
        self.id = name
        self.file = file
        self.watch = Watch(PLAN["inspect"])
        # Something may have called it where no profiler sees.
        self.handed_over = False
        self.fault: dict[str, Any] | None = None
        self.called = False
        self.skipped = False
        self.fails_the_run = False

    @abstractmethod
    def line(self) -> int | None:
        """None for a test that is inherited from another file."""

    @abstractmethod
    def is_function(self) -> bool:
        """A doctest, for one, is not."""

    @abstractmethod
    def may_use_project_data(self) -> bool:
        """Whether it may rest on the project without a call that a profiler would have seen."""

    def hidden_fault(self, line: int) -> dict[str, Any] | None:
        """A fault of its own, which the missing code kept it from reaching."""
        return next(hidden.bad_imports(self.file, line), None)

    def identity(self, family: str, names: list[str]) -> dict[str, Any]:
        file = project.relative(self.file)
        return {"id": self.id, "family": family, "file": file, "line": self.line(), "names": names}

    def verdict(self) -> dict[str, Any]:
        if self.fault is None and not self.skipped:
            self._doubt_the_pass()
        verdict = {"id": self.id, "skipped": self.skipped, "fails_the_run": self.fails_the_run}
        if PLAN["inspect"]:
            verdict["read_project_source"] = self.watch.read_source
            with suppress(Exception):
                verdict["ran_project_code"] = self._ran_project_code()
                line = self.line() if self._lacks_code() and self.is_function() else None
                self.fault = (self.hidden_fault(line) if line else None) or self.fault
        if self.fault and not self.fault["failure"].get("line"):
            self.fault["failure"]["line"] = self.line()
        return {**verdict, "fault": self.fault}

    def plain_fault(self, cause: str, message: str) -> dict[str, Any]:
        file = project.relative(self.file) or ""
        return {"cause": cause, "failure": {"file": file, "message": message}}

    def _doubt_the_pass(self) -> None:
        body = self.watch.body
        if self.called and (self.watch.entered_body or self.handed_over or not body):
            return
        if self.called and any(code.co_flags & _SUSPENDS for code in body):
            # unittest passes an `async` or generator test that nothing drives.
            self.skipped = True
        else:
            message = f"{PLAN['framework']} passed this test without running it"
            self.fault = self.plain_fault("setup", message)

    def _lacks_code(self) -> bool:
        return self.fault is not None and self.fault["cause"] in (MISSING, "stub")

    def _ran_project_code(self) -> bool | None:
        if self.watch.ran_code or (self.fault and self.fault["cause"] == MISSING):
            return True
        if not self.is_function() or not self.called or self.watch.blind:
            return None
        if not self.watch.read_source and self.may_use_project_data():
            return None
        return False

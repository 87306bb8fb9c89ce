"""One verdict for a test, from the reports of its setup, call, subtests and teardown."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import Any

import pytest

from . import hidden, project
from .causes import MISSING
from .failures import Comparison, describe
from .project import PLAN
from .watch import Watch, may_use_project_data

_SUSPENDS = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


def has_foreign_caller(item: pytest.Function) -> bool:
    """Whether an installed plugin may call the test somewhere that no profiler sees."""
    hooks = item.ihook.pytest_pyfunc_call.get_hookimpls()
    files = [inspect.getfile(hook.function) for hook in hooks if not hook.hookwrapper]
    return any("/_pytest/" not in file and not project.relative(file) for file in files)


class Attempt:
    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.id = item.nodeid
        self.watch = Watch(PLAN["inspect"])
        self.compared: Comparison | None = None
        self.handed_over = False
        self._fault: dict[str, Any] | None = None
        self._called = False
        self._skipped = False
        self._fails_the_run = False

    def identity(self) -> dict[str, Any]:
        item = self.item
        name = getattr(item, "originalname", item.name)
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        family = self.id
        if name != item.name and self.id.endswith(item.name):
            family = self.id[: -len(item.name)] + name
        file = project.relative(str(item.path))
        names = [*classes, name]
        return {"id": self.id, "family": family, "file": file, "line": self._line(), "names": names}

    def _line(self) -> int | None:
        """None for a test that is inherited from another file."""
        file, line, _ = self.item.reportinfo()
        same = project.relative(str(file)) == project.relative(str(self.item.path))
        return line + 1 if same and line is not None and line >= 0 else None

    def record(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        self._called |= call.when == "call"
        self._fails_the_run |= report.failed
        # A failure counts even where some hook has rewritten the report.
        if report.skipped or _was_expected_to_fail(report):
            self._skipped = True
        elif self._fault is None and call.excinfo is not None:
            file, in_body = str(self.item.path), call.when == "call"
            self._fault = describe(call.excinfo.value, file, in_body, self.compared)
            if call.when == "teardown":
                self._fault["cause"] = "setup"
        elif self._fault is None and report.failed:
            self._fault = self._plain_fault("assertion", str(report.longrepr)[:2000])
        self.compared = None

    def verdict(self) -> dict[str, Any]:
        if self._fault is None and not self._skipped:
            self._doubt_the_pass()
        verdict = {"id": self.id, "skipped": self._skipped, "fails_the_run": self._fails_the_run}
        if PLAN["inspect"]:
            verdict["read_project_source"] = self.watch.read_source
            with suppress(Exception):
                verdict["ran_project_code"] = self._ran_project_code()
                self._fault = self._hidden_fault() or self._fault
        if self._fault and not self._fault["failure"].get("line"):
            self._fault["failure"]["line"] = self._line()
        return {**verdict, "fault": self._fault}

    def _doubt_the_pass(self) -> None:
        body = self.watch.body
        if self._called and (self.watch.entered_body or self.handed_over or not body):
            return
        if self._called and any(code.co_flags & _SUSPENDS for code in body):
            # unittest passes an `async` or generator test that nothing drives.
            self._skipped = True
        else:
            self._fault = self._plain_fault("setup", "pytest passed this test without running it")

    def _plain_fault(self, cause: str, message: str) -> dict[str, Any]:
        file = project.relative(str(self.item.path)) or ""
        return {"cause": cause, "failure": {"file": file, "message": message}}

    def _lacks_code(self) -> bool:
        return self._fault is not None and self._fault["cause"] in (MISSING, "stub")

    def _ran_project_code(self) -> bool | None:
        if self.watch.ran_code or (self._fault and self._fault["cause"] == MISSING):
            return True
        if not isinstance(self.item, pytest.Function) or not self._called or self.watch.blind:
            return None
        if not self.watch.read_source and may_use_project_data(self.item):
            return None
        return False

    def _hidden_fault(self) -> dict[str, Any] | None:
        item, file, line = self.item, str(self.item.path), self._line()
        if not self._lacks_code() or not isinstance(item, pytest.Function) or line is None:
            return None
        known = {"request", *item._fixtureinfo.name2fixturedefs}
        for name in item.fixturenames if not self._called else []:
            if name not in known:
                return hidden.unknown_fixture(name, file, line)
        return next(hidden.bad_imports(file, line), None)


def _was_expected_to_fail(report: pytest.TestReport) -> bool:
    surprise = ("[XPASS(strict)]", "Unexpected success")
    return hasattr(report, "wasxfail") or report.longreprtext.startswith(surprise)

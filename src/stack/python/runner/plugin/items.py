"""One of pytest's tests, with the reports of its setup, call, subtests and teardown."""

from __future__ import annotations

import inspect
from typing import Any

import pytest

from . import hidden, project, watch
from .failures import Comparison, describe
from .verdicts import Attempt


def has_foreign_caller(item: pytest.Function) -> bool:
    """Whether an installed plugin may call the test somewhere that no profiler sees."""
    hooks = item.ihook.pytest_pyfunc_call.get_hookimpls()
    files = [inspect.getfile(hook.function) for hook in hooks if not hook.hookwrapper]
    return any("/_pytest/" not in file and not project.relative(file) for file in files)


def own_name(item: pytest.Item) -> str:
    """Without its parameters."""
    return getattr(item, "originalname", item.name)


class ItemAttempt(Attempt):
    def __init__(self, item: pytest.Item) -> None:
        super().__init__(item.nodeid, str(item.path))
        self.item: Any = item
        self.compared: Comparison | None = None

    def found(self) -> dict[str, Any]:
        item = self.item
        name = own_name(item)
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        family = self.id
        if name != item.name and self.id.endswith(item.name):
            family = self.id[: -len(item.name)] + name
        return self.identity(family, [*classes, name])

    def line(self) -> int | None:
        file, line, _ = self.item.reportinfo()
        same = project.relative(str(file)) == project.relative(self.file)
        return line + 1 if same and line is not None and line >= 0 else None

    def is_function(self) -> bool:
        return isinstance(self.item, pytest.Function)

    def may_use_project_data(self) -> bool:
        item = self.item
        return watch.may_use_project_data(item.function, item.cls, hasattr(item, "callspec"))

    def hidden_fault(self, line: int) -> dict[str, Any] | None:
        known = {"request", *self.item._fixtureinfo.name2fixturedefs}
        for name in self.item.fixturenames if not self.called else []:
            if name not in known:
                return hidden.unknown_fixture(name, self.file, line)
        return super().hidden_fault(line)

    def record(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        self.called |= call.when == "call"
        self.fails_the_run |= report.failed
        # A failure counts even where some hook has rewritten the report.
        if report.skipped or _was_expected_to_fail(report):
            self.skipped = True
        elif self.fault is None and call.excinfo is not None:
            self.fault = describe(call.excinfo.value, self.file, call.when == "call", self.compared)
            if call.when == "teardown":
                self.fault["cause"] = "setup"
            elif self.fault["cause"] == "assertion" and (name := self._missing_snapshot()):
                self.fault = self.plain_fault("setup", f"the snapshot `{name}` does not exist")
        elif self.fault is None and report.failed:
            self.fault = self.plain_fault("assertion", str(report.longrepr)[:2000])
        self.compared = None

    def _missing_snapshot(self) -> str | None:
        """syrupy fails a snapshot that was never recorded as it fails one that differs."""
        for side in (self.compared or ())[1:]:
            if type(side).__module__.startswith("syrupy."):
                for result in list(getattr(side, "executions", {}).values())[-1:]:
                    if result.recalled_data is None:
                        return str(result.snapshot_name)
        return None


def _was_expected_to_fail(report: pytest.TestReport) -> bool:
    surprise = ("[XPASS(strict)]", "Unexpected success")
    return hasattr(report, "wasxfail") or report.longreprtext.startswith(surprise)

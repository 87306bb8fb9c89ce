"""The plugin that keeps pytest ready for many runs of the same code. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import pytest

from . import forks, options
from .hooks import (  # noqa: F401
    Wrapper,
    outermost,
    pytest_cmdline_main,
    pytest_collect_file,
    pytest_ignore_collect,
    pytest_sessionstart,
)
from .watch import may_run_code

_NUMBERS = {name: number for number, name in forks.IDS.items()}
_batches: list[forks.Batch] = []
_items: dict[int, pytest.Item] = {}
_running: list[int] = []
_reports: list[pytest.TestReport] = []
_unloaded: set[str] = set()


@outermost
def pytest_load_initial_conftests(early_config: pytest.Config) -> Wrapper:
    options.neutralise(early_config.known_args_namespace)
    if forks.IS_BARE:
        _batches.append(forks.serve(may_run_code))
    yield


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.nodeid in _NUMBERS:
        _items[_NUMBERS[item.nodeid]] = item


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        _unloaded.add(report.nodeid)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _reports.append(report)


@outermost
def pytest_fixture_setup(fixturedef: Any) -> Wrapper:
    """A fixture that several tests share runs only for the first."""
    is_shared = _batches and _batches[0].is_survey and fixturedef.scope != "function"
    if is_shared:
        name = fixturedef.argname
        users = [n for n, item in _items.items() if name in getattr(item, "fixturenames", ())]
        _batches[0].mark([*users, *_running])
    yield
    if is_shared:
        _batches[0].mark(_running)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> None:
    # Nobody reads why a test failed, and telling it takes longer than most tests.
    session.config.option.tbstyle = "native"
    for item in _items.values():
        vars(item)["repr_failure"] = lambda *_, **__: "failed"
    # Or each fork would write again what is waiting to be written.
    with suppress(Exception):
        session.config.get_terminal_writer().flush()
    _batches[:] = _batches or [forks.serve(may_run_code)]
    batch = _batches[0]
    lost = [forks.IDS[test] for test in batch.tests if test not in _items]
    if any(name.startswith(f"{file}::") for name in lost for file in _unloaded):
        batch.leave(crashed=True)
    tests = [test for test in batch.tests if test in _items]
    for test, following in zip(tests, [*map(_items.get, tests[1:]), None]):
        _running[:], _reports[:] = [test], []
        batch.start(test)
        session.config.hook.pytest_runtest_protocol(item=_items[test], nextitem=following)
        has_failed = any(report.failed for report in _reports)
        batch.end(test, not has_failed)
        if has_failed and not batch.is_survey:
            # What a shared fixture has set up outside this process would be left behind.
            with suppress(BaseException):
                session._setupstate.teardown_exact(None)
            break
    batch.leave()

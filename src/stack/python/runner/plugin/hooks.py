"""The plugin that selects pytest's tests, and reports on them. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys
from itertools import count
from pathlib import Path
from typing import Any, Generator

import pytest

from . import hidden, options, project, report, watch
from .causes import MISSING, unwrap
from .failures import describe
from .items import ItemAttempt, has_foreign_caller, own_name
from .project import PLAN
from .watch import Watch

Wrapper = Generator[None, Any, None]
outermost = pytest.hookimpl(hookwrapper=True, tryfirst=True)
_RICH_TRACEBACKS = 30

# A pytest that a test starts must not report here.
_addopts = os.environ.pop("PYTEST_ADDOPTS", "")

_files = None if PLAN["files"] is None else {os.path.join(project.ROOT, f) for f in PLAN["files"]}
_attempts: dict[pytest.Item, ItemAttempt] = {}
_current: list[ItemAttempt] = []
_unloaded: list[str] = []
_statuses: list[int] = []
_exceptions = count()
_fixtures_that_ran_code: set[str] = set()
_files_that_read_source: set[Path] = set()

options.guard_python_children()
if PLAN["inspect"]:
    sys.addaudithook(watch.on_audit)


def _mark_current_test() -> None:
    for attempt in _current:
        report.mark(attempt.id)


@outermost
def pytest_load_initial_conftests(early_config: pytest.Config) -> Wrapper:
    if "PYTEST_XDIST_WORKER" not in os.environ:
        report.opened()
    if report.lacks_coverage():
        raise pytest.UsageError("coverage.py is not installed")
    options.neutralise(early_config.known_args_namespace)
    outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    if type(error).__name__ == "ConftestImportFailure":
        report.unloadable(str(error.path), describe(error, str(error.path)))
        report.emit("closed", status=int(pytest.ExitCode.USAGE_ERROR))


@outermost
def pytest_cmdline_main(config: pytest.Config) -> Wrapper:
    options.neutralise(config.option)
    # `-o cache_dir` would be an unknown option where the project turns the cache off.
    config._inicache["cache_dir"] = PLAN["cache"]
    outcome = yield
    if hasattr(config, "workerinput"):
        return
    if outcome.excinfo is None:
        report.emit("closed", status=int(outcome.get_result()))
    elif _statuses and isinstance(unwrap(outcome.excinfo[1]), Warning):
        # Where warnings are errors, a leak raises after the last test. It voids only a clean run.
        if _statuses[-1] == pytest.ExitCode.OK:
            leak = f"{unwrap(outcome.excinfo[1])!r:.300}"
            report.emit(
                "unsound", why=f"no test failed, but pytest raised after the last one: {leak}"
            )
        report.emit("closed", status=_statuses[-1])


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if config.args == config.getini("testpaths"):
        # Early versions of pytest 7 refuse a folder that has not been made yet.
        config.args = [path for path in config.args if os.path.exists(path)]
    if config.pluginmanager.has_plugin("dsession"):
        os.environ["PYTEST_ADDOPTS"] = _addopts


def _is_unwanted(path: Path) -> bool:
    if _files is None or path.name == "__init__.py":
        return False
    return not any(project.within(file, str(path)) for file in _files)


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return _is_unwanted(collection_path) or None


@outermost
def pytest_collect_file(file_path: Path) -> Wrapper:
    """Files that `testpaths` or the command name never reach the hook above."""
    outcome = yield
    if _is_unwanted(file_path):
        outcome.force_result([])


@outermost
def pytest_make_collect_report(collector: pytest.Collector) -> Wrapper:
    file = project.relative(str(collector.path))
    if isinstance(collector, pytest.File):
        report.emit("loading", file=file)
    seen = Watch(inspecting=False)
    with seen.running():
        outcome = yield
    if seen.read_source:
        _files_that_read_source.add(collector.path)
    if outcome.excinfo:
        report.emit("unsound", why=f"importing {file} stopped pytest: {outcome.excinfo[1]!r:.200}")
    elif outcome.get_result().skipped:
        report.emit("found", id=collector.nodeid, family=collector.nodeid, file=file, names=[])
        report.emit("finished", id=collector.nodeid, skipped=True)


def pytest_exception_interact(node: pytest.Item | pytest.Collector, call: Any) -> None:
    if isinstance(node, pytest.Collector):
        error = call.excinfo.value
        file = str(error.path if type(error).__name__ == "ConftestImportFailure" else node.path)
        fault = describe(error, file)
        report.unloadable(file, fault)
        if PLAN["inspect"] and fault["cause"] in (MISSING, "stub"):
            _unloaded.append(file)


def pytest_itemcollected(item: pytest.Item) -> None:
    # xdist or a conftest may change the node id later.
    _attempts[item] = ItemAttempt(item)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if project.selects(_attempt(item).id, own_name(item))]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    for item in session.items:
        report.emit("found", **_attempt(item).found())
    for file in _unloaded:
        for fault in (*hidden.bad_imports(file), *hidden.unknown_fixtures(file, session)):
            report.unloadable(file, fault)
    report.emit("collected")


def _attempt(item: pytest.Item) -> ItemAttempt:
    return _attempts.get(item) or _attempts.setdefault(item, ItemAttempt(item))


@outermost
def pytest_runtest_setup(item: pytest.Item) -> Wrapper:
    attempt = _attempt(item)
    _current[:] = [attempt]
    report.emit("started", id=attempt.id)
    _mark_current_test()
    with attempt.watch.running():
        yield


@outermost
def pytest_fixture_setup(fixturedef: Any) -> Wrapper:
    """A fixture that several tests share runs only for the first."""
    is_shared = fixturedef.scope != "function"
    seen = Watch(PLAN["inspect"] and is_shared)
    if is_shared:
        report.mark(None)
    with seen.running():
        yield
    if is_shared:
        _mark_current_test()
    if seen.ran_code:
        _fixtures_that_ran_code.add(fixturedef.argname)


@outermost
def pytest_runtest_call(item: pytest.Item) -> Wrapper:
    seen = _attempt(item).watch
    seen.body = watch.bodies(getattr(item, "obj", None))
    with seen.running():
        yield


@outermost
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Wrapper:
    _attempt(pyfuncitem).handed_over = has_foreign_caller(pyfuncitem)
    yield


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    for attempt in _current:
        attempt.compared = (op, left, right)


@outermost
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
    # For each traceback in its own style pytest parses whole files, and a probe fails every test.
    if call.excinfo is not None and next(_exceptions) == _RICH_TRACEBACKS:
        item.config.option.tbstyle = "native"
    outcome = yield
    attempt = _attempt(item)
    attempt.record(call, outcome.get_result())
    if call.when == "teardown":
        shared = _fixtures_that_ran_code.intersection(getattr(item, "fixturenames", ()))
        attempt.watch.ran_code |= bool(shared)
        attempt.watch.read_source |= item.path in _files_that_read_source
        report.emit("finished", **attempt.verdict())


def pytest_keyboard_interrupt(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    report.emit("unsound", why=f"pytest was stopped early: {excinfo.exconly()[:200]}")


def pytest_sessionfinish(exitstatus: int) -> None:
    _statuses.append(int(exitstatus))
    report.mark(None)
    report.doubt_a_foreign_copy()

"""Takes part in a run of unittest, whichever script or runner starts it.

unittest has no plugins, so this wraps its loader and its suites in each Python process of the test
command. The first of them to load tests takes the run for itself.
"""

from __future__ import annotations

import atexit
import os
import sys
from contextlib import contextmanager
from fnmatch import fnmatch
from typing import Any, Callable, Iterator
from unittest import TestLoader, TestSuite, loader

from . import django_hooks, options
from .patches import around
from .project import UNITTEST_VARIABLE
from .unittest_report import Reporter

_driver: Any = None
# What a test or a test module loads and runs by itself is its own business.
_is_busy = False


def driver() -> Any:
    """Who loads and runs the tests in this process."""
    global _driver
    if _driver is None:
        # A unittest that a test starts must not report here.
        os.environ.pop(UNITTEST_VARIABLE, None)
        if "PROVEGREEN_STANDBY" in os.environ:
            from .unittest_standby import Standby

            _driver = Standby()
        else:
            _driver = Reporter()
        options.guard_python_children()
        around(sys, "excepthook", _uncaught)
        atexit.register(_close, os.getpid())
    return _driver


@contextmanager
def _busy() -> Iterator[None]:
    global _is_busy
    _is_busy = True
    try:
        yield
    finally:
        _is_busy = False


def _begin(load: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    driver()
    return load(*arguments, **named)


def _load(
    load: Callable[..., Any], self: Any, path: str, pattern: str, *more: Any, **named: Any
) -> Any:
    if _is_busy or not (path.endswith(".py") and fnmatch(os.path.basename(path), pattern)):
        return load(self, path, pattern, *more, **named)
    with _busy(), driver().loading(path):
        return load(self, path, pattern, *more, **named)


def _note_what_was_raised(make: Callable[..., Any], *arguments: Any) -> Any:
    """The test that stands in for a module keeps only the text of its error."""
    made = make(*arguments)
    for test in made[0] if isinstance(made, tuple) else made:
        test.provegreen_raised = sys.exc_info()[1]
    return made


def _run(run: Callable[..., Any], suite: TestSuite, result: Any, debug: bool = False) -> Any:
    if _is_busy:
        return run(suite, result, debug)
    with _busy():
        result.failfast = False
        driver().run(suite, result, lambda: run(suite, result, debug))
    return result


def _uncaught(show: Callable[..., None], kind: type, error: BaseException, traceback: Any) -> None:
    driver().has_raised(error)
    show(kind, error, traceback)


def _close(process: int) -> None:
    # A test may fork.
    if os.getpid() == process:
        driver().close()


around(TestLoader, "discover", _begin)
around(TestLoader, "loadTestsFromName", _begin)
around(TestLoader, "_find_test_path", _load)
around(loader, "_make_failed_test", _note_what_was_raised)
around(loader, "_make_skipped_test", _note_what_was_raised)
around(TestSuite, "run", _run)
django_hooks.install(driver)

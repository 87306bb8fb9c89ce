"""What Django's runner, and any that derives from it, needs beyond unittest's."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from .cases import load_error, tests_of
from .patches import after_import, around

# Workers cannot send a traceback home unless tblib is installed, and nobody answers a question.
_NEUTRAL = {"parallel": 0, "interactive": False, "failfast": False, "pdb": False}


def install(driver: Callable[[], Any]) -> None:
    def begin(_management: object) -> None:
        # Django imports the models before any test, and that may fail already.
        if sys.argv[1:2] == ["test"]:
            driver()

    def check(run_checks: Callable[..., None], *arguments: Any, **named: Any) -> None:
        """A failed system check ends the program without a traceback."""
        try:
            run_checks(*arguments, **named)
        except Exception as error:
            driver().has_raised(error)
            raise

    def steer(module: Any) -> None:
        around(module.DiscoverRunner, "build_suite", _neutralise)
        around(module.DiscoverRunner, "setup_databases", _neutralise)
        around(module.DiscoverRunner, "get_databases", _databases)
        around(module.DiscoverRunner, "run_checks", check)

    after_import("django.core.management", begin)
    after_import("django.test.runner", steer)


def _neutralise(method: Callable[..., Any], runner: Any, *arguments: Any, **named: Any) -> Any:
    vars(runner).update(_NEUTRAL)
    # A kept database has the schema of another tree. But what is not kept is dropped.
    if not any(map(_is_its_own_test_database, _connections())):
        runner.keepdb = False
    elif not runner.keepdb:
        sys.exit("Django would drop the real database: give TEST.NAME in DATABASES another name")
    return method(runner, *arguments, **named)


def _is_its_own_test_database(connection: Any) -> bool:
    real, test = connection.settings_dict["NAME"], connection.settings_dict["TEST"]["NAME"]
    return bool(real and test) and os.path.realpath(real) == os.path.realpath(test)


def _databases(get_databases: Callable[..., Any], runner: Any, suite: Any) -> Any:
    """A file that does not load asks for no test database, so others could meet the real one."""
    wanted = get_databases(runner, suite)
    if not any(map(load_error, tests_of(suite))):
        return wanted
    every = {it.alias: False for it in _connections() if it.vendor != "unknown"}
    # Before Django 4 it is a set.
    return {**every, **wanted} if isinstance(wanted, dict) else {*every, *wanted}


def _connections() -> list[Any]:
    return list(sys.modules["django.db"].connections.all())


def has_database_outside() -> bool:
    """Whether forks would share a database. One in memory is copied with the process."""
    if "django.db" not in sys.modules or not sys.modules["django.conf"].settings.configured:
        return False
    used = [it for it in _connections() if it.connection is not None]
    return not all(it.vendor == "sqlite" and it.is_in_memory_db() for it in used)

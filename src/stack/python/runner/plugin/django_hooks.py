"""What Django's runner, and any that derives from it, needs beyond unittest's."""

from __future__ import annotations

import sys
from typing import Any, Callable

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
        around(module.DiscoverRunner, "run_checks", check)

    after_import("django.core.management", begin)
    after_import("django.test.runner", steer)


def _neutralise(method: Callable[..., Any], runner: Any, *arguments: Any, **named: Any) -> Any:
    vars(runner).update(_NEUTRAL)
    return method(runner, *arguments, **named)


def has_database_outside() -> bool:
    """Whether forks would share a database. One in memory is copied with the process."""
    database = sys.modules.get("django.db")
    if database is None or not sys.modules["django.conf"].settings.configured:
        return False
    used = [it for it in database.connections.all() if it.connection is not None]
    return not all(it.vendor == "sqlite" and it.is_in_memory_db() for it in used)

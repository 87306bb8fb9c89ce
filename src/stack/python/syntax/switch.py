"""Tells switched code which variant to run. It holds on to what tests might patch."""

import os
import sys
from os import O_APPEND, O_RDONLY, O_WRONLY, close, read, stat, write
from os import open as open_file


class Switch:
    _held: str
    _holds_back: bool

    def __init__(self) -> None:
        self.read()
        os.register_at_fork(after_in_child=self._stop_holding_back)

    def read(self) -> None:
        file = open_file("POSITION_FILE", O_RDONLY)
        self.site, self.variant, self.records = map(int, read(file, 99).split())
        close(file)
        self._seen = {0}
        # A process may outlive a test. Unless it makes the marks itself, it watches for them.
        self._watches = self.records > 1
        self._size = 0
        self._stop_holding_back()

    def variant_at(self, site: int) -> int:
        if site == self.site:
            return self.variant
        if self.records and (self._watches or site not in self._seen):
            self._record(site)
        return 0

    def mark(self, line: str) -> None:
        """For the runner. Until its next mark, the sites are held back, to be written at once."""
        self._write(f"{self._held}{line}\n")
        self._seen.clear()
        self._held, self._holds_back, self._watches = "", line != ">", False

    def _stop_holding_back(self) -> None:
        self._held, self._holds_back = "", False

    def _record(self, site: int) -> None:
        if self._watches and stat("REACH_FILE").st_size != self._size:
            self._seen.clear()
        if site in self._seen:
            return
        self._seen.add(site)
        if self._holds_back:
            self._held += f"{'!' if _is_importing() else ''}{site}\n"
        else:
            # The runner's first import of switched code may come within a test.
            is_kept = hasattr(sys, "provegreen_runner") and _is_importing()
            self._write(f"{'!' if is_kept else ''}{site}\n")
            self._size = stat("REACH_FILE").st_size

    def _write(self, text: str) -> None:
        file = open_file("REACH_FILE", O_WRONLY | O_APPEND)
        write(file, text.encode(errors="replace"))
        close(file)


def _is_importing() -> bool:
    """A module that one test imports stays for the others."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename != "<frozen importlib._bootstrap>":
        frame = frame.f_back
    return frame.f_back is not None


_NAME = "provegreen_switch"
SHARED = vars(sys).get(_NAME) or vars(sys).setdefault(_NAME, Switch())

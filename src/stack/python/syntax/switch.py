"""Tells switched code which variant to run. It holds on to what tests might patch."""

import sys
from os import O_APPEND, O_RDONLY, O_WRONLY, close, read, stat, write
from os import open as open_file


class Switch:
    def __init__(self) -> None:
        self.read()

    def read(self) -> None:
        file = open_file("POSITION_FILE", O_RDONLY)
        self.site, self.variant, self.records = map(int, read(file, 99).split())
        close(file)
        self.seen = {0}
        # A process may outlive a test. Unless it is told of the next, it watches for the mark.
        self.watches = self.records > 1
        self.size = 0

    def variant_at(self, site: int) -> int:
        if site == self.site:
            return self.variant
        if self.records and (self.watches or site not in self.seen):
            self.record(site)
        return 0

    def record(self, site: int) -> None:
        if self.watches and stat("REACH_FILE").st_size != self.size:
            self.seen.clear()
        if site not in self.seen:
            self.seen.add(site)
            file = open_file("REACH_FILE", O_WRONLY | O_APPEND)
            write(file, b"%d\n" % site)
            close(file)
            self.size = stat("REACH_FILE").st_size


SHARED = vars(sys).setdefault("provegreen_switch", Switch())

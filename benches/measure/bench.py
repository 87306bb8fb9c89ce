"""Sealed projects, and commands timed from outside."""

import os
import re
import select
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

Files = Mapping[str, str]
HERE = Path(__file__).resolve().parent
AGENT = f"cmd:bash '{HERE}/timed.sh' sh '{HERE}/agent.sh'"


class Result(NamedTuple):
    work: str
    target: str
    measured: str
    #: `None` for a figure that explains another.
    met: bool | None


class Span(NamedTuple):
    """An agent's call, or with no role a start of `node`."""

    start: float
    end: float
    role: str


@dataclass
class Timing:
    start: float
    end: float
    peak_mib: float
    output: str
    children: list[Span]

    @property
    def wall(self) -> float:
        return self.end - self.start

    def own_by_call(self) -> list[float]:
        """The time outside children, cut where the second and each later agent starts."""
        cuts = [span.start for span in self.children if span.role][1:]
        return [
            end - start - sum(it.end - it.start for it in self.children if start <= it.start < end)
            for start, end in zip([self.start, *cuts], [*cuts, self.end])
        ]


def write(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def peak_kib(pid: int) -> int:
    """The process's own high-water mark, without its children's."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) if found else 0


class Project:
    """A repository with one commit, a home of its own, and no inherited variable but `PATH`."""

    def __init__(self, folder: Path, program: Path, files: Files) -> None:
        self.folder, self.repo, self.program = folder, folder / "repo", str(program)
        self.repo.mkdir(parents=True)
        timed_node = f"#!/bin/bash\n. '{HERE}/timed.sh' '{shutil.which('node')}' \"$@\"\n"
        identity = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n"
        write(folder, {"home/.gitconfig": identity, "bin/node": timed_node})
        (folder / "bin/node").chmod(0o755)
        self.variables = {
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "HOME": str(folder / "home"),
            "LANG": "C.UTF-8",
            "BENCH": str(folder),
        }
        stream = "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n"
        stream += "".join(
            f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"
            for path, text in files.items()
        )
        write(folder, {"stream": stream})
        # Packed, as in a clone. The pause spares git reading files that are as new as its index.
        clone = "git init -q -b main && git fast-import --quiet <../stream && git reset -q --hard"
        self.run(["sh", "-c", f"{clone} && sleep 1 && git status"])

    def script(self, task: str, role: str, attempts: Sequence[Files]) -> None:
        for number, files in enumerate(attempts, 1):
            write(self.folder / "steps" / task / role / str(number), files)

    def wrapper_cost(self) -> float:
        """What `timed.sh` takes outside the span that it notes, beyond the start of any program."""
        bare = median(self.run(["true"]).wall for _ in range(21))
        runs = [self.run(["bash", str(HERE / "timed.sh"), "true"]) for _ in range(21)]
        return median(sum(run.own_by_call()) for run in runs) - bare

    def provegreen(self, *args: str) -> Timing:
        return self.run([self.program, *args])

    def run(self, command: Sequence[str]) -> Timing:
        """A command that fails ends the benchmark: its time would mean nothing."""
        log, spans, peak = self.folder / "output", self.folder / "spans", 0
        spans.write_text("")
        with log.open("w") as output:
            start = time.time()
            child = subprocess.Popen(
                command,
                cwd=self.repo,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            ended, pause = os.pidfd_open(child.pid), 0.001
            while not select.select([ended], [], [], pause)[0]:
                peak, pause = max(peak, peak_kib(child.pid)), min(0.02, (time.time() - start) / 100)
            end = time.time()
            os.close(ended)
        said = log.read_text(errors="replace")
        if child.wait() != 0:
            raise SystemExit(
                f"`{' '.join(command)}` exited with {child.returncode}:\n{said[-3000:]}"
            )
        lines = [line.split(" ") for line in spans.read_text().splitlines()]
        children = [Span(float(began), float(over), role) for began, over, role in lines]
        return Timing(start, end, peak / 1024, said, children)


@dataclass
class Bench:
    folder: Path
    program: Path
    peers: Path

    def project(self, name: str, files: Files) -> Project:
        return Project(self.folder / name, self.program, files)

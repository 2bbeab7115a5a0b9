"""Times work beside its baseline, so that a busy machine does not change the verdict.

Other programs only ever add to a process's CPU time, so the least time of each command is the truest. Work and baseline
take turns, and a row that misses its limit gets more rounds, in which both can improve. But on a machine that stays
busy no round is true, and our large heaps suffer more than a baseline's small one. So a narrow miss is judged by the
count of instructions, which no other program can change.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 4  # times the usual rounds
NARROW_MISS = 1.3  # times the limit
MISSED = "MISSED"
_COUNT_INSTRUCTIONS = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={os.devnull}")


@dataclass(frozen=True)
class Usage:
    cpu: float
    megabytes: float
    wall: float


Command = Sequence[object]
Run = Callable[[], Sequence[Command]]
"""Prepares one round, and gives its commands."""


@dataclass(frozen=True)
class Row:
    work: str
    ours: Run
    baseline: Run
    max_ratio: float | None = None
    max_megabytes: float | None = None
    rounds: int = 5
    max_instructions: float | None = None
    """What `max_ratio` comes to in instructions, where the baseline is another kind of work."""

    def is_fast(self, ours: Usage, baseline: Usage, slack: float = 1) -> bool:
        return self.max_ratio is None or ours.cpu <= self.max_ratio * slack * baseline.cpu


def measure(*commands: Command) -> list[Usage]:
    usages = []
    for command in commands:
        arguments, start = list(map(str, command)), time.monotonic()
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=ROOT)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(arguments)}")
        megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        usages.append(Usage(used.ru_utime + used.ru_stime, megabytes, time.monotonic() - start))
    return usages


def compare(row: Row) -> tuple[Usage, Usage]:
    """The best usage of the work, and of its baseline."""
    ours, baseline = [], []
    for number in range(1, PATIENCE * row.rounds + 1):
        ours.append(measure(*row.ours()))
        baseline.append(measure(*row.baseline()))
        if number >= row.rounds and row.is_fast(_best(ours), _best(baseline)):
            break
    return _best(ours), _best(baseline)


def judge(row: Row, ours: Usage, baseline: Usage) -> str:
    """Empty if the limits hold. It starts with `MISSED` for a failure."""
    if not row.is_fast(ours, baseline, NARROW_MISS) or ours.megabytes > (row.max_megabytes or ours.megabytes):
        return MISSED
    if not row.max_ratio or row.is_fast(ours, baseline):
        return ""
    if not shutil.which("valgrind"):
        return f"{MISSED}; if the machine is busy, install valgrind"
    ratio, limit = instructions(row.ours) / instructions(row.baseline), row.max_instructions or row.max_ratio
    return f"{'over in time, but holds' if ratio <= limit else MISSED} in instructions: {ratio:.2f}x of {limit:g}x"


def instructions(run: Run) -> int:
    total = 0
    for command in run():
        counted = [*_COUNT_INSTRUCTIONS, *map(str, command)]
        same_hashes = os.environ | {"PYTHONHASHSEED": "0"}
        done = subprocess.run(counted, capture_output=True, cwd=ROOT, env=same_hashes, check=True)
        total += int(re.findall(rb"I +refs: +([0-9,]+)", done.stderr)[-1].replace(b",", b""))
    return total


def _best(rounds: Sequence[list[Usage]]) -> Usage:
    """Each command's quickest run: their time together, and the memory of the largest."""
    quickest = [min(runs, key=attrgetter("cpu")) for runs in zip(*rounds, strict=True)]
    return Usage(
        cpu=sum(run.cpu for run in quickest),
        megabytes=max(run.megabytes for run in quickest),
        wall=sum(run.wall for run in quickest),
    )

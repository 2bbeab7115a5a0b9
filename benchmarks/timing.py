"""Times work beside its baseline, so that a busy machine changes the verdict as little as it can.

Other programs only ever add to a process's CPU time, so the least time of each command is the truest. Work and baseline
take turns, and a row that misses its limit gets more rounds, in which both can improve. On a machine that stays busy,
no round is true, and our large heaps suffer more than a baseline's small one. A miss that this explains is reported,
and is no failure.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 4  # times the usual rounds
BUSY_LOAD = 1.3  # the benchmark's own is at most 1
MAX_NOISE = 1.3
MISSED = "MISSED"


@dataclass(frozen=True)
class Usage:
    cpu: float
    megabytes: float
    wall: float


Run = Callable[[], list[Usage]]
"""Runs some commands once, and gives the usage of each."""


@dataclass(frozen=True)
class Row:
    work: str
    ours: Run
    baseline: Run
    max_ratio: float | None = None
    max_megabytes: float | None = None
    rounds: int = 5

    def is_fast(self, ours: Usage, baseline: Usage, noise: float = 1) -> bool:
        return self.max_ratio is None or ours.cpu <= self.max_ratio * noise * baseline.cpu


def measure(*commands: Sequence[object]) -> list[Usage]:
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


def compare(row: Row) -> tuple[Usage, Usage, str]:
    """The best usage of the work and of its baseline, and a remark if the limits do not hold."""
    ours, baseline = [], []
    for number in range(1, PATIENCE * row.rounds + 1):
        ours.append(row.ours())
        baseline.append(row.baseline())
        if number >= row.rounds and row.is_fast(_best(ours), _best(baseline)):
            break
    best, base, noise = _best(ours), _best(baseline), _noise(ours)
    if not row.is_fast(best, base, noise) or best.megabytes > (row.max_megabytes or best.megabytes):
        return best, base, MISSED
    return best, base, "" if row.is_fast(best, base) else f"over, within this busy machine's noise of {noise - 1:.0%}"


def _noise(rounds: Sequence[list[Usage]]) -> float:
    """How much slower than on a quiet machine the work may be. A virtual machine's neighbours show only as spread."""
    if os.getloadavg()[0] > BUSY_LOAD:
        return MAX_NOISE
    times = [sum(usage.cpu for usage in commands) for commands in rounds]
    return min(median(times) / min(times), MAX_NOISE)


def _best(rounds: Sequence[list[Usage]]) -> Usage:
    """Each command's quickest run: their time together, and the memory of the largest."""
    quickest = [min(runs, key=attrgetter("cpu")) for runs in zip(*rounds, strict=True)]
    return Usage(
        cpu=sum(run.cpu for run in quickest),
        megabytes=max(run.megabytes for run in quickest),
        wall=sum(run.wall for run in quickest),
    )

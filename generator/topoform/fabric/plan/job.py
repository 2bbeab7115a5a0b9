"""A thing to mend."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault

Problem = Literal["miswired", "missing", "unplanned", "slow-link", "ignored-cable"]


@dataclass(frozen=True)
class Job:
    problem: Problem
    finding: Finding


def finding_about(
    code: Code, message: str, devices: Iterable[str], hosts: Container[str], ports: Sequence[PortFault]
) -> Finding:
    names = sorted(set(devices))
    nodes = tuple(name for name in names if name in hosts)
    return Finding(
        code, message, nodes, switches=tuple(name for name in names if name not in hosts), ports=tuple(ports)
    )

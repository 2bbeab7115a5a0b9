"""Pods, as the scheduler sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from topoform.model.node import Node

MILLI = 1000
"""Amounts are counted in thousandths, as Kubernetes counts CPU, so that they are whole numbers."""


@dataclass(frozen=True, eq=False)
class PodSet:
    """Pods that ask for the same, and may run on the same nodes."""

    name: str
    request: Mapping[str, int]
    """Of one pod, in thousandths. The first resource is its GPUs, even if it asks for none."""
    count: int
    hosts: Mapping[str, Node]
    """The nodes that its selectors and tolerations allow, by their names in Kubernetes."""
    group_size: int = 1
    """How many of the pods make a group, which must stay in one domain."""

    @property
    def gpus(self) -> int:
        return next(iter(self.request.values())) // MILLI


Load = Sequence[tuple[PodSet, int]]
"""All that competes for some nodes: each pod set, and how many copies of it."""


def in_thousandths(request: Mapping[str, Fraction | int]) -> dict[str, int]:
    return {name: ceil(amount * MILLI) for name, amount in request.items()}

"""What an engine is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from topoform.model.errors import Problem
from topoform.model.finding import Finding
from topoform.outputs.serving.workload import RoleSpec, Workload

Flags = dict[str, str | int | None]
"""A flag whose value is True stands alone, and one whose value is None or False is left out."""

POD_IP = {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
GROUP_FLAGS: Flags = {"--nnodes": "$(LWS_GROUP_SIZE)", "--node-rank": "$(LWS_WORKER_INDEX)"}


@dataclass(frozen=True)
class Launch:
    """How the pods of one role are started."""

    command: list[str]
    operands: list[str]
    flags: Flags
    env: Mapping[str, Any]
    annotations: Mapping[str, str] = field(default_factory=dict)
    worker_args: tuple[str, ...] = ()
    """What the other pods of a group add. If there are any, those pods serve no HTTP."""

    def args(self, role: RoleSpec) -> list[str]:
        """The user's arguments come last, and replace any of ours that they repeat."""
        words = list(self.operands)
        for flag, value in self.flags.items():
            if value and role.flag(flag) is None:
                words += [flag] if value is True else [flag, str(value)]
        return [*words, *role.args]


@dataclass(frozen=True, kw_only=True)
class Router:
    image: str
    command: Sequence[str]
    mode_flag: str
    """Turns on routing to prefill and decode."""


@dataclass(frozen=True, kw_only=True)
class Engine:
    default_version: str
    repository: str
    """Of its images, whose tags are `v` and the version."""
    port: int
    router: Router
    address_variable: str
    """Holds the address that a pod gives its peer for the KV transfer."""
    same_on_both_roles: Sequence[str]
    """The flags in which prefill and decode must agree."""
    launch: Callable[[Workload, RoleSpec, str], Launch]
    """The last argument is the kind of transport."""
    role_problems: Callable[[Workload, RoleSpec], Iterable[Problem]]
    """What it would refuse at start-up."""
    transfer_problems: Callable[[Workload], Iterable[Problem]]
    """What it would refuse between prefill and decode."""
    findings: Callable[[Workload], Iterable[Finding]] = lambda workload: ()


def above_one(size: int) -> int | None:
    return size if size > 1 else None

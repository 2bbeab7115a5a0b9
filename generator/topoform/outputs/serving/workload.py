"""A serving entry with its defaults filled in, and each role's settings merged over the entry's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from topoform.model.errors import Key
from topoform.model.quantity import parse_quantity
from topoform.outputs.serving.settings import Role, Serving
from topoform.placement.taints import Toleration
from topoform.placement.workload import Fence


@dataclass(frozen=True)
class RoleSpec:
    name: str
    config: Role
    image: str
    args: Sequence[str]
    env: Mapping[str, Any]
    requests: Mapping[str, str]
    limits: Mapping[str, str]
    volumes: Sequence[Mapping[str, Any]]
    mounts: Sequence[Mapping[str, Any]]
    selector: Mapping[str, str]
    tolerations: Sequence[Toleration]
    surge: int
    unavailable: int

    @property
    def tensor_parallel(self) -> int:
        role = self.config
        return role.tensor_parallel or max(role.nodes * role.gpus // (role.pipeline_parallel * role.data_parallel), 1)

    @property
    def peak_groups(self) -> int:
        return self.config.replicas + self.surge if self.config.replicas else 0

    def requested(self) -> dict[str, Fraction]:
        """Kubernetes takes a limit as the request where none is given."""
        return {name: parse_quantity(amount) for name, amount in {**self.limits, **self.requests}.items()}

    def flag(self, name: str) -> str | None:
        """The value of a flag among the extra arguments, "" if it has none, or None if it is not there."""
        for arg, following in reversed(list(pairwise([*self.args, ""]))):  # the last one counts
            flag, equals, value = arg.partition("=")
            if flag.replace("_", "-") == name:
                return value if equals else "" if following.startswith("--") else following
        return None


@dataclass(frozen=True)
class Workload:
    name: str
    config: Serving
    version: str
    roles: Sequence[RoleSpec]
    gpu: str
    fence: Fence
    queue: str | None

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def set_per_slice(self) -> bool:
        return self.config.placement.mode == "kueue" and self.config.placement.colocate == "slice"

    @property
    def by_group(self) -> bool:
        return self.config.placement.colocate == "group"

    @property
    def set_names(self) -> list[str]:
        return [f"{self.name}-{index}" for index in range(self.config.slices)] if self.set_per_slice else [self.name]

    def key(self, *parts: str) -> Key:
        return ("serving", self.name, *parts)

    def args_key(self, role: RoleSpec) -> Key:
        return self.key(role.name, "args") if role.config.args else self.key("args")

    def env_key(self, role: RoleSpec, variable: str) -> Key:
        return self.key(role.name, "env", variable) if variable in role.config.env else self.key("env", variable)

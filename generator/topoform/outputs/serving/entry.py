"""A serving entry with its defaults filled in, and each role's settings merged over the entry's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from topoform.kube.quantity import parse_quantity
from topoform.kube.taints import Toleration
from topoform.model.errors import Key
from topoform.outputs.objects import Object
from topoform.outputs.serving.patches import Patch
from topoform.outputs.serving.settings import Role, Rollout, Serving
from topoform.scheduling.domains.candidates import Fence


@dataclass(frozen=True)
class RoleSpec:
    name: str
    config: Role
    image: str
    has_default_image: bool
    port: int
    args: Sequence[str]
    env: Mapping[str, Any]
    requests: Mapping[str, str]
    limits: Mapping[str, str]
    volumes: Sequence[Mapping[str, Any]]
    mounts: Sequence[Mapping[str, Any]]
    selector: Mapping[str, str]
    tolerations: Sequence[Toleration]
    patches: Sequence[Patch]
    """The entry's podTemplate, and then the role's."""
    outline: Object
    """The pod template with its patches, as far as it is known before the transport is chosen."""
    rollout: Rollout

    @property
    def surge(self) -> int:
        return _groups(self.rollout.max_surge, self.config.replicas, round_up=True)

    @property
    def unavailable(self) -> int:
        return _groups(self.rollout.max_unavailable, self.config.replicas, round_up=False)

    @property
    def tensor_parallel(self) -> int:
        role = self.config
        return role.tensor_parallel or max(role.nodes * role.gpus // (role.pipeline_parallel * role.data_parallel), 1)

    @property
    def peak_groups(self) -> int:
        """The most groups that run at once. An update never has more new groups than replicas."""
        return self.config.replicas + min(self.surge, self.config.replicas)

    @property
    def every_pod_serves(self) -> bool:
        return self.config.data_parallel_balancing != "internal"

    def requested(self) -> dict[str, Fraction]:
        """Return the role's requests. Kubernetes takes a limit as the request where none is given."""
        return {name: parse_quantity(amount) for name, amount in {**self.limits, **self.requests}.items()}

    def flag(self, *spellings: str) -> str | None:
        return flag_value(self.args, *spellings)


@dataclass(frozen=True)
class Entry:
    name: str
    config: Serving
    version: str
    roles: Sequence[RoleSpec]
    gpu: str
    fence: Fence
    queue: str | None
    router_patches: Sequence[Patch]
    device_classes: Mapping[str, str]
    """The name under which its queue counts the claims on each DRA DeviceClass, where we know it."""
    default_role: str | None
    """The role that it gets though it names only the other."""

    @property
    def aggregated(self) -> bool:
        return self.config.aggregated is not None

    @property
    def kind(self) -> str:
        """The kind of the objects that run its servers."""
        if not self.aggregated:
            return "DisaggregatedSet"
        return "LeaderWorkerSet" if self.roles[0].config.nodes > 1 else "Deployment"

    @property
    def release(self) -> tuple[int, int]:
        """The first two numbers of the engine's version."""
        major, minor, *_ = self.version.split(".")
        return int(major), int(minor)

    @property
    def set_per_slice(self) -> bool:
        """Whether each slice is an object of its own, pinned to a domain."""
        placement = self.config.placement
        return placement.colocate == "slice" and (placement.mode == "kueue" or self.aggregated)

    @property
    def domain_per_group(self) -> bool:
        """Whether LWS gives each group a domain to itself, its only way to keep a group together without Kueue."""
        placement = self.config.placement
        return self.kind == "LeaderWorkerSet" and placement.mode == "native" and placement.colocate == "group"

    @property
    def excludes(self) -> frozenset[str]:
        """The kinds of object whose pods LWS keeps out of its domains, if they are of the same namespace."""
        if self.domain_per_group:
            return frozenset(("LeaderWorkerSet", "DisaggregatedSet"))
        return frozenset(["DisaggregatedSet"] if self.config.placement.policy == "ExclusiveTopology" else [])

    @property
    def by_group(self) -> bool:
        """Whether each group may land wherever it finds room, beside others or not."""
        return self.config.placement.colocate == "group" and not self.domain_per_group

    @property
    def uses_dra(self) -> bool:
        return self.config.gpus_from == "dra"

    @property
    def progress_deadline(self) -> int:
        """The seconds after which a Deployment's rollout has failed: the usual ten minutes, and a model's loading."""
        return 600 + self.config.startup_seconds

    @property
    def any_address(self) -> str:
        return "::" if self.config.ip_family == "IPv6" else "0.0.0.0"

    @property
    def set_names(self) -> list[str]:
        return [f"{self.name}-{index}" for index in range(self.config.slices)] if self.set_per_slice else [self.name]

    def object_name(self, set_name: str) -> str:
        """Return the name of a set's object. LWS names a Service after it, which must not be that of our routers."""
        return f"{set_name}-server" if self.aggregated else set_name

    def key(self, *parts: str | int) -> Key:
        return ("serving", self.name, *parts)

    def flag_key(self, role: RoleSpec, *spellings: str) -> Key:
        """Return where the flag is given: in the role's `args`, or else in the entry's."""
        for args, key in ((role.config.args, self.key(role.name, "args")), (self.config.args, self.key("args"))):
            if found := [index for index, arg in enumerate(args) if flag_name(arg) in spellings]:
                return (*key, found[-1])
        return self.key(role.name)

    def env_key(self, role: RoleSpec, variable: str) -> Key:
        return self.key(role.name, "env", variable) if variable in role.config.env else self.key("env", variable)


def _groups(amount: int | str, replicas: int, round_up: bool) -> int:
    return amount if isinstance(amount, int) else (int(amount[:-1]) * replicas + 99 * round_up) // 100


def flag_name(arg: str) -> str:
    return arg.partition("=")[0].replace("_", "-")


def flag_value(args: Sequence[str], *spellings: str) -> str | None:
    """Return the last value of a flag: "" if it has none, or None if the flag is not there."""
    for arg, following in reversed(list(pairwise([*args, ""]))):
        if flag_name(arg) in spellings:
            _, equals, value = arg.partition("=")
            return value if equals else "" if following.startswith("--") else following
    return None


def without_flag(args: Sequence[str], *spellings: str) -> list[str]:
    """Return the arguments without a flag that takes one value."""
    kept = []
    remaining = iter(args)
    for arg in remaining:
        if flag_name(arg) not in spellings:
            kept.append(arg)
        elif "=" not in arg:
            next(remaining, None)
    return kept

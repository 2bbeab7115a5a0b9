"""A serving entry with its defaults filled in, and each role's settings merged over the entry's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from topoform.model.errors import Key
from topoform.model.quantity import parse_quantity
from topoform.outputs.serving.settings import Role, Serving
from topoform.outputs.serving.site import Site
from topoform.placement.capacity import gpu_resource
from topoform.placement.taints import Toleration

_VERSIONS = {"vllm": "0.35.0", "sglang": "1.0.1"}
_IMAGES = {"vllm": "vllm/vllm-openai", "sglang": "lmsysorg/sglang"}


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
    fence: str
    queue: str | None

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def set_a_slice(self) -> bool:
        return self.config.placement.mode == "kueue" and self.config.placement.colocate == "slice"

    @property
    def by_group(self) -> bool:
        return self.config.placement.colocate == "group"

    @property
    def set_names(self) -> list[str]:
        return [f"{self.name}-{index}" for index in range(self.config.slices)] if self.set_a_slice else [self.name]

    def key(self, *parts: str) -> Key:
        return ("serving", self.name, *parts)


def read_workload(name: str, entry: Serving, site: Site) -> Workload:
    placement, selector = entry.placement, entry.node_selector | entry.prefill.node_selector
    gpu = gpu_resource(node for node in site.free.values() if node.resources and node.matches(selector))
    tag = re.search(
        rf"{_IMAGES[entry.engine]}:v?([0-9]{{1,4}}\.[0-9]+\.[0-9]+)", entry.image or entry.decode.image or ""
    )
    version = (entry.version or (tag[1] if tag else _VERSIONS[entry.engine])).removeprefix("v")
    image = entry.image or f"{_IMAGES[entry.engine]}:v{version}"
    roles = [_merge(role, entry, image, site.node_selector, gpu) for role in entry.roles()]
    fence = placement.fence or (
        "none" if placement.colocate == "group" else "label" if site.labeling.delivered else "inline"
    )
    queue = placement.queue or (site.queue if placement.mode == "kueue" else None)
    return Workload(name, entry, version, roles, gpu, fence, queue)


def _merge(name: str, entry: Serving, image: str, selector: Mapping[str, str], gpu: str) -> RoleSpec:
    role = entry.roles()[name]
    return RoleSpec(
        name=name,
        config=role,
        image=role.image or image,
        args=(*entry.args, *role.args),
        env=entry.env | role.env,
        requests=entry.resources.requests | role.resources.requests,
        limits=entry.resources.limits | role.resources.limits,
        volumes=list({volume["name"]: volume for volume in (*entry.volumes, *role.volumes)}.values()),
        mounts=list({mount["mountPath"]: mount for mount in (*entry.volume_mounts, *role.volume_mounts)}.values()),
        selector={**selector, **entry.node_selector, **role.node_selector},
        tolerations=[
            Toleration(key=gpu, operator="Exists", effect="NoSchedule"),
            *entry.tolerations,
            *role.tolerations,
        ],
        surge=_groups(entry.rollout.max_surge, role.replicas, round_up=True),
        unavailable=_groups(entry.rollout.max_unavailable, role.replicas, round_up=False),
    )


def _groups(amount: int | str, replicas: int, round_up: bool) -> int:
    return amount if isinstance(amount, int) else (int(amount[:-1]) * replicas + 99 * round_up) // 100

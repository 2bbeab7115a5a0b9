"""Fills in an entry's defaults, and merges each role's settings over the entry's."""

import re
from collections.abc import Mapping

from topoform.outputs.serving.engines import ENGINES
from topoform.outputs.serving.settings import Serving
from topoform.outputs.serving.site import Site
from topoform.outputs.serving.workload import RoleSpec, Workload
from topoform.placement.capacity import gpu_resource
from topoform.placement.taints import Toleration
from topoform.placement.workload import Fence


def read_workload(name: str, entry: Serving, site: Site) -> Workload:
    selector = entry.node_selector | entry.prefill.node_selector
    gpu = gpu_resource(node for node in site.free.values() if node.resources and node.matches(selector))
    version = _version(entry)
    image = entry.image or f"{ENGINES[entry.engine].repository}:v{version}"
    roles = [_merge(role, entry, image, site.node_selector, gpu) for role in entry.roles()]
    common_queue = site.queues[0] if site.queues and not site.has_teams else None
    queue = entry.placement.queue or entry.team or (common_queue if entry.placement.mode == "kueue" else None)
    return Workload(name, entry, version, roles, gpu, _fence(entry, site), queue)


def _version(entry: Serving) -> str:
    engine = ENGINES[entry.engine]
    tag = re.search(rf"{engine.repository}:v?([0-9]{{1,4}}\.[0-9]+\.[0-9]+)", entry.image or entry.decode.image or "")
    return (entry.version or (tag[1] if tag else engine.default_version)).removeprefix("v")


def _fence(entry: Serving, site: Site) -> Fence:
    if entry.placement.fence:
        return entry.placement.fence
    if entry.placement.colocate == "group":
        return "none"
    return "label" if site.labeling.delivered else "inline"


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

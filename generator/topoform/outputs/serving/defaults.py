"""Fills in an entry's defaults, and merges each role's settings over the entry's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from topoform.kube.pod_schema import conform
from topoform.kube.resources import gpu_resource
from topoform.kube.taints import Toleration
from topoform.model.errors import Key, Problems
from topoform.outputs.objects import Object
from topoform.outputs.serving.engines import ENGINES, engine_version
from topoform.outputs.serving.entry import Entry, RoleSpec
from topoform.outputs.serving.patches import Patch, container, origin, patched, read_patch
from topoform.outputs.serving.pod import tolerations
from topoform.outputs.serving.rules.pods import affinity_problems
from topoform.outputs.serving.rules.secrets import secret_problems
from topoform.outputs.serving.settings import Overrides, Serving
from topoform.outputs.serving.site import Site
from topoform.scheduling.domains.candidates import Fence


def read_entry(name: str, entry: Serving, site: Site) -> Entry:
    """Fill in the entry's defaults. Refuse secrets in plain text, and pod parts that Kubernetes could not read."""
    key, problems = ("serving", name), Problems()
    problems.found += secret_problems(entry, key)
    unnamed = {"prefill", "decode"} - entry.model_fields_set
    entry = _conformed(entry, key, problems)
    shared = read_patch(entry.pod_template, (*key, "podTemplate"), problems)
    patches = {}
    for role_name, role in entry.roles().items():
        patches[role_name] = shared + read_patch(role.pod_template, (*key, role_name, "podTemplate"), problems)
    router_patches = read_patch(entry.router.pod_template, (*key, "router", "podTemplate"), problems)
    problems.check()

    images = [_given_image(entry, role, patches[role]) for role in reversed(patches)]
    version = entry.version or engine_version(entry.engine, entry.image, *images)
    version = (version or ENGINES[entry.engine].default_version).removeprefix("v")
    default_image = f"{ENGINES[entry.engine].repository}:v{version}"
    gpu = _gpu_resource(entry, patches, site)
    roles = [_merge(role, entry, default_image, patches[role], site, gpu) for role in patches]
    for spec in roles:
        for fault in affinity_problems(spec.outline["spec"]):
            problems.found.append(replace(fault, key=origin(fault.key, spec.outline, spec.patches)))
    problems.check()
    common_queue = site.queues[0] if site.queues and not site.has_teams else None
    queue = entry.placement.queue or entry.team or (common_queue if entry.placement.mode == "kueue" else None)
    default_role = unnamed.pop() if len(unnamed) == 1 else None
    classes = site.kueue.config.device_classes if site.kueue and queue in site.queues else {}
    return Entry(name, entry, version, roles, gpu, _fence(entry, site), queue, router_patches, classes, default_role)


def _conformed(entry: Serving, key: Key, problems: Problems) -> Serving:
    """Return the entry with the values of its volumes, mounts and variables in their fields' types."""

    def fields(given: Overrides, key: Key) -> dict[str, Any]:
        env = dict(given.env)
        for name, value in env.items():
            if isinstance(value, dict):
                source = conform(value["valueFrom"], "EnvVarSource", (*key, "env", name, "valueFrom"), problems)
                env[name] = {"valueFrom": source}
        return {
            "env": env,
            "volumes": conform(list(given.volumes), "[Volume]", (*key, "volumes"), problems),
            "volume_mounts": conform(list(given.volume_mounts), "[VolumeMount]", (*key, "volumeMounts"), problems),
        }

    changes = fields(entry, key)
    for name, role in entry.roles().items():
        changes[name] = role.model_copy(update=fields(role, (*key, name)))
    return entry.model_copy(update=changes)


def _given_image(entry: Serving, role: str, patches: Sequence[Patch]) -> str | None:
    return container(patched({}, patches), entry.engine).get("image") or entry.roles()[role].image or entry.image


def _gpu_resource(entry: Serving, patches: Mapping[str, Sequence[Patch]], site: Site) -> str:
    name, first_role = next(iter(entry.roles().items()))
    ours = {"spec": {"nodeSelector": entry.node_selector | first_role.node_selector}}
    selector = patched(ours, patches[name]).get("spec", {}).get("nodeSelector", {})
    nodes = site.free.nodes.values()
    return site.free.remember(
        ("gpu resource", *selector.items()),
        lambda: gpu_resource(node for node in nodes if node.resources and node.matches(selector)),
    )


def _fence(entry: Serving, site: Site) -> Fence:
    """Return the fence. Our labels make the best, unless a cloud replaces the Nodes and the new ones lack them."""
    placement = entry.placement
    if placement.fence:
        return placement.fence
    if placement.colocate == "group" and (placement.mode == "kueue" or not entry.aggregated):
        return "none"
    # Single pods cannot strand each other, so they need a fence only to leave others their room.
    single_pods = entry.aggregated and entry.aggregated.nodes == 1 and placement.colocate == "group"
    needs_none = single_pods and not placement.domains and (site.has_one_user or not site.labeling.levels)
    if needs_none and (site.loses_labels or not site.labeling.delivered):
        return "none"
    return "label" if site.labeling.delivered and not site.lasting_levels(placement) else "inline"


def _merge(name: str, entry: Serving, default_image: str, patches: Sequence[Patch], site: Site, gpu: str) -> RoleSpec:
    role = entry.roles()[name]
    image = _given_image(entry, name, patches)
    selector = {**site.node_selector, **entry.node_selector, **role.node_selector}
    tolerated = [Toleration(key=gpu, operator="Exists", effect="NoSchedule"), *entry.tolerations, *role.tolerations]
    return RoleSpec(
        name=name,
        config=role,
        image=image or default_image,
        has_default_image=not image,
        port=role.port or ENGINES[entry.engine].port,
        args=(*entry.args, *role.args),
        env=entry.env | role.env,
        requests=entry.resources.requests | role.resources.requests,
        limits=entry.resources.limits | role.resources.limits,
        volumes=list({volume["name"]: volume for volume in (*entry.volumes, *role.volumes)}.values()),
        mounts=list({mount["mountPath"]: mount for mount in (*entry.volume_mounts, *role.volume_mounts)}.values()),
        selector=selector,
        tolerations=tolerated,
        patches=patches,
        outline=_outline(selector, tolerated, patches),
        rollout=entry.rollout,
    )


def _outline(selector: Mapping[str, str], tolerated: Sequence[Toleration], patches: Sequence[Patch]) -> Object:
    ours = {"spec": {"nodeSelector": dict(selector), "tolerations": tolerations(tolerated)}}
    return {"spec": {}} | patched(ours, patches)

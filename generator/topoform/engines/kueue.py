"""Kueue's topology, flavors and queues: as values for the kueue-populator chart, or as plain objects."""

from collections.abc import Iterator, Mapping

from topoform.engines.objects import Object, manifest, yaml_file
from topoform.model.artifact import Artifact
from topoform.plan import Plan
from topoform.plan.capacity import gpu_resource
from topoform.plan.kueue import KueuePlan

_API = "kueue.x-k8s.io/v1beta2"


def render(plan: Plan) -> Iterator[Artifact]:
    if not plan.kueue:
        return
    if plan.kueue.config.delivery == "values":
        comment = f"# Values for kueue-populator {plan.kueue.config.chart_version}.\n"
        yield yaml_file("kueue/values.yaml", [values(plan, plan.kueue)], comment=comment)
    else:
        yield yaml_file("kueue/objects.yaml", _objects(plan, plan.kueue), resource=True)


def values(plan: Plan, kueue: KueuePlan) -> Object:
    flavor = kueue.flavors[0]
    config = {
        "topology": _levels(kueue),
        "resourceFlavor": {"nodeLabels": flavor.labels},
        "clusterQueue": {"name": kueue.config.queue, "resources": _resources(plan.quotas[flavor.name])},
        "localQueue": {"name": kueue.config.queue},
    }
    return {"kueuePopulator": {"config": config}}


def _objects(plan: Plan, kueue: KueuePlan) -> Iterator[Object]:
    queue = kueue.config.queue
    yield manifest(_API, "Topology", queue, spec=_levels(kueue))
    toleration = {"key": gpu_resource(kueue.nodes.values()), "operator": "Exists", "effect": "NoSchedule"}
    for flavor in kueue.flavors:
        spec = {"nodeLabels": flavor.labels, "tolerations": [toleration], "topologyName": queue}
        yield manifest(_API, "ResourceFlavor", flavor.name, spec=spec)
    group = {
        "coveredResources": list(plan.quotas[kueue.flavors[0].name]),
        "flavors": [{"name": name, "resources": _resources(quota)} for name, quota in plan.quotas.items()],
    }
    yield manifest(_API, "ClusterQueue", queue, spec={"namespaceSelector": {}, "resourceGroups": [group]})
    serving = {entry.workload.config.namespace for entry in plan.serving if entry.workload.queue == queue}
    for namespace in sorted({*kueue.config.namespaces, *serving}) or ["default"]:
        yield manifest(_API, "LocalQueue", queue, namespace, spec={"clusterQueue": queue})


def _levels(kueue: KueuePlan) -> Object:
    return {"levels": [{"nodeLabel": key} for key in kueue.levels]}


def _resources(quota: Mapping[str, str]) -> list[Object]:
    return [{"name": name, "nominalQuota": amount} for name, amount in quota.items()]

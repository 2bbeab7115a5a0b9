"""Kueue's topology, flavors and queues: as values for the kueue-populator chart, or as plain objects."""

from collections.abc import Iterator, Mapping

from topoform.model.artifact import Artifact
from topoform.outputs.kueue.decide import KueuePlan
from topoform.outputs.objects import Object, manifest, yaml_file
from topoform.outputs.offers import PodDemand
from topoform.outputs.plan import Plan
from topoform.placement.capacity import gpu_resource

_API = "kueue.x-k8s.io/v1beta2"


def files(kueue: KueuePlan, plan: Plan) -> Iterator[Artifact]:
    if kueue.config.delivery == "values":
        comment = f"# Values for kueue-populator {kueue.config.chart_version}.\n"
        yield yaml_file("kueue/values.yaml", [values(kueue, plan)], comment=comment)
    else:
        yield yaml_file("kueue/objects.yaml", _objects(kueue, plan), resource=True)


def values(kueue: KueuePlan, plan: Plan) -> Object:
    flavor = kueue.flavors[0]
    config = {
        "topology": _levels(kueue),
        "resourceFlavor": {"nodeLabels": flavor.labels},
        "clusterQueue": {"name": kueue.config.queue, "resources": _resources(kueue.quotas(plan)[flavor.name])},
        "localQueue": {"name": kueue.config.queue},
    }
    return {"kueuePopulator": {"config": config}}


def _objects(kueue: KueuePlan, plan: Plan) -> Iterator[Object]:
    queue = kueue.config.queue
    yield manifest(_API, "Topology", queue, spec=_levels(kueue))
    toleration = {"key": gpu_resource(kueue.nodes.values()), "operator": "Exists", "effect": "NoSchedule"}
    for flavor in kueue.flavors:
        spec = {"nodeLabels": flavor.labels, "tolerations": [toleration], "topologyName": queue}
        yield manifest(_API, "ResourceFlavor", flavor.name, spec=spec)
    group = {
        "coveredResources": list(kueue.quotas(plan)[kueue.flavors[0].name]),
        "flavors": [{"name": name, "resources": _resources(quota)} for name, quota in kueue.quotas(plan).items()],
    }
    yield manifest(_API, "ClusterQueue", queue, spec={"namespaceSelector": {}, "resourceGroups": [group]})
    in_use = {demand.namespace for demand in plan.offers(PodDemand) if demand.queue == queue}
    for namespace in sorted({*kueue.config.namespaces, *in_use}) or ["default"]:
        yield manifest(_API, "LocalQueue", queue, namespace, spec={"clusterQueue": queue})


def _levels(kueue: KueuePlan) -> Object:
    return {"levels": [{"nodeLabel": key} for key in kueue.levels]}


def _resources(quota: Mapping[str, str]) -> list[Object]:
    return [{"name": name, "nominalQuota": amount} for name, amount in quota.items()]

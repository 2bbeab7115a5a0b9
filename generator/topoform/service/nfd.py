"""The `nfd` engine: our labels, as the NodeFeatures and NodeFeatureGroups that Topograph's consumers read."""

import os
import re
from collections.abc import Iterator, Mapping

from topoform.clients.kube import selector_text
from topoform.engines.objects import Object, manifest
from topoform.formats.yaml_writer import dump_all
from topoform.inventory.delivery import NodeLabels
from topoform.model import labels
from topoform.model.errors import bad_input
from topoform.model.names import digest
from topoform.model.topology import Topology
from topoform.service.cluster import connect, plan_with
from topoform.service.config import Site
from topoform.service.params import NfdParams

_API = "nfd.k8s-sigs.io/v1alpha1"
_FEATURE = "topograph.network"
_ENGINE = {"topograph.run/engine": "nfd"}
_OURS = {"app.kubernetes.io/managed-by": "topoform", **_ENGINE}


def nfd(params: NfdParams, topology: Topology, site: Site, received: int) -> str:
    nodes = plan_with(topology, node_labels=NodeLabels()).nodes
    placed = {
        name: {k: v for k, v in marks.labels.items() if labels.is_default_key(k)}
        for name, marks in (nodes.marks if nodes else {}).items()
    }
    if not placed:
        raise bad_input(
            "no Node of the cluster has a known place", "check that the provider's names are the Nodes' names"
        )
    namespace = os.environ.get("NFD_NAMESPACE") or "node-feature-discovery"
    objects = {
        "nodefeatures": [_feature(name, own, namespace) for name, own in placed.items()],
        "nodefeaturegroups": list(_groups(placed, namespace)),
    }
    if not site.permissions.kubernetes:
        return dump_all(one for group in objects.values() for one in group)
    kube = connect(site)
    for plural, group in objects.items():
        folder = f"/apis/{_API}/namespaces/{namespace}/{plural}"
        for one in group:
            kube.request(
                "PATCH",
                f"{folder}/{one['metadata']['name']}",
                one,
                "application/apply-patch+yaml",
                fieldManager="topoform",
                force="true",
            )
        wanted = {one["metadata"]["name"] for one in group}
        for one in kube.items(folder, selector_text(_ENGINE)) if params.cleanup else ():
            if one["metadata"]["name"] not in wanted:
                kube.request("DELETE", f"{folder}/{one['metadata']['name']}")
    return f"OK nodeFeatures={len(objects['nodefeatures'])} nodeFeatureGroups={len(objects['nodefeaturegroups'])}\n"


def _feature(node: str, own: Mapping[str, str], namespace: str) -> Object:
    attributes = {
        "system.name": {"elements": {"nodename": node}},
        _FEATURE: {"elements": {_attribute(key): value for key, value in own.items()}},
    }
    marks = {"nfd.node.kubernetes.io/node-name": node, **_OURS}
    return manifest(
        _API, "NodeFeature", _name("node", node), namespace, labels=marks, spec={"features": {"attributes": attributes}}
    )


def _groups(placed: Mapping[str, Mapping[str, str]], namespace: str) -> Iterator[Object]:
    for key, value in sorted({pair for own in placed.values() for pair in own.items()}):
        attribute = _attribute(key)
        match = {"feature": _FEATURE, "matchExpressions": {attribute: {"op": "In", "value": [value]}}}
        yield manifest(
            _API,
            "NodeFeatureGroup",
            _name(attribute, value),
            namespace,
            labels=_OURS | {"topograph.run/group-type": attribute},
            annotations={"topograph.run/label-key": key, "topograph.run/label-value": value},
            spec={"featureGroupRules": [{"name": f"{attribute} equals {value}", "matchFeatures": [match]}]},
        )


def _attribute(key: str) -> str:
    """fabric.topograph.run/tier-0 is fabric-tier-0."""
    return key.replace(".topograph.run/", "-")


def _name(kind: str, value: str) -> str:
    return f"topoform-{kind}-{re.sub('[^a-z0-9]+', '-', value.lower())[:63]}-{digest(value, 8)}"

"""The `nfd` engine: returns or applies NodeFeatures and NodeFeatureGroups."""

import os

from topoform.clients.kube import selector_text
from topoform.formats.yaml_writer import dump_all
from topoform.model.topology import Topology
from topoform.outputs.node_labels.node_features import API, ENGINE_LABEL, feature_objects
from topoform.outputs.node_labels.settings import NodeLabels
from topoform.service.cluster import connect, plan_labels
from topoform.service.config import Site
from topoform.service.params import NfdParams


def nfd(params: NfdParams, topology: Topology, site: Site, received: int) -> str:
    namespace = os.environ.get("NFD_NAMESPACE") or "node-feature-discovery"
    objects = feature_objects(plan_labels(topology, NodeLabels()), namespace)
    if not site.permissions.kubernetes:
        return dump_all(feature for group in objects.values() for feature in group)
    kube = connect(site)
    for plural, group in objects.items():
        folder = f"/apis/{API}/namespaces/{namespace}/{plural}"
        for feature in group:
            kube.request(
                "PATCH",
                f"{folder}/{feature['metadata']['name']}",
                feature,
                "application/apply-patch+yaml",
                fieldManager="topoform",
                force="true",
            )
        wanted = {feature["metadata"]["name"] for feature in group}
        for feature in kube.items(folder, selector_text(ENGINE_LABEL)) if params.cleanup else ():
            if feature["metadata"]["name"] not in wanted:
                kube.request("DELETE", f"{folder}/{feature['metadata']['name']}")
    return f"OK nodeFeatures={len(objects['nodefeatures'])} nodeFeatureGroups={len(objects['nodefeaturegroups'])}\n"

"""The objects that make Argo CD or Flux sync a cluster's outputs."""

from collections.abc import Iterator

from topoform.model.artifact import Artifact
from topoform.model.errors import bad_input
from topoform.model.names import is_dns_label
from topoform.outputs.gitops import argocd, flux
from topoform.outputs.gitops.guard import guard
from topoform.outputs.gitops.settings import GitOps
from topoform.outputs.node_labels.decide import NodesPlan
from topoform.outputs.objects import kustomization, yaml_file
from topoform.outputs.offers import UsersRelease
from topoform.outputs.plan import Plan

_MAX_NAME = 40  # the names of our objects become label values
TOOLS = {"argocd": argocd, "flux": flux}
_HOW_TO_WIRE = {
    "argocd": (
        "# Not synced. Give your own {} Application the last source below, and our file last in its valueFiles.\n"
    ),
    "flux": "# Not synced. Add the valuesFrom entry below to your own {} HelmRelease.\n",
}


def files(gitops: GitOps, plan: Plan) -> Iterator[Artifact]:
    if not is_dns_label(plan.name) or len(plan.name) > _MAX_NAME:
        hint = f"rename the cluster's folders: at most {_MAX_NAME} lower-case letters, digits and inner dashes"
        raise bad_input(f"{plan.name!r} cannot be part of the names of {gitops.tool} objects", hint, key=("gitops",))
    tool = TOOLS[gitops.tool]
    yield kustomization("gitops", [f"{gitops.tool}.yaml"])
    yield yaml_file(f"gitops/{gitops.tool}.yaml", tool.cluster_objects(plan, gitops))
    nodes = plan.decision(NodesPlan)
    if nodes and nodes.config.delivery == "patch":
        # A folder of its own, since it belongs in the cluster of the Nodes, and the tool may run elsewhere.
        yield kustomization("gitops/guard", ["policy.yaml"])
        yield yaml_file("gitops/guard/policy.yaml", guard(gitops, nodes.config))
    for release in plan.offers(UsersRelease):
        example = tool.users_release(plan.name, release.chart, gitops)
        comment = _HOW_TO_WIRE[gitops.tool].format(release.title)
        yield yaml_file(f"gitops/{release.chart.output}/release.yaml", [example], comment=comment)

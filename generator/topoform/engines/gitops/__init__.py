"""The objects that make Argo CD or Flux sync a cluster's outputs, and those that bootstrap a whole fleet."""

from collections.abc import Iterator, Mapping

from topoform.engines.gitops import argocd, flux
from topoform.engines.gitops.guard import guard
from topoform.engines.objects import kustomization, yaml_file
from topoform.inventory.delivery import GitOps
from topoform.model.artifact import Artifact
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.model.hostlist import brief
from topoform.model.names import is_dns_label
from topoform.plan import Plan

_MAX_NAME = 40  # the names of our objects become label values
_TOOLS = {"argocd": argocd, "flux": flux}
_SLINKY_COMMENT = {
    "argocd": (
        "# Not synced. Give your own Slinky Application the last source below, and our file last in its valueFiles.\n"
    ),
    "flux": "# Not synced. Add the valuesFrom entry below to your own Slinky HelmRelease.\n",
}


def render(plan: Plan) -> Iterator[Artifact]:
    if not (gitops := plan.config.gitops):
        return
    if not is_dns_label(plan.name) or len(plan.name) > _MAX_NAME:
        hint = f"rename the cluster's folders: at most {_MAX_NAME} lower-case letters, digits and inner dashes"
        raise bad_input(f"{plan.name!r} cannot be part of the names of {gitops.tool} objects", hint, key=("gitops",))
    tool = _TOOLS[gitops.tool]
    yield kustomization("gitops", [f"{gitops.tool}.yaml"])
    yield yaml_file(f"gitops/{gitops.tool}.yaml", tool.cluster_objects(plan, gitops))
    if plan.nodes and plan.nodes.config.delivery == "patch":
        # A folder of its own, since it belongs in the cluster of the Nodes, and the tool may run elsewhere.
        yield kustomization("gitops/guard", ["policy.yaml"])
        yield yaml_file("gitops/guard/policy.yaml", guard(gitops, plan.nodes.config))
    if plan.slinky and plan.slinky.config.delivery == "values":
        yield yaml_file(
            "gitops/slinky/release.yaml",
            [tool.slinky_release(plan, plan.slinky, gitops)],
            comment=_SLINKY_COMMENT[gitops.tool],
        )


def render_fleet(clusters: Mapping[str, GitOps]) -> Iterator[Artifact]:
    """One bootstrap for each tool, which syncs the gitops/ of every cluster that uses it."""
    fleets: dict[str, dict[str, GitOps]] = {}
    for name, gitops in sorted(clusters.items()):
        fleets.setdefault(gitops.tool, {})[name] = gitops
    for folder, members in fleets.items():
        tool, first = _TOOLS[folder], next(iter(members.values()))
        yield kustomization(folder, ["clusters.yaml"])
        yield yaml_file(
            f"{folder}/clusters.yaml", [tool.cluster_root(name, gitops) for name, gitops in members.items()]
        )
        comment = f"# Apply this once, where {folder} runs: kubectl apply --server-side -f FILE\n"
        yield yaml_file(f"bootstrap-{folder}.yaml", tool.bootstrap(first, folder), comment=comment)


def fleet_findings(clusters: Mapping[str, GitOps]) -> Iterator[Finding]:
    sharing: dict[tuple[str, str | None], list[str]] = {}
    for name, gitops in sorted(clusters.items()):
        sharing.setdefault((gitops.tool, gitops.destination), []).append(name)
    for names in sharing.values():
        if len(names) > 1:
            message = (
                f"{brief(names)} have the same destination, so the fleet's bootstrap would sync them into one cluster"
            )
            yield Finding(
                Code.SAME_DESTINATION, message, hint="set gitops.destination, or apply each gitops/ in its own cluster"
            )

"""The objects that bootstrap a whole fleet."""

from collections.abc import Iterator, Mapping

from topoform.model.artifact import Artifact
from topoform.model.codes import Code
from topoform.model.finding import Finding
from topoform.model.hostlist import brief
from topoform.outputs.gitops.files import TOOLS
from topoform.outputs.gitops.settings import GitOps
from topoform.outputs.objects import kustomization, yaml_file


def render_fleet(clusters: Mapping[str, GitOps]) -> Iterator[Artifact]:
    """One bootstrap for each tool, which syncs the gitops/ of every cluster that uses it."""
    fleets: dict[str, dict[str, GitOps]] = {}
    for name, gitops in sorted(clusters.items()):
        fleets.setdefault(gitops.tool, {})[name] = gitops
    for folder, members in fleets.items():
        tool, first = TOOLS[folder], next(iter(members.values()))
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

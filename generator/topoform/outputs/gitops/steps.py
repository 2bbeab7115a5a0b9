"""What a cluster's sync consists of, in order, whichever tool runs it."""

from dataclasses import dataclass
from posixpath import join

from topoform.outputs.gitops.settings import GitOps
from topoform.outputs.node_labels import policy
from topoform.outputs.node_labels.decide import NodesPlan
from topoform.outputs.node_labels.patches import unit_folders
from topoform.outputs.plan import Plan


@dataclass(frozen=True)
class Step:
    """A folder to apply. Each waits for all steps of lower `wave`."""

    name: str
    path: str
    wave: int
    prune: bool = False


def steps(plan: Plan, gitops: GitOps) -> list[Step]:
    found = []
    nodes = plan.decision(NodesPlan)
    if nodes and nodes.config.delivery == "nfd":
        found.append(Step(step_name(plan.name, "nfd"), output_path(gitops, plan.name, "nodes"), 1, prune=True))
    elif nodes and nodes.config.delivery == "policy":
        found.append(Step(step_name(plan.name, "labels"), output_path(gitops, plan.name, policy.FOLDER), 1))
    elif nodes:
        found.append(Step(step_name(plan.name, "guard"), output_path(gitops, plan.name, "gitops/guard"), 0))
        units = {folder.replace("/unit", ""): output_path(gitops, plan.name, folder) for folder in unit_folders(nodes)}
        found += [Step(step_name(plan.name, name), path, 1) for name, path in units.items()]
    return [*found, Step(step_name(plan.name, "overlay"), join(gitops.path, "overlays", plan.name), 3, prune=True)]


def step_name(cluster: str, part: str) -> str:
    return f"topoform-{cluster}-{part}"


def output_path(gitops: GitOps, cluster: str, path: str) -> str:
    return join(gitops.path, "output", cluster, path).rstrip("/")

"""What a cluster's sync consists of, in order, whichever tool runs it."""

from dataclasses import dataclass
from posixpath import join

from topoform.engines.node_patches import unit_folders
from topoform.inventory.delivery import GitOps
from topoform.plan import Plan

POPULATOR_CHARTS = "registry.k8s.io/kueue/charts"
SLINKY_CHARTS = "ghcr.io/slinkyproject/charts"
SLINKY_VERSION = "1.2.1"
FLEET = "_fleet"


@dataclass(frozen=True)
class Step:
    """A folder to apply. Each waits for all steps of lower `wave`."""

    name: str
    path: str
    wave: int
    prune: bool = False


def steps(plan: Plan, gitops: GitOps) -> list[Step]:
    found = []
    if plan.nodes:
        if plan.nodes.config.delivery == "patch":
            found.append(Step(step_name(plan.name, "guard"), output_path(gitops, plan.name, "gitops/guard"), 0))
        for folder in unit_folders(plan.nodes):
            name = step_name(plan.name, folder.replace("/unit", ""))
            # Never pruned, so that a change of `delivery` cannot turn a Node into something to delete.
            found.append(Step(name, output_path(gitops, plan.name, folder), 1))
    return [*found, Step(step_name(plan.name, "overlay"), join(gitops.path, "overlays", plan.name), 3, prune=True)]


def step_name(cluster: str, part: str) -> str:
    return f"topoform-{cluster}-{part}"


def output_path(gitops: GitOps, cluster: str, path: str) -> str:
    return join(gitops.path, "output", cluster, path).rstrip("/")

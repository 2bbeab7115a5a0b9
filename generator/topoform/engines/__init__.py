"""One module or folder for each output: a plan in, artifacts out, and no I/O."""

from topoform.engines import gitops, kueue, nfd, node_patches, readme, serving, slinky, slurm, topology_json
from topoform.engines.objects import kustomization
from topoform.model.artifact import Artifact
from topoform.model.errors import Problems
from topoform.plan import Plan

_ENGINES = (topology_json, readme, slurm, slinky, node_patches, nfd, kueue, serving, gitops)


def render(plan: Plan) -> list[Artifact]:
    artifacts: list[Artifact] = []
    problems = Problems()
    for engine in _ENGINES:
        with problems.caught():
            artifacts += engine.render(plan)
    problems.check()
    return [*artifacts, kustomization("", sorted(artifact.path for artifact in artifacts if artifact.resource))]

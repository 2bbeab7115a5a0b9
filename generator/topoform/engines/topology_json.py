"""topology.json: the resolved topology and the plan, for programs and for `diff`."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from topoform.formats.json_lines import Rows, dump_rows
from topoform.model.artifact import Artifact
from topoform.model.finding import Finding
from topoform.plan import Plan
from topoform.plan.choices import summary

FILE = "topology.json"


class PlacedNode(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    """`path` lists switches from the root, and is empty for a node that no source places."""

    name: str
    id: str | None
    path: tuple[str, ...]
    domain: str | None
    sub_domain: str | None = None
    gpus: int | None = None
    kubernetes_name: str | None = None
    absent: bool = False


class TopologyFile(Struct, frozen=True):
    """A cluster's resolved topology, what was found wrong with it, and what was decided."""

    nodes: tuple[PlacedNode, ...]
    findings: tuple[Finding, ...]
    plan: dict[str, Any]


def render(plan: Plan) -> Iterator[Artifact]:
    nodes = [
        PlacedNode(n.name, n.id, n.path, n.domain, n.sub_domain, n.gpus, n.kubernetes_name, n.absent)
        for n in plan.topology.nodes
    ]
    yield Artifact(FILE, dump_rows({"nodes": Rows(nodes), "findings": Rows(plan.findings), "plan": summary(plan)}))

"""The pure pipeline: an inventory and its snapshots in, a plan and its files out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from topoform.engines import render
from topoform.inventory.load import Inventory
from topoform.model.artifact import Artifact
from topoform.model.errors import Problems
from topoform.plan import Plan, make_plan
from topoform.resolve import resolve
from topoform.snapshot.file import Snapshot
from topoform.snapshot.staleness import check_current
from topoform.workspace.repository import Repository


@dataclass(frozen=True)
class Build:
    plan: Plan
    artifacts: list[Artifact]


def build(repository: Repository, cluster: str) -> Build:
    inventory, snapshots = load(repository, cluster)
    return build_from(inventory, snapshots)


def load(repository: Repository, cluster: str) -> tuple[Inventory, dict[str, Snapshot]]:
    inventory = repository.inventory(cluster)
    snapshots = {}
    problems = Problems()
    for name in inventory.sources:
        with problems.caught():
            if snapshot := repository.snapshot(cluster, name):
                snapshots[name] = snapshot
            else:
                hint = f"take one: topoform snapshot {cluster} --source {name} [--from FILE]"
                problems.add(f"the source {name} has no snapshot", hint, key=("sources", name))
    with inventory.located():
        problems.check()
    return inventory, snapshots


def build_from(inventory: Inventory, snapshots: Mapping[str, Snapshot]) -> Build:
    plan = plan_from(inventory, snapshots)
    with inventory.located():
        return Build(plan, render(plan))


def plan_from(inventory: Inventory, snapshots: Mapping[str, Snapshot]) -> Plan:
    config, problems = inventory.config, Problems()
    stale = [
        f
        for name, source in inventory.sources.items()
        for f in check_current(name, snapshots[name], config, source, problems)
    ]
    with inventory.located():
        problems.check()
        topology = resolve(config, snapshots)
        return make_plan(inventory.name, config, replace(topology, findings=(*topology.findings, *stale)))

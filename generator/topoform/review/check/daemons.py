"""DaemonSets: each takes its part of every node that it selects, before any other pod comes."""

from collections.abc import Sequence

from topoform.model.finding import count
from topoform.model.hostlist import brief
from topoform.placement.packing import holds
from topoform.placement.pool import less
from topoform.review.check.hosts import HostFinder
from topoform.review.check.wording import amount_of
from topoform.review.check.workload import Remark, Workload


def settle_daemons(daemons: Sequence[Workload], finder: HostFinder) -> dict[Workload, int]:
    """Takes their requests off the pool's room, and returns each one's number of nodes. Adds to their refusals."""
    pool, nodes = finder.pool, {}
    placed = [(daemon, *daemon.units[0].pods[0]) for daemon in daemons]
    for daemon, template, _ in placed:
        if finder.allowed(template):
            finder.pod(daemon, template, finder.allowed(template))  # for its doubts
    empty = dict(pool.room)
    for _, template, peak in placed:
        request = finder.request(template)
        for host in finder.allowed(template):
            if holds(empty[host], request):
                pool.room[host] = less(pool.room[host], request, peak)
    for daemon, template, _ in placed:
        request, hosts = finder.request(template), finder.allowed(template)
        nodes[daemon] = pool.size(hosts)
        for index, resource in enumerate(pool.resources):
            full = [
                host
                for host in hosts
                if request[index] > empty[host][index] or (request[index] and pool.room[host][index] < 0)
            ]
            if full:
                names = [name for host in full for name in pool.members[host]]
                needs = amount_of(request[index], resource)
                where = f"{count(len(names), 'node')} ({brief(names)})"
                message = f"it needs {needs} on each node, and beside the other DaemonSets that is not left on {where}"
                daemon.refusals.append(Remark(message, "ask for less, or select fewer nodes", (*template.key, "spec")))
    pool.room = {host: tuple(max(amount, 0) for amount in room) for host, room in pool.room.items()}
    return nodes

"""worklist.csv: what a technician takes into the hall."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from topoform.formats.spreadsheet import write_csv
from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault
from topoform.model.hostlist import brief
from topoform.model.names import natural_key
from topoform.outputs.cabling.decide import CablingPlan
from topoform.outputs.plan import Plan

FILE = "cabling/worklist.csv"
_COLUMNS = ("job", "rack", "u", "device", "port", "problem", "found", "expected", "action")
_TO_MEND = (
    Code.MISSING_CABLE,
    Code.MISSING_RAIL,
    Code.MISSING_UPLINK,
    Code.PORT_USED_TWICE,
    Code.RAIL_SWAP,
    Code.SLOW_LINK,
    Code.STRAY_CABLE,
    Code.STRAY_UPLINK,
)


class Entry(NamedTuple):
    """One job, which has a row for each of its ports."""

    problem: str
    action: str
    ports: Sequence[PortFault]


def entries(cabling: CablingPlan, plan: Plan) -> Iterator[Entry]:
    """What is accepted is left out."""
    jobs = {job.finding: job.problem for job in cabling.comparison.jobs} if cabling.comparison else {}
    planned_hosts = {finding.nodes[0]: finding for finding in jobs if finding.code == Code.MISSING_HOST}
    for finding in plan.findings:
        if finding.code == Code.ABSENT:
            yield from (_absent(host, planned_hosts.get(host)) for host in finding.nodes)
        elif finding in jobs or finding.ports or finding.code in _TO_MEND or _is_not_recorded(finding, cabling):
            ports = finding.ports or [PortFault(brief(finding.switches or finding.nodes))]
            yield Entry(jobs.get(finding, finding.code), finding.message, ports)


def _is_not_recorded(finding: Finding, cabling: CablingPlan) -> bool:
    """A row says so, or the short list would pass for good news."""
    return finding.code == Code.STALE_SNAPSHOT and finding in cabling.findings


def _absent(host: str, planned: Finding | None) -> Entry:
    if planned:
        return Entry("missing", planned.message, planned.ports)
    return Entry(Code.ABSENT, f"{host} is no longer in the fabric", [PortFault(host)])


def write_worklist(jobs: Sequence[Entry], racks: Mapping[str, tuple[str, str]]) -> str:
    """In order of rack and height, where the plan gives them, and then of device and port. A job stays together."""

    def position(fault: PortFault) -> tuple[object, ...]:
        rack, height = racks.get(fault.device, ("", ""))
        return not rack, *map(natural_key, (rack, height, fault.device, fault.port))

    in_order = [job._replace(ports=sorted(job.ports, key=position)) for job in jobs]
    in_order.sort(key=lambda job: (position(job.ports[0]), job.action))
    rows = []
    for number, job in enumerate(in_order, 1):
        for fault in job.ports:
            action = job.action if fault is job.ports[0] else ""
            where = (*racks.get(fault.device, ("", "")), fault.device, fault.port)
            rows.append((str(number), *where, job.problem, fault.found, fault.expected, action))
    return write_csv(_COLUMNS, rows)

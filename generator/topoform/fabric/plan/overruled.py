"""Which findings of the health checks give way to a plan.

Those checks guess from peers what a plan knows. Where the plan covers all that such a finding is about, either a job
says the same more exactly, or the cabling is meant to be so.
"""

import re
from collections.abc import Sequence

from topoform.fabric.plan.compare import Comparison
from topoform.model.codes import Code
from topoform.model.finding import Finding

_OF_HOST_CABLES = (Code.MISSING_CABLE, Code.STRAY_CABLE, Code.RAIL_SWAP)
_OF_UPLINKS = (Code.MISSING_UPLINK, Code.STRAY_UPLINK)
_BOARD = re.compile(r"-[LS][0-9]+(?:-U[0-9]+)?$")


def overruled(findings: Sequence[Finding], comparison: Comparison) -> set[Finding]:
    jobs = [job.finding for job in comparison.jobs if job.problem in ("miswired", "missing", "unplanned")]
    job_ports = {(fault.device, fault.port) for job in jobs for fault in job.ports}
    job_switches = {switch for job in jobs for switch in job.switches}
    cut_off = {host for job in jobs if job.code in (Code.MISSING_RAIL, Code.MISSING_SWITCH) for host in job.nodes}
    planned = comparison.matching.planned_devices

    def as_planned(switch: str) -> str:
        """A plan knows a director, and not its boards."""
        return switch if switch in planned else _BOARD.sub("", switch)

    def gives_way(finding: Finding) -> bool:
        switches = list(map(as_planned, finding.switches))
        if finding.code in _OF_HOST_CABLES:
            is_job = any((fault.device, fault.port) in job_ports for fault in finding.ports)
            return is_job or planned.issuperset([*finding.nodes, *switches])
        if finding.code in _OF_UPLINKS and switches:
            covered = [comparison.coverage.cables[switch, False] > 0 for switch in switches]
            return all(covered) or (covered[0] and job_switches.issuperset(switches[:2]))
        if finding.code == Code.MISSING_RAIL:
            return not cut_off.isdisjoint(finding.nodes) if finding.nodes else bool(cut_off)
        if finding.code == Code.SLOW_LINK:
            return any(_is_about_the_same(finding, job.finding, switches) for job in slow_jobs)
        return False

    slow_jobs = [job for job in comparison.jobs if job.problem == "slow-link"]
    return set(filter(gives_way, findings))


def _is_about_the_same(finding: Finding, job: Finding, switches: Sequence[str]) -> bool:
    return set(job.nodes).issuperset(finding.nodes) and set(job.switches).issuperset(switches)

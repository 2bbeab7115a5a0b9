"""Cables that are there, but lead somewhere else than the tree says."""

from collections import defaultdict
from collections.abc import Iterator

from topoform.fabric.faults.survey import STORAGE_HINT, Survey
from topoform.model.cabling import Cable
from topoform.model.codes import Code
from topoform.model.finding import Finding
from topoform.model.hostlist import brief


def stray_cables(survey: Survey) -> Iterator[Finding]:
    """Host cables that lost the vote."""
    for group in survey.tree.leaf_groups:
        own_switches = set(group.switches)
        for host in group.members:
            if host in survey.tree.on_spines:
                continue
            for cable in survey.cables[host]:
                if cable.switch not in own_switches:
                    yield _stray_cable(survey, cable, survey.leaf_name(group))


def _stray_cable(survey: Survey, cable: Cable, leaf: str) -> Finding:
    where = f"{cable.host} {cable.adapter} is on {survey.switch_name(cable.switch)} port {cable.port}"
    if cable.switch in survey.tree.doubtful.get(cable.host, ()):
        message = f"{where}, which has as good a claim to it as its group {leaf}"
        return Finding(Code.DOUBTFUL_GROUP, message, (cable.host,), hint=STORAGE_HINT)
    message = f"{where}, outside its group {leaf}"
    return Finding(Code.STRAY_CABLE, message, (cable.host,), hint=f"move the cable; {STORAGE_HINT}")


def hosts_on_spines(survey: Survey) -> Iterator[Finding]:
    hosts_on: dict[str, list[str]] = defaultdict(list)
    for host, spine in sorted(survey.tree.on_spines.items()):
        hosts_on[spine].append(host)
    for spine, hosts in hosts_on.items():
        message = f"{brief(hosts)}: cabled to the spine {survey.switch_name(spine)}, so given a leaf of their own"
        yield Finding(Code.HOST_ON_SPINE, message, tuple(hosts), "note")


def stray_uplinks(survey: Survey) -> Iterator[Finding]:
    for stray in survey.tree.strays:
        near, far = survey.switch_name(stray.switch), survey.switch_name(stray.far)
        message = f"{near} port {stray.port} goes to {far}, away from most of its group's uplinks"
        yield Finding(Code.STRAY_UPLINK, message, hint="move the cable; the tree ignores it")

"""Cables that a host lacks, found by comparing it with the other hosts of its group.

In a healthy group, every host has the same number of cables on each leaf. Where a leaf is uneven, there are two
explanations. If the uneven leaves divide the hosts neatly between them, nothing is missing: they are the true groups,
and storage switches have outvoted them. Otherwise the hosts with fewer cables have lost some. A dump does not list a
dead port, so the adapter and the port are inferred from the neighbours.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from topoform.fabric.faults.survey import STORAGE_HINT, Survey
from topoform.fabric.tree import Group
from topoform.model.cabling import Cable
from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault
from topoform.model.hostlist import brief
from topoform.model.majority import commonest

_MAX_PORTS_TO_SUGGEST = 3
_MAX_PORT_DIGITS = 3  # a longer number is no port, and listing the gaps below it could take all memory


class Gap(Struct, frozen=True):
    """A cable that `host` should have to `leaf`."""

    host: str
    leaf: str
    where: str
    """The leaf's name, with the likely port."""
    adapter: str | None
    neighbours_adapters: Counter[str]
    """How many other hosts have each on the leaf."""


def divided_groups(survey: Survey) -> Iterator[Finding]:
    for group in survey.irregular_groups:
        if dividing := _dividing_leaves(survey, group, _cables_of_uneven_leaves(survey, group)):
            yield _divided_group(survey, group, dividing)


def find_gaps(survey: Survey, group: Group) -> Iterator[Gap]:
    """A name that two machines share says nothing of what a host should have."""
    group = replace(group, members=[host for host in group.members if host not in survey.shared_names])
    uneven = _cables_of_uneven_leaves(survey, group)
    dividing = _dividing_leaves(survey, group, uneven)
    for leaf, leaf_cables in uneven.items():
        if leaf not in dividing:
            for host in _hosts_lacking_a_cable(survey, group, leaf_cables):
                yield _gap(survey, host, leaf, leaf_cables)


def _cables_of_uneven_leaves(survey: Survey, group: Group) -> dict[str, list[Cable]]:
    """The group's cables on each leaf where its hosts do not have exactly one each."""
    on_leaf: dict[str, list[Cable]] = defaultdict(list)
    for host in group.members:
        for cable in survey.cables[host]:
            on_leaf[cable.switch].append(cable)
    uneven = {}
    for leaf in group.switches:
        if [cable.host for cable in on_leaf[leaf]] != group.members:
            uneven[leaf] = on_leaf[leaf]
    return uneven


def _dividing_leaves(survey: Survey, group: Group, uneven: Mapping[str, Sequence[Cable]]) -> set[str]:
    """The leaves that split a group's hosts between them, as compute leaves do under two storage switches."""
    healthy = set(group.members).difference(survey.short_of_cables)
    hosts_on = {}
    for leaf, cables in uneven.items():
        hosts = frozenset(cable.host for cable in cables)
        if len(hosts) > 1 and not hosts >= healthy:
            hosts_on[leaf] = hosts
    parts = set(hosts_on.values())
    covered = frozenset().union(*parts)
    are_disjoint = sum(map(len, parts)) == len(covered)
    return set(hosts_on) if are_disjoint and covered >= healthy else set()


def _divided_group(survey: Survey, group: Group, dividing: set[str]) -> Finding:
    narrow = brief(survey.switch_name(leaf) for leaf in dividing)
    wide = brief(survey.switch_name(leaf) for leaf in group.switches if leaf not in dividing)
    message = f"{narrow} would divide {brief(group.members)}, but {wide} makes them one group"
    return Finding(Code.DOUBTFUL_GROUP, message, tuple(group.members), hint=STORAGE_HINT)


def _hosts_lacking_a_cable(survey: Survey, group: Group, leaf_cables: Sequence[Cable]) -> Iterator[str]:
    """A host should have what half of its group has on the leaf or, if it is short of cables, what any has."""
    counts = Counter(cable.host for cable in leaf_cables)
    most_first = sorted((counts[host] for host in group.members), reverse=True)
    half_have = most_first[(len(most_first) - 1) // 2]
    # One neighbour's second cable may be a stray, so more than one counts only if two hosts have as many.
    two_have = most_first[1] if len(most_first) > 1 else 0
    any_has = max(two_have, min(most_first[0], 1))
    for host in group.members:
        usual = survey.short_of_cables.get(host)
        # With half of its kind's cables or fewer, it may be other hardware.
        is_damaged = usual is not None and len(survey.cables[host]) * 2 > usual
        if counts[host] < (any_has if is_damaged else half_have):
            yield host


def _gap(survey: Survey, host: str, leaf: str, leaf_cables: Sequence[Cable]) -> Gap:
    ports = _likely_ports(survey.cables[host], leaf, leaf_cables)
    at_port = f" (probably port {' or '.join(ports)})" if ports else ""
    adapter = _likely_adapter(survey, host, leaf, leaf_cables)
    adapters = Counter(cable.adapter for cable in leaf_cables if cable.host != host)
    return Gap(host, leaf, survey.switch_name(leaf) + at_port, adapter, adapters)


def missing_cable(survey: Survey, gap: Gap) -> Finding:
    from_adapter = f" from {gap.adapter}" if gap.adapter else ""
    return Finding(
        Code.MISSING_CABLE,
        f"{gap.host} has no cable{from_adapter} to {gap.where}, as its neighbours do",
        (gap.host,),
        hint="check the adapter, the cable and the adapter's name",
        switches=survey.switch_names([gap.leaf]),
        ports=(PortFault(gap.host, gap.adapter or "", expected=gap.where),),
    )


def _likely_adapter(survey: Survey, host: str, leaf: str, leaf_cables: Sequence[Cable]) -> str | None:
    """The adapter that the neighbours use on this leaf. One that is known only by its GUID tells nothing."""
    own_adapters = survey.adapters([host])
    working = {cable.adapter for cable in survey.cables[host] if cable.switch == leaf}
    clues = [cable for cable in leaf_cables if cable.adapter not in working and not cable.adapter.startswith("0x")]
    # Some hosts say mlx5_0 and others HCA-1, so we prefer neighbours that name their adapters as this host does.
    named_alike = [cable for cable in clues if own_adapters & survey.adapters([cable.host])]
    adapters = [cable.adapter for cable in named_alike or clues]
    unseen = [adapter for adapter in adapters if adapter not in own_adapters]
    return commonest(unseen or adapters)


def _likely_ports(host_cables: Sequence[Cable], leaf: str, leaf_cables: Sequence[Cable]) -> list[str]:
    """Rails repeat a host's port on each leaf. Failing that, we look for gaps between the leaf's ports in use."""
    used = {cable.port for cable in leaf_cables}
    on_other_rails = {cable.port for cable in host_cables if cable.switch != leaf}
    usual = commonest(cable.port for cable in host_cables)
    if usual is not None and usual not in used and on_other_rails <= {usual}:
        return [usual]
    numbers = {int(port) for port in used if port.isascii() and port.isdigit() and len(port) <= _MAX_PORT_DIGITS}
    if not numbers:
        return []
    gaps = [str(number) for number in range(min(numbers), max(numbers)) if number not in numbers]
    return gaps if len(gaps) <= _MAX_PORTS_TO_SUGGEST else []

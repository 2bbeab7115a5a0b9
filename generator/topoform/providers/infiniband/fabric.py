"""From the records of a dump to cabling between named hosts and named switches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain

from msgspec.structs import replace

from topoform.model.cabling import Cable, Cabling, Switch
from topoform.model.errors import bad_input
from topoform.model.finding import count
from topoform.model.majority import commonest
from topoform.model.node import Node
from topoform.providers.base import Discovery
from topoform.providers.common.cable_list import of_adapters
from topoform.providers.common.spellings import respellings
from topoform.providers.infiniband.descriptions import (
    host_before_vendor_text,
    is_aggregation_node,
    is_host,
    is_vendor_text,
    switch_label,
)
from topoform.providers.infiniband.dump import Dump, Record
from topoform.providers.infiniband.links import list_links
from topoform.providers.infiniband.unnamed import NAME_THEM, unnamed_adapters


def discover(dump: Dump, names: Mapping[str, str], adapters: tuple[str, ...], file: str | None) -> Discovery:
    labels = {guid: switch_label(record.description) for guid, record in dump.switches.items()}
    switch_names = _switch_names({guid: name for guid, (name, _) in labels.items()}, names)
    chassis_of = {guid: chassis for guid, (_, chassis) in labels.items()}
    cables, unnamed = _cables(dump.switches, names)
    if not cables:
        raise bad_input(f"no adapter has a host name ({count(len(unnamed), 'adapter')} found)", NAME_THEM, file=file)
    cables = _unify_spellings(cables)
    chosen = of_adapters(cables, adapters, file)
    uncabled = {cable.host for cable in cables} - {cable.host for cable in chosen} if adapters else set()
    with_hosts = {cable.switch for cable in chain(cables, unnamed)}
    return Discovery(
        [Node(name) for name in uncabled],
        Cabling(_join_chassis(dump.switches, switch_names, chassis_of, with_hosts), chosen, unnamed),
        unnamed_adapters(unnamed, switch_names),
        dump.incomplete,
        links=lambda: list_links(dump.switches, switch_names, chain(cables, unnamed)),
    )


def _cables(switches: Mapping[str, Record], names: Mapping[str, str]) -> tuple[list[Cable], list[Cable]]:
    """Those of named hosts, and those of other adapters, which stand as hosts called `H-<guid>`."""
    # Thousands of adapters share a few words, so each word is judged once, and kept once.
    as_host = cache(lambda word: word if is_host(word) else "")
    as_adapter = cache(lambda rest: "" if is_vendor_text(rest) else rest.strip())
    cables: list[Cable] = []
    unnamed: list[Cable] = []
    for switch, record in switches.items():
        second_ports = record.second_ports
        for port, guid, description in record.adapters:
            word, _, rest = description.strip().partition(" ")
            adapter = as_adapter(rest)
            if rest and not adapter:
                word = host_before_vendor_text(word, rest)
            if guid in names:
                word, _, mapped = names[guid].partition(" ")
                adapter = mapped.strip() or adapter
            if host := as_host(word):
                cables.append(Cable(host, adapter or f"0x{guid}", switch, port, "" if guid in second_ports else guid))
            elif not is_aggregation_node(description):
                unnamed.append(Cable(f"H-{guid}", "", switch, port))
    return cables, unnamed


def _unify_spellings(cables: list[Cable]) -> list[Cable]:
    renamed = respellings({cable.host for cable in cables})
    return [replace(cable, host=renamed.get(cable.host, cable.host)) for cable in cables] if renamed else cables


def _switch_names(described: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    given = {guid: "-".join(names.get(guid, "").split()) or name for guid, name in described.items()}
    uses = Counter(given.values())
    return {guid: name if name and uses[name] == 1 else f"S-{guid}" for guid, name in given.items()}


def _join_chassis(
    records: Mapping[str, Record], names: Mapping[str, str], chassis_of: Mapping[str, str], with_hosts: Iterable[str]
) -> dict[str, Switch]:
    """A director does not block, so its boards without hosts are one switch, whichever board a cable enters."""
    boards: dict[str, list[str]] = defaultdict(list)
    for guid in sorted(records.keys() - set(with_hosts)):
        if chassis := chassis_of[guid] or records[guid].system:
            boards[chassis].append(guid)
    joined: dict[str, str] = {}  # each board's GUID, to that of the board which stands for its chassis
    for guids in boards.values():
        if len(guids) > 1:
            joined |= dict.fromkeys(guids, guids[0])
    switches = {}
    for guid, record in records.items():
        if guid not in joined:
            links = {port: joined.get(far, far) for port, far in record.links.items()} if joined else record.links
            switches[guid] = Switch(names[guid], links, record.speed, record.speeds, chassis_of[guid])
        elif joined[guid] == guid:
            members = boards[chassis_of[guid] or record.system]
            switches[guid] = _as_one_switch(chassis_of[guid] or names[guid], members, records, names, joined)
    return switches


def _as_one_switch(
    name: str, boards: Sequence[str], records: Mapping[str, Record], names: Mapping[str, str], joined: Mapping[str, str]
) -> Switch:
    links, speeds = {}, {}
    for guid in boards:
        for number, far in records[guid].links.items():
            port = f"{number} of {names[guid]}"
            links[port] = joined.get(far, far)
            speeds[port] = records[guid].speeds.get(number, records[guid].speed)
    usual = commonest(speeds.values()) or ""
    return Switch(name, links, usual, {port: speed for port, speed in speeds.items() if speed != usual})

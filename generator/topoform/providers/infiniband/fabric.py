"""From the records of a dump to cabling between named hosts and named switches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from msgspec.structs import replace

from topoform.model.cabling import Cable, Cabling, Switch
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding, count
from topoform.model.node import Node
from topoform.providers.base import Discovery
from topoform.providers.common.cable_list import of_adapters
from topoform.providers.common.spellings import respellings
from topoform.providers.infiniband.descriptions import is_aggregation_node, is_host, is_vendor_text, switch_label
from topoform.providers.infiniband.dump import Dump, Record

_NAME_THEM = "run rdma-ndd on the hosts, or name them in a map of `H-<guid> host` lines, given with --from or guidMap"


def discover(dump: Dump, names: Mapping[str, str], adapters: tuple[str, ...], file: str | None) -> Discovery:
    switch_names = _switch_names(dump.switches, names)
    cables, unnamed = _cables(dump.switches, names)
    if not cables:
        total = sum(map(len, unnamed.values()))
        raise bad_input(f"no adapter has a host name ({count(total, 'adapter')} found)", _NAME_THEM, file=file)
    cables = _unify_spellings(cables)
    chosen = of_adapters(cables, adapters, file)
    uncabled = {cable.host for cable in cables} - {cable.host for cable in chosen} if adapters else set()
    findings = [_unnamed_finding(switch_names[guid], ports) for guid, ports in unnamed.items()]
    switches = _join_chassis(dump.switches, switch_names, {cable.switch for cable in cables} | unnamed.keys())
    return Discovery([Node(name) for name in uncabled], Cabling(switches, chosen), findings, dump.incomplete)


def _cables(
    switches: Mapping[str, Record], names: Mapping[str, str]
) -> tuple[list[Cable], dict[str, list[tuple[str, str]]]]:
    host_word, vendor_text = cache(is_host), cache(is_vendor_text)  # thousands of adapters share a few words
    cables: list[Cable] = []
    unnamed: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for switch, record in switches.items():
        for port, guid, description in record.adapters:
            host, _, adapter = description.strip().partition(" ")
            if vendor_text(adapter):
                host = adapter = ""
            if guid in names:
                host, _, mapped = names[guid].partition(" ")
                adapter = mapped or adapter
            if host_word(host):
                cables.append(Cable(host, adapter.strip() or f"0x{guid}", switch, port))
            elif not is_aggregation_node(description):
                unnamed[switch].append((port, guid))
    return cables, unnamed


def _unify_spellings(cables: list[Cable]) -> list[Cable]:
    renamed = respellings({cable.host for cable in cables})
    return [replace(cable, host=renamed.get(cable.host, cable.host)) for cable in cables] if renamed else cables


def _unnamed_finding(switch: str, ports: list[tuple[str, str]]) -> Finding:
    listed = ", ".join(f"{port} (0x{guid})" for port, guid in sorted(ports, key=lambda item: (len(item[0]), item)))
    message = f"left out {count(len(ports), 'adapter')} with no host name on {switch}: port {listed}"
    return Finding(Code.UNNAMED_ADAPTER, message, severity="note", hint=_NAME_THEM)


def _switch_names(switches: Mapping[str, Record], names: Mapping[str, str]) -> dict[str, str]:
    given = {
        guid: "-".join(names.get(guid, "").split()) or switch_label(record.description)[0]
        for guid, record in switches.items()
    }
    uses = Counter(given.values())
    return {guid: name if name and uses[name] == 1 else f"S-{guid}" for guid, name in given.items()}


def _join_chassis(
    records: Mapping[str, Record], names: Mapping[str, str], with_hosts: Iterable[str]
) -> dict[str, Switch]:
    """A director does not block, so its boards without hosts are one switch, whichever board a cable enters."""
    boards: dict[str, list[str]] = defaultdict(list)
    for guid in sorted(records.keys() - set(with_hosts)):
        if chassis := switch_label(records[guid].description)[1] or records[guid].system:
            boards[chassis].append(guid)
    joined: dict[str, str] = {}  # each board's GUID, to that of the board which stands for its chassis
    for guids in boards.values():
        if len(guids) > 1:
            joined |= dict.fromkeys(guids, guids[0])
    if not joined:
        return {guid: Switch(names[guid], record.links) for guid, record in records.items()}
    links: dict[str, dict[str, str]] = defaultdict(dict)
    for guid, record in records.items():
        board = f" of {names[guid]}" if guid in joined else ""
        links[joined.get(guid, guid)] |= {port + board: joined.get(far, far) for port, far in record.links.items()}
    chassis_names = {guid: switch_label(records[guid].description)[1] for guid in joined}
    return {guid: Switch(chassis_names.get(guid) or names[guid], ports) for guid, ports in links.items()}

"""Reads Slurm's node list: `scontrol show nodes`, as text or JSON, `sinfo -N`, and the NodeName lines of slurm.conf."""

import ipaddress
import re
from typing import Any

from msgspec import Struct

from topoform.formats.topology_conf import Line, read_lines
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.model.node import Node
from topoform.providers.base import Reply
from topoform.providers.common.hostlists import Hostlists, Place
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.common.records import Format, Id
from topoform.providers.slurm.topology_conf import INCLUDE

FORMAT = Format("Slurm's node list", "save the output of `scontrol show nodes`, with or without --json, or `sinfo -N`")
NODE_LINE = re.compile(r"^[ \t]*NodeName[ \t]*=", re.MULTILINE | re.IGNORECASE)
SLURM_CONF = re.compile(r"^[ \t]*(?:SlurmctldHost|ClusterName)=", re.MULTILINE | re.IGNORECASE)
_RECORD = re.compile(r"^[ \t]*NodeName=", re.MULTILINE)
_ONLY_SCONTROL = re.compile(r" (?:Arch|CPUAlloc|CPUTot)=|(?<![\\\s])[ \t]*+\n +(?:Gres|NodeAddr|State|InstanceId)=")
_ELASTIC = re.compile(r"CLOUD|POWER(?:ED|ING)_(?:DOWN|UP)|[~#%!]$", re.IGNORECASE)  # sinfo has a sign for each
SINFO_HEADER = re.compile(r"^(?=[A-Z_:/()| \t]*+$).*?\b(?:NODELIST|HOSTNAMES)\b.*", re.MULTILINE)
_SINFO_ROW = re.compile(r"\s*([\w.,\[\]-]+)(?:\s+\d+\s+\S+\s+(\S+))?\s*")
_FIELD = re.compile(r"(?<!\S)(NodeName|NodeAddr|Gres|InstanceId|InstanceType|State)=(\S*)")
_GPUS = re.compile(r"(?:^|,)gpu(?::[^:,(]+)*?:([0-9]{1,4})(?=[,(]|$)")
_UNSET = ("", "(null)", "N/A")


class Listed(Struct):
    name: Id
    address: str | None = None
    gres: str | None = None
    instance_id: str | None = None
    instance_type: str | None = None
    state: str | list[str] | None = None
    state_flags: list[str] = []  # until Slurm 23.02


class Listing(Struct):
    nodes: list[Listed]
    errors: list[Any] = []


class Roster:
    def __init__(self, hostlists: Hostlists) -> None:
        self.nodes = UniqueRecords[Node]("node")
        self._hostlists = hostlists

    def read_json(self, document: Any, file: str) -> None:
        listing = FORMAT.read(document, Listing, file)
        if listing.errors:
            raise bad_input("scontrol reported errors in this output", "run it again when Slurm is up", file=file)
        for listed in listing.nodes:
            self.nodes.add(listed.name, _node(listed), file)

    def read_scontrol(self, reply: Reply) -> None:
        first, *records = _RECORD.split(reply.text)
        line = first.count("\n") + 1
        for record in records:
            # The first of each key counts: a Reason or Comment may hold anything.
            fields = dict(reversed(_FIELD.findall(f"NodeName={record}")))
            address, gres, instance, kind, state = map(
                fields.get, ("NodeAddr", "Gres", "InstanceId", "InstanceType", "State")
            )
            names = self._hostlists.expand(fields["NodeName"], Place(reply.name, line))
            if len(names) != 1 or names == ["DEFAULT"]:
                raise bad_input("NodeName= does not name one node", FORMAT.hint, file=reply.name, line=line)
            self.nodes.add(names[0], _node(Listed(names[0], address, gres, instance, kind, state)), reply.name, line)
            line += record.count("\n")

    def read_slurm_conf(self, reply: Reply) -> list[Finding]:
        """Each NodeName=DEFAULT line adds to the defaults of the lines after it."""
        defaults: dict[str, str] = {}
        for line in read_lines(reply.text):
            values = {key.lower(): value for key, value in line.pairs}
            if next(iter(values), "") != "nodename":
                continue
            _check_node_line(line, Place(reply.name, line.number))
            if values["nodename"].upper() == "DEFAULT":
                defaults |= values
                continue
            values, at = defaults | values, Place(reply.name, line.number)
            names = self._hostlists.expand(values["nodename"], at)
            addresses = self._hostlists.expand(values.get("nodeaddr", ""), at)
            for index, name in enumerate(names):
                address = addresses[index] if len(addresses) == len(names) else None
                listed = Listed(name, address, values.get("gres"), state=values.get("state"))
                self.nodes.add(name, _node(listed), at.file, at.line)
        if not (included := INCLUDE.findall(reply.text)):
            return []
        message, hint = f"Include is not followed: {', '.join(included)}", "give each that lists nodes with --from"
        if not self.nodes.records:
            raise bad_input(f"no node is listed, and {message}", hint, file=reply.name)
        return [Finding(Code.ODD_ENTRY, message, severity="note", hint=hint)]

    def read_sinfo(self, reply: Reply) -> None:
        header = SINFO_HEADER.search(reply.text)
        columns = _cells(header[0]) if header else None
        skipped = reply.text.count("\n", 0, header.start()) + 1 if header else 0
        found: dict[str, Node] = {}  # a node has a row in each of its partitions
        for number, line in enumerate(reply.text.split("\n")[skipped:], skipped + 1):
            if line.strip():
                at = Place(reply.name, number)
                row = _row(line, columns, at)
                names = self._hostlists.expand(row.get("NODELIST", row.get("HOSTNAMES", "")), at)
                address = row.get("NODE_ADDR") if len(names) == 1 else None
                for name in names:
                    found[name] = _node(Listed(name, address, row.get("GRES"), state=row.get("STATE")))
        for name, node in found.items():
            self.nodes.add(name, node, reply.name)


def _check_node_line(line: Line, at: Place) -> None:
    """Slurm refuses these too. Reading on would lose a node, or make one up."""
    name, first_odd_word = line.pairs[0][1], line.malformed.partition(" ")[0]
    if "=" in name or (first_odd_word and "=" not in first_odd_word):
        message = f"expected KEY=VALUE, not {(line.malformed or name)[:40]!r}"
        hint = "put no space inside a list, and quote each value by itself"
        raise bad_input(message, hint, file=at.file, line=at.line)


def is_scontrol(text: str) -> bool:
    """Its records start as a line of slurm.conf does, but have keys or indented lines that slurm.conf cannot."""
    return bool(_RECORD.search(text) and _ONLY_SCONTROL.search(text) and not SLURM_CONF.search(text))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")] if "|" in line else line.split()


def _row(line: str, columns: list[str] | None, at: Place) -> dict[str, str]:
    if columns is None and (match := _SINFO_ROW.fullmatch(line)):
        return {"NODELIST": match[1], "STATE": match[2] or ""}
    cells = _cells(line)
    if columns and len(cells) >= len(columns) and cells != columns:  # a last column, such as REASON, may hold spaces
        return dict(zip(columns, cells, strict=False))
    if columns and columns[-1] == "NODELIST" and len(cells) == len(columns) - 1:  # an empty partition
        return {}
    message = f"this line is neither Slurm's topology nor a row of its node list: {line.strip()[:40]!r}"
    raise bad_input(message, f"give topology.conf or topology.yaml, or {FORMAT.hint}", file=at.file, line=at.line)


def _node(listed: Listed) -> Node:
    states = listed.state if isinstance(listed.state, list) else [listed.state or ""]
    return Node(
        name=listed.name,
        id=None if listed.instance_id in _UNSET else listed.instance_id,
        gpus=sum(map(int, _GPUS.findall(listed.gres or ""))) or None,
        instance_type=None if listed.instance_type in _UNSET else listed.instance_type,
        address=_address(listed.address or ""),
        elastic=any(map(_ELASTIC.search, (*states, *listed.state_flags))),
    )


def _address(text: str) -> str | None:
    """Only an IP address that tells one machine from another; NodeAddr is often just the name again."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return None if address.is_loopback or address.is_unspecified else text

"""Reads topology.conf."""

import re
from collections.abc import Iterator

from topoform.model.errors import InputError, bad_input
from topoform.providers.base import Reply
from topoform.providers.common.hostlists import Place
from topoform.providers.slurm.layout import Layout

SIGN = re.compile(r"^[ \t]*(?:SwitchName|BlockName|RingName)[ \t]*=", re.IGNORECASE | re.MULTILINE)
_PAIR = re.compile(r'\s*(\w+)\s*=\s*(?:"([^"]*)"|([^\s"=]+))(?=\s|$)')
_KEYS = {
    "switchname": {"switchname", "nodes", "switches", "linkspeed"},
    "blockname": {"blockname", "nodes"},
    "blocksizes": {"blocksizes"},
}
_HINT = "write SwitchName=NAME with Nodes= or Switches=, or BlockName=NAME with Nodes=, and no space inside a list"


def read(reply: Reply, layout: Layout) -> None:
    for number, line in _lines(reply.text):
        at = Place(reply.name, number)
        pairs = _pairs(line, at)
        kind, name = next(iter(pairs.items()))
        if kind == "ringname":
            raise _refusal("a ring has no counterpart in Topoform", at, "give a tree or block topology")
        if unknown := [key for key in pairs if key not in _KEYS.get(kind, ())]:
            raise _refusal(f"the key {unknown[0]!r} does not belong here", at)
        if not name:
            raise _refusal("the name is empty", at)
        if kind == "switchname":
            layout.switch(name, pairs.get("nodes", ""), pairs.get("switches", ""), at)
        elif kind == "blockname":
            layout.block(name, pairs.get("nodes", ""), at)
        else:
            layout.block_sizes(name)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, and joined where one ends in a backslash."""
    parts: list[str] = []
    for number, written in enumerate([*text.split("\n"), ""], 1):
        line = written.partition("#")[0].rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if whole := "".join(parts).strip():
                yield number - len(parts) + 1, whole
            parts = []


def _pairs(line: str, at: Place) -> dict[str, str]:
    if line.split()[0].lower() == "include":
        raise _refusal("Include is not followed", at, "remove this line, and give that file with another --from")
    pairs: dict[str, str] = {}
    offset = 0
    while offset < len(line):
        if not (match := _PAIR.match(line, offset)):
            raise _refusal(f"expected KEY=VALUE, not {line[offset:].strip()[:40]!r}", at)
        if match[1].lower() in pairs:
            raise _refusal(f"the key {match[1]!r} is given twice", at, "keep one of them")
        pairs[match[1].lower()] = match[3] or match[2]
        offset = match.end()
    return pairs


def _refusal(message: str, at: Place, hint: str = _HINT) -> InputError:
    return bad_input(message, hint, file=at.file, line=at.line)

"""Reads NetBox's CSV of cables and of devices, in the form for import or as exported."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from topoform.formats.spreadsheet import header_candidates, read_rows
from topoform.model.errors import bad_input
from topoform.providers.base import Reply
from topoform.providers.cables import cells
from topoform.providers.dcim.site import Run, Site, Termination, device_name

_SYNONYMS = {
    "devicea": "sideadevice",
    "deviceb": "sidebdevice",
    "terminationa": "sideaname",
    "terminationb": "sidebname",
    "devicerole": "role",
}
_HINT = "export the cables with All Data, so that the file has Device A, Termination A, Device B and Termination B"


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    columns: list[str]


def is_sheet(text: str) -> bool:
    return _find_header(text) is not None


def read_sheet(reply: Reply, site: Site) -> None:
    if not (header := _find_header(reply.text)):
        raise bad_input("no header of NetBox's cables or devices was found", _HINT, file=reply.name, line=1)
    has_cables = "sideaname" in header.columns
    if has_cables and not {"sideadevice", "sidebdevice"} <= set(header.columns):
        raise bad_input("the cables have no columns for their devices", _HINT, file=reply.name, line=header.line)
    needed = ("sideadevice", "sideaname", "sidebdevice", "sidebname") if has_cables else ("name", "role")
    for line, written in _rows(reply, header):
        row = {column: cells.as_text(cell) for column, cell in written.items()}
        if not row.keys() >= set(needed):
            raise bad_input("the row is cut short", "complete it, or remove it", file=reply.name, line=line)
        if fault := next(filter(None, (cells.damage(written[column]) for column in needed)), None):
            raise bad_input(*fault, file=reply.name, line=line)
        if has_cables:
            near, far = (_side(row, side, reply.name, line) for side in ("sidea", "sideb"))
            site.cables.append(Run(near, far, row.get("status", "").lower() in ("", "connected")))
        else:
            site.roles.setdefault(device_name(row["name"]), set()).add(row["role"].lower())


def _side(row: dict[str, str], side: str, file: str, line: int) -> tuple[Termination, ...]:
    """An export joins the terminations of a breakout with commas, and names each device once."""
    devices, ports = (row[f"{side}{part}"].split(",") for part in ("device", "name"))
    if len(devices) not in (1, len(ports)):
        message = f"it is not clear which of {row[f'{side}device']} has which of {row[f'{side}name']}"
        raise bad_input(message, "give the API's listing of interfaces instead", file=file, line=line)
    devices *= len(ports) // len(devices)
    kind = row.get(f"{side}type", "").lower()
    return tuple(
        Termination(device_name(device), port.strip(), kind)
        for device, port in zip(devices, ports, strict=True)
        if port.strip()
    )


def _column(title: str) -> str:
    word = re.sub(r"[^a-z]", "", title.lower())
    return _SYNONYMS.get(word, word)


def _find_header(text: str) -> _Header | None:
    for line, delimiter, titles in header_candidates(text):
        columns = list(map(_column, titles))
        if {"sideaname", "sidebname"} <= set(columns) or {"name", "role", "manufacturer"} <= set(columns):
            return _Header(line, delimiter, columns)
    return None


def _rows(reply: Reply, header: _Header) -> Iterator[tuple[int, dict[str, str]]]:
    for line, row in read_rows(reply, header.line, header.delimiter):
        said = list(map(cells.clean, row))
        # A row that is cut within its first cell has one word there, and no other cell.
        is_note = not any(said[1:]) and (len(said) != 1 or not said[0] or " " in said[0])
        if not is_note and list(map(_column, said)) != header.columns:
            yield line, dict(zip(header.columns, said, strict=False))

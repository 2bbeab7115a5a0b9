"""A CSV table: `name`, `tier-0` nearest the node, `tier-1` and so on, and optionally a few more facts."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field

from topoform.formats.settings import Settings
from topoform.formats.text import read_text
from topoform.formats.validation import suggest
from topoform.model.codes import Code
from topoform.model.errors import Problems, bad_input
from topoform.model.finding import Finding
from topoform.model.names import is_node_name
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Provider, Reply

_FACTS = ("name", "id", "domain", "sub-domain", "gpus", "address")
_TIER = re.compile(r"tier-?([0-9]{1,2})")
_GPUS = re.compile(r"([0-9]{1,4})(?:[.,]0+)?")
_HEADER_WITHIN = 50  # lines; a title or notes may stand above the header
_NOTHING = frozenset(("-", "n/a", "N/A", "#N/A"))
_SUMS = ("total", "totals", "sum", "grand total")
_HINT = "write a header such as: name,tier-1,tier-0,domain,gpus"


class Options(Settings):
    file: str | None = Field(None, description="A table beside cluster.yaml, which `snapshot` reads without --from.")


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    columns: list[str]


def detect(text: str) -> bool:
    return _find_header(text) is not None


def fetch(options: Options, context: Context) -> list[Reply]:
    path = context.directory / (options.file or "")
    return [Reply(str(path), read_text(path))]


def parse(replies: Sequence[Reply], options: Options, context: Context) -> Discovery:
    nodes: list[Node] = []
    findings: list[Finding] = []
    problems = Problems()
    first_line: dict[str, str] = {}
    for reply in replies:
        header = _read_header(reply)
        findings += _ignored_columns(header)
        for line, node in _nodes(reply, header, problems):
            identity = node.name or node.id or ""
            if identity in first_line:
                message = f"{identity} is listed twice, first at {first_line[identity]}"
                problems.add(message, "keep one row for each node", file=reply.name, line=line)
            first_line[identity] = f"{reply.name}:{line}"
            nodes.append(node)
    problems.check()
    return Discovery(nodes, findings=findings)


def _column(title: str) -> str:
    name = re.sub(r"[\s_]+", "-", title.strip().lower())
    tier = _TIER.fullmatch(name)
    return f"tier-{int(tier[1])}" if tier else {"subdomain": "sub-domain"}.get(name, name)


def _find_header(text: str) -> _Header | None:
    for number, line in enumerate(text[:50_000].split("\n")[:_HEADER_WITHIN], 1):
        for delimiter in ",;\t|":
            columns = [
                _column(title) for title in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            known = {column for column in columns if column in _FACTS or _TIER.fullmatch(column)}
            if known & {"name", "id"} and len(known) > 1:
                return _Header(number, delimiter, columns)
    return None


def _read_header(reply: Reply) -> _Header:
    header = _find_header(reply.text)
    if not header:
        raise bad_input("no header with a `name` and one more known column was found", _HINT, file=reply.name, line=1)
    problems = Problems()
    tiers = {column for column in header.columns if _TIER.fullmatch(column)}
    for column in sorted({column for column in header.columns if column and header.columns.count(column) > 1}):
        problems.add(f"the column {column} is given twice", "keep one of them", file=reply.name, line=header.line)
    for gap in sorted({f"tier-{number}" for number in range(len(tiers))} - tiers):
        hint = "number the tiers from tier-0, which is nearest the node"
        problems.add(f"the column {gap} is missing", hint, file=reply.name, line=header.line)
    problems.check()
    return header


def _ignored_columns(header: _Header) -> Iterator[Finding]:
    for column in header.columns:
        if column and column not in _FACTS and not _TIER.fullmatch(column):
            hint = suggest(column, (*_FACTS, "tier-0", "tier-1", "tier-2"))
            yield Finding(Code.IGNORED_COLUMN, f"the column {column!r} is not one of ours, and is ignored", hint=hint)


def _rows(reply: Reply, header: _Header) -> Iterator[tuple[int, list[str]]]:
    body = "".join(reply.text.split("\n", header.line)[header.line :])
    reader = csv.reader(io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("#"):
                yield header.line + reader.line_num, cells
    except csv.Error as error:
        line = header.line + reader.line_num
        raise bad_input(f"not valid CSV: {error}", "check the quotes", file=reply.name, line=line) from None


def _nodes(reply: Reply, header: _Header, problems: Problems) -> Iterator[tuple[int, Node]]:
    columns = header.columns
    width = max(index for index, column in enumerate(columns) if column) + 1
    tiers = [f"tier-{number}" for number in reversed(range(sum(map(bool, map(_TIER.fullmatch, columns)))))]
    for line, cells in _rows(reply, header):
        row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell and cell not in _NOTHING}
        if row.get("name", "").lower() == "name":  # a header again, where two tables were joined
            continue
        if len(cells) < width or any(cells[len(columns) :]):
            message = f"the row has {len(cells)} cells, and the header {width}"
            problems.add(message, "complete the row, or remove it", file=reply.name, line=line)
        elif fault := _fault(row):
            problems.add(*fault, file=reply.name, line=line)
        else:
            yield line, _node(row, tiers)


def _fault(row: dict[str, str]) -> tuple[str, str] | None:
    name = row.get("name") or row.get("id")
    if not name:
        return "the row has no name", "name the node, or remove the row"
    if name.lower() in _SUMS and row.keys() <= {"name", "gpus"}:
        return f"{name!r} looks like a sum, not a node", "remove the row"
    if not is_node_name(name) and "name" in row:
        return f"{name!r} cannot be the name of a node", "give one name a row, of letters, digits, dots and dashes"
    if not _GPUS.fullmatch(row.get("gpus", "0")):
        return f"gpus is {row['gpus']!r}, which is not a count", "write a whole number, or nothing"
    return None


def _node(row: dict[str, str], tiers: list[str]) -> Node:
    gpus = _GPUS.fullmatch(row.get("gpus", ""))
    path = tuple([row.get(tier, "") for tier in tiers])
    return Node(
        name=row.get("name", ""),
        id=row.get("id"),
        path=path if any(path) else (),
        domain=row.get("domain"),
        sub_domain=row.get("sub-domain"),
        gpus=int(gpus[1]) if gpus else None,
        address=row.get("address"),
    )


PROVIDER = Provider(
    Options, parse, fetch, detect, is_live=lambda options: bool(options.file), kept_file=lambda options: options.file
)

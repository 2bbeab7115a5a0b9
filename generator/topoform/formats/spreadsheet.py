"""CSV that a spreadsheet opens without turning text into a formula, a date or another number."""

import re
from collections.abc import Iterable, Sequence

_ALTERED = re.compile(
    r"[=+\-@'\t\r].*"  # a formula
    r"|[0-9]+(?:[/:.-][0-9]+)+|0[0-9]+|[0-9]+e[0-9]+|[0-9]{12,}"  # the port 1/2, the rack 007
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[ /-]?[0-9]{1,4}|true|false",
    re.IGNORECASE | re.DOTALL,
)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets split at a semicolon or a tab too


class Cells(dict[str, str]):
    """Each text as it is written. A long table has few distinct cells, so this is quicker than `csv.writer`."""

    def __missing__(self, text: str) -> str:
        cell = f"'{text}" if _ALTERED.fullmatch(text) else text
        if _NEEDS_QUOTES.search(cell):
            cell = '"' + cell.replace('"', '""') + '"'
        self[text] = cell
        return cell


def write_csv(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """A cell that would be altered gets an apostrophe in front."""
    written = Cells().__getitem__
    lines = [",".join(map(written, row)) for row in rows]
    return "\n".join([",".join(header), *lines, ""])

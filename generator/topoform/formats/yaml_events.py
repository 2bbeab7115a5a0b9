"""ruamel.yaml's parser, made to take a tab wherever YAML allows one."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scanner import Scanner, ScannerError

TAB_INDENTS = "a tab indents this line, where YAML allows only spaces"


class _TabScanner(Scanner):
    """The stock scanner skips only spaces between tokens."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            mark = self.reader.get_mark()
            while self.reader.peek() in " \t":
                self.reader.forward()
            if self.allow_simple_key and not self.flow_level and self.reader.peek() not in "#\n\0":
                raise ScannerError(None, None, TAB_INDENTS, mark)
            super().scan_to_next_token()


def parse_events(text: str, pure: bool = True) -> Iterator[Any]:
    """Unless `pure`, by the C parser."""
    parser = YAML(typ="safe", pure=pure)
    if pure:
        parser.Scanner = _TabScanner
    events: Iterator[Any] = parser.parse(text)
    return events

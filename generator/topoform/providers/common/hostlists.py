"""Hostlists in a file, with errors that give their place."""

from dataclasses import dataclass

from topoform.model.errors import bad_input
from topoform.model.hostlist import MAX_NAMES, HostlistError, expand


@dataclass(frozen=True)
class Place:
    file: str
    line: int | None = None


class Hostlists:
    """Expands the hostlists of one reading, with a limit on their total."""

    def __init__(self) -> None:
        self._total = 0

    def expand(self, text: str, at: Place) -> list[str]:
        try:
            names = expand(text)
        except HostlistError as error:
            raise bad_input(str(error), "write a hostlist such as gpu[001-512]", file=at.file, line=at.line) from None
        self._total += len(names)
        if self._total > 2 * MAX_NAMES:
            message = f"the hostlists hold more than {2 * MAX_NAMES:,} names in all"
            raise bad_input(message, "check that it is the right file", file=at.file, line=at.line)
        return names

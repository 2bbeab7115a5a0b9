"""Matches a name against thousands of patterns with * at about the cost of one.

A pattern is the pieces of text between its stars. The patterns form a tree of those pieces, in which each branch knows
the lengths of the pieces that may come next. So a name is cut at those few lengths and the cuts are looked up, however
many patterns there are. A piece in the middle is taken where it first occurs, which leaves the most for the rest.
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from msgspec import Struct


class _Branch(Struct):
    next: dict[int, dict[str, "_Branch"]] = {}
    """By the length of a piece that a star follows, and then by that piece."""
    endings: dict[int, dict[str, list[str]]] = {}
    """Whole patterns, by the length of their last piece, and then by that piece."""


class Wildcards:
    """Each pattern holds a *. Beside one, ? stands for one character."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._root = _Branch()
        self._irregular: list[str] = []
        for pattern in dict.fromkeys(patterns):
            if "?" in pattern:
                self._irregular.append(pattern)
                continue
            first, *middle, last = pattern.split("*")
            branch = self._root
            for piece in (first, *filter(None, middle)):
                branch = branch.next.setdefault(len(piece), {}).setdefault(piece, _Branch())
            branch.endings.setdefault(len(last), {}).setdefault(last, []).append(pattern)

    def matching(self, name: str) -> list[str]:
        """The patterns that match `name`."""
        found = [pattern for pattern in self._irregular if fnmatchcase(name, pattern)] if self._irregular else []
        for length, branches in self._root.next.items():
            if branch := branches.get(name[:length]):
                _collect(branch, name[length:], found)
        return found


def _collect(branch: _Branch, rest: str, found: list[str]) -> None:
    for length, patterns in branch.endings.items():
        if length <= len(rest):
            found += patterns.get(rest[len(rest) - length :], ())
    for length, branches in branch.next.items():
        cuts = {rest[start : start + length] for start in range(len(rest) - length + 1)}
        for piece in branches.keys() & cuts:
            _collect(branches[piece], rest.partition(piece)[2], found)

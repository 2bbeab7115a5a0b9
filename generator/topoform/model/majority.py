"""Choosing by majority, in a way that the order of the input does not affect."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

_Name = TypeVar("_Name", str, tuple[str, ...])


def commonest(names: Iterable[_Name]) -> _Name | None:
    """The most frequent name or path, and the lowest of those that tie. None if there is none."""
    counts = Counter(names)
    return min(counts, key=lambda name: (-counts[name], name), default=None)

"""Choosing things by name, with Slurm hostlists in which * is a wildcard."""

import re
from collections.abc import Iterable
from fnmatch import translate

from topoform.model.hostlist import HostlistError, expand
from topoform.model.names import host_key

_MAX_WILDCARDS = 10_000


class Patterns:
    """Matches without regard to case, and with or without a DNS suffix."""

    def __init__(self, patterns: Iterable[str]) -> None:
        names = expand(",".join(patterns))
        self.literals = {name.lower(): name for name in names if "*" not in name}
        self._short = {host_key(name) for name in self.literals if "." in name}
        wildcards = [name.lower() for name in names if "*" in name]
        if len(wildcards) > _MAX_WILDCARDS:
            raise HostlistError(f"the patterns hold more than {_MAX_WILDCARDS:,} wildcards")
        self._wildcards = re.compile("|".join(map(translate, wildcards))) if wildcards else None

    def matches(self, name: str) -> bool:
        full, short = name.lower(), host_key(name)
        if full in self.literals or short in self.literals or full in self._short:
            return True
        return self._wildcards is not None and bool(self._wildcards.match(full) or self._wildcards.match(short))


class Selection:
    """The `include` and `exclude` lists of cluster.yaml. An empty `include` takes everything."""

    def __init__(self, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> None:
        include, exclude = tuple(include), tuple(exclude)
        self.include = Patterns(include) if include else None
        self.exclude = Patterns(exclude) if exclude else None
        self.takes_all = not include and not exclude

    def takes(self, *names: str | None) -> bool:
        """Whether the node that goes by these names is selected."""
        known = [name for name in names if name]
        if self.exclude and any(map(self.exclude.matches, known)):
            return False
        return not self.include or any(map(self.include.matches, known))

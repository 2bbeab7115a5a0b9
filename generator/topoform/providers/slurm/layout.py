"""The switches or blocks of one topology, however they were written, and the nodes that they place."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding, about
from topoform.model.imported import DEFAULT_LEVELS, Imported, loaded_sizes
from topoform.model.topology import SwitchPath
from topoform.providers.common.hostlists import Hostlists, Place
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.slurm.tree import leaf_paths


class Layout:
    """`name` is empty for the topology of a topology.conf."""

    def __init__(self, hostlists: Hostlists, name: str = "", cluster_default: bool = False) -> None:
        self.name = name
        self.findings: list[Finding] = []
        self.domains: dict[str, str] = {}
        self.sizes: list[int] = []
        self.levels: Sequence[int] = DEFAULT_LEVELS
        self._cluster_default = cluster_default
        self._hostlists = hostlists
        self._leaves: dict[str, str] = {}
        self._switches = UniqueRecords[tuple[list[str], Place]]("switch")
        self._blocks = UniqueRecords[int]("block")
        self._repeated: dict[tuple[str, str, str], list[str]] = defaultdict(list)

    def switch(self, name: str, nodes: str, children: str, at: Place) -> None:
        if nodes and children:
            hint = "move its nodes to a leaf switch of their own; Slurm cannot load both"
            raise bad_input(f"the switch {name!r} has both nodes and switches", hint, file=at.file, line=at.line)
        self._switches.add(name, (self._hostlists.expand(children, at), at), at.file, at.line)
        self._assign(self._leaves, self._hostlists.expand(nodes, at), "leaves", name)

    def block(self, name: str, nodes: str, at: Place) -> None:
        members = self._hostlists.expand(nodes, at)
        self._blocks.add(name, len(set(members)), at.file, at.line)
        self._assign(self.domains, members, "blocks", name)

    def odd(self, message: str, hint: str) -> None:
        """Reports something that Slurm loads, but that its writer may not have meant."""
        self.findings.append(Finding(Code.ODD_ENTRY, message, hint=hint))

    @cached_property
    def paths(self) -> Mapping[str, SwitchPath]:
        """Each node's path, once all is read. Adds to `findings`."""
        defined = self._switches.records
        for name, (children, at) in defined.items():
            if unknown := [child for child in children if child not in defined]:
                message = f"the switch {name!r} lists {unknown[0]!r}, which is not defined"
                raise bad_input(message, "define it, or check that the file is whole", file=at.file, line=at.line)
        if not defined:
            return {}
        file = next(iter(defined.values()))[1].file
        tree = {name: children for name, (children, _) in defined.items()}
        paths, findings = leaf_paths(tree, set(self._leaves.values()), file)
        self.findings += findings
        return {node: paths[leaf] for node, leaf in self._leaves.items()}

    def imported(self) -> Iterator[Imported]:
        """What to keep besides the nodes' places. Adds to `findings`."""
        for (groups, kept, other), nodes in self._repeated.items():
            message = (
                f"the {groups} {kept} and {other} both list {{}}; only {kept} keeps them, so jobs may land elsewhere"
            )
            self.findings += about(Code.LISTED_TWICE, set(nodes), message, hint="keep each node in one of them")
        if self.paths:
            yield Imported("tree", self.name, self._cluster_default, order=tuple(self._switches.records))
        if self.domains:
            sizes = self._block_sizes()
            oversized = max(self._blocks.records.values()) > sizes[0]
            order = tuple(self._blocks.records)
            yield Imported("block", self.name, self._cluster_default, "", sizes, oversized, order)
        if self.name and not self.paths and not self.domains:
            yield Imported("flat", self.name, self._cluster_default)

    def _block_sizes(self) -> tuple[int, ...]:
        if sizes := loaded_sizes(self.sizes):
            return sizes
        if self.sizes:
            message = f"Slurm cannot load the block sizes {','.join(map(str, self.sizes))}, so its defaults stand in"
            self.findings.append(Finding(Code.BLOCK_SIZES, message, hint="list the base size, then its doublings"))
        base = next(filter(None, self._blocks.records.values()))
        return tuple(base << level for level in sorted({0, *self.levels}))

    def _assign(self, owners: dict[str, str], nodes: Sequence[str], groups: str, owner: str) -> None:
        for node in nodes:
            if (first := owners.setdefault(node, owner)) != owner:
                self._repeated[groups, first, owner].append(node)

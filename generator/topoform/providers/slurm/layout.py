"""Switches and blocks, however they were written, and the nodes that they place."""

from collections.abc import Mapping

from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.model.topology import SwitchPath
from topoform.providers.common.hostlists import Hostlists, Place
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.slurm.tree import leaf_paths


class Layout:
    def __init__(self, hostlists: Hostlists) -> None:
        self.findings: list[Finding] = []
        self.domains: dict[str, str] = {}
        self._hostlists = hostlists
        self._leaves: dict[str, str] = {}
        self._switches = UniqueRecords[tuple[list[str], Place]]("switch")
        self._blocks = UniqueRecords[None]("block")

    def switch(self, name: str, nodes: str, children: str, at: Place) -> None:
        if nodes and children:
            hint = "move its nodes to a leaf switch of their own; Slurm cannot load both"
            raise bad_input(f"the switch {name!r} has both nodes and switches", hint, file=at.file, line=at.line)
        self._switches.add(name, (self._hostlists.expand(children, at), at), at.file, at.line)
        self._assign(self._leaves, nodes, name, at)

    def block(self, name: str, nodes: str, at: Place) -> None:
        self._blocks.add(name, None, at.file, at.line)
        self._assign(self.domains, nodes, name, at)

    def block_sizes(self, sizes: str) -> None:
        message = f"the file sets the block sizes {sizes}; a snapshot keeps neither these nor the order of blocks"
        hint = "to keep the sizes, set slurm.blockSizes"
        self.findings.append(Finding(Code.BLOCK_SIZES, message, severity="note", hint=hint))

    def paths(self) -> Mapping[str, SwitchPath]:
        """Each node's path. Adds to `findings`."""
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

    def _assign(self, owners: dict[str, str], nodes: str, owner: str, at: Place) -> None:
        for node in self._hostlists.expand(nodes, at):
            if node in owners:
                message = f"the node {node!r} is listed twice, in {owners[node]!r} and in {owner!r}"
                raise bad_input(message, "keep it in one of them", file=at.file, line=at.line)
            owners[node] = owner

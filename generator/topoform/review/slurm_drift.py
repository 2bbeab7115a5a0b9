"""An installed Slurm topology file, or what `scontrol show topology` prints, against ours."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from topoform.formats.text import read_text
from topoform.formats.topology_conf import read_topology
from topoform.formats.yaml_reader import read_yaml
from topoform.model.errors import bad_input
from topoform.model.hostlist import brief, expand
from topoform.model.imported import DEFAULT_LEVELS, loaded_sizes
from topoform.providers.slurm.topology_conf import SIGN
from topoform.workspace.output import read_manifest

_Entry = dict[str, Any]


@dataclass
class _Meaning:
    """One topology, whatever its comments and however its hostlists are folded."""

    entries: dict[str, list[_Entry]] = field(default_factory=lambda: defaultdict(list))
    """By names such as `switch:leaf1`, in the file's order. One that is repeated differs from ours."""
    sizes: list[int] = field(default_factory=list)
    levels: list[int] = field(default_factory=lambda: list(DEFAULT_LEVELS))
    is_default: bool = True

    def add(self, name: str, values: _Entry) -> None:
        entry = {}
        for key, value in values.items():
            if key in ("nodes", "children", "switches"):
                if names := frozenset(expand("" if value is None else str(value))):
                    entry["children" if key == "switches" else key] = names
            elif key != "linkspeed":  # Slurm does not use it
                entry[key] = value
        self.entries[name].append(entry)

    def blocks(self) -> list[str]:
        return [name for name in self.entries if name.startswith("block:")]

    def block_sizes(self) -> list[int]:
        """Those that count: Slurm stops at the first that holds every block."""
        blocks = self.blocks()
        base = next(filter(None, (len(self.entries[name][0].get("nodes", ())) for name in blocks)), 0)
        sizes = loaded_sizes(self.sizes or [base << level for level in (0, *self.levels)])
        counting = [size for index, size in enumerate(sizes) if not index or sizes[index - 1] < len(blocks) * sizes[0]]
        return counting if blocks else []

    def switch_order(self) -> tuple[list[str], list[str]]:
        """Of equal leaves, and of equal roots, Slurm takes one by its position. It never chooses among the rest."""
        switches = {name: entries[0] for name, entries in self.entries.items() if name.startswith("switch:")}
        below = {f"switch:{child}" for entry in switches.values() for child in entry.get("children", ())}
        leaves = [name for name, entry in switches.items() if "children" not in entry]
        return leaves, [name for name, entry in switches.items() if "children" in entry and name not in below]


def slurm_drift(output: Path, installed: str) -> Iterator[str]:
    ours = [output / path for path in sorted(read_manifest(output)) if path.startswith("slurm/topology.")]
    if not ours:
        raise bad_input(
            "there is no Slurm file to compare with",
            "add a `slurm` section, and run `topoform generate`",
            file=str(output),
        )
    as_yaml = ours[0].suffix == ".yaml"
    wanted = _read(read_text(ours[0]), str(ours[0]), as_yaml)
    text = read_text(installed)
    if as_yaml and SIGN.search(text) and ("Level=" in text or "BlockIndex=" in text):  # scontrol shows the default
        as_yaml, wanted = False, {"": next(meaning for meaning in wanted.values() if meaning.is_default)}
    found = _read(text, installed, as_yaml)
    label = "standard input" if installed == "-" else installed
    for verb, names in (("lacks", wanted.keys() - found.keys()), ("also has", found.keys() - wanted.keys())):
        if names:
            yield f"{label} {verb} {brief(f'topology:{name}' for name in names)}"
    for name in wanted:
        for difference in _differences(wanted[name], found[name]) if name in found else ():
            yield f"{label} differs in topology:{name}, which {difference}" if name else f"{label} {difference}"


def _differences(wanted: _Meaning, found: _Meaning) -> Iterator[str]:
    ours, theirs = wanted.entries, found.entries
    for verb, names in (
        ("lacks", ours.keys() - theirs.keys()),
        ("also has", theirs.keys() - ours.keys()),
        ("differs in", {name for name in ours.keys() & theirs.keys() if ours[name] != theirs[name]}),
    ):
        if names:
            yield f"{verb} {brief(names, 300)}"
    if wanted.block_sizes() != found.block_sizes():
        sizes = (",".join(map(str, side.block_sizes())) or "none" for side in (found, wanted))
        yield f"differs in blocksizes: {', and not '.join(sizes)}"
    if wanted.is_default != found.is_default:
        yield "is the cluster's default" if found.is_default else "is not the cluster's default"
    if ours == theirs and wanted.blocks() != found.blocks():
        yield "has the blocks in another order, which groups them differently"
    if ours == theirs and wanted.switch_order() != found.switch_order():
        yield "has the leaves or roots in another order, so jobs land on other nodes"


def _read(text: str, file: str, as_yaml: bool) -> dict[str, _Meaning]:
    try:
        return _read_yaml(text, file) if as_yaml else {"": _read_conf(text)}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise bad_input(
            "this is not a Slurm topology file of the same format as ours", "check the path", file=file
        ) from None


def _read_conf(text: str) -> _Meaning:
    meaning = _Meaning()
    for line in read_topology(text):
        values = {key.lower(): value for key, value in line.pairs}
        kind = next(iter(values), "")
        if kind == "blocksizes":
            meaning.sizes = [int(size) for size in values[kind].split(",") if size]
        elif kind == "blocklevels":
            meaning.levels = [min(int(level), 64) for level in values[kind].split(",") if level]
        elif kind:
            meaning.add(f"{kind.removesuffix('name')}:{values.pop(kind)}", values)
    return meaning


def _read_yaml(text: str, file: str) -> dict[str, _Meaning]:
    topologies = [topology for document in read_yaml(text, file) for topology in document.value]
    default = next((topology for topology in topologies if topology.get("cluster_default")), None)
    found: dict[str, _Meaning] = {}
    for topology in topologies:
        is_default = topology is (default or topologies[0])
        meaning = found.setdefault(str(topology["topology"]), _Meaning(is_default=is_default))
        for kind in sorted(topology.keys() - {"topology", "cluster_default", "tree", "block"}):
            meaning.add(kind, {kind: topology[kind]})
        for switch in topology.get("tree", {}).get("switches", ()):
            meaning.add(f"switch:{switch.pop('switch')}", switch)
        for block in topology.get("block", {}).get("blocks", ()):
            meaning.add(f"block:{block.pop('block')}", block)
        meaning.sizes = [int(size) for size in topology.get("block", {}).get("block_sizes", ())]
    return found

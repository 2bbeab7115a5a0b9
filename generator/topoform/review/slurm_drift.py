"""An installed Slurm topology file against ours."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from topoform.formats.text import read_text
from topoform.formats.topology_conf import read_lines
from topoform.formats.yaml_reader import read_yaml
from topoform.model.errors import bad_input
from topoform.model.hostlist import HostlistError, brief, expand
from topoform.workspace.output import read_manifest

_HOSTLIST_KEYS = ("nodes", "children", "switches")


def slurm_drift(output: Path, installed: str) -> Iterator[str]:
    ours = [output / path for path in sorted(read_manifest(output)) if path.startswith("slurm/topology.")]
    if not ours:
        raise bad_input(
            "there is no Slurm file to compare with",
            "add a `slurm` section, and run `topoform generate`",
            file=str(output),
        )
    as_yaml = ours[0].suffix == ".yaml"
    wanted = _meaning(read_text(ours[0]), str(ours[0]), as_yaml)
    found = _meaning(read_text(installed), installed, as_yaml)
    for verb, names in (
        ("lacks", wanted.keys() - found.keys()),
        ("also has", found.keys() - wanted.keys()),
        ("differs in", {name for name in wanted.keys() & found.keys() if wanted[name] != found[name]}),
    ):
        if names:
            yield f"{installed} {verb} {brief(names, 300)}"
    if wanted == found and _block_order(wanted) != _block_order(found):
        yield f"{installed} has the blocks in another order, which groups them differently"


def _meaning(text: str, file: str, as_yaml: bool) -> dict[str, list[Any]]:
    """A file's entries by name, whatever its comments and however its hostlists are folded."""
    found: dict[str, list[Any]] = defaultdict(list)  # an entry that is repeated differs from ours
    try:
        for name, entry in _yaml_entries(text, file) if as_yaml else _conf_entries(text):
            found[name].append(_comparable(entry))
    except (KeyError, TypeError, HostlistError):
        raise bad_input(
            "this is not a Slurm topology file of the same format as ours", "check the path", file=file
        ) from None
    return found


def _block_order(entries: dict[str, list[Any]]) -> list[str]:
    return [name for name in entries if name.startswith("block:")]


def _yaml_entries(text: str, file: str) -> Iterator[tuple[str, Any]]:
    for document in read_yaml(text, file):
        for topology in document.value:
            yield f"topology:{topology['topology']}", topology


def _conf_entries(text: str) -> Iterator[tuple[str, Any]]:
    for line in read_lines(text):
        if line.pairs:
            yield _entry_name(*line.pairs[0]), {key.lower(): value for key, value in line.pairs}


def _entry_name(key: str, value: str) -> str:
    """`switch:leaf1` for SwitchName=leaf1, and `blocksizes` for BlockSizes=18."""
    key = key.lower()
    return f"{key.removesuffix('name')}:{value}" if key.endswith("name") else key


def _comparable(value: Any) -> Any:
    """With each hostlist as a set of names, and without LinkSpeed, which Slurm does not use."""
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    entry = {}
    for key, item in value.items():
        if key in _HOSTLIST_KEYS and isinstance(item, str):
            entry[key] = frozenset(expand(item))
        elif key != "linkspeed":
            entry[key] = _comparable(item)
    return entry

"""An installed Slurm topology file against ours."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from topoform.formats.text import read_text
from topoform.formats.yaml_reader import read_yaml
from topoform.model.errors import bad_input
from topoform.model.hostlist import HostlistError, brief, expand
from topoform.workspace.output import read_manifest


def slurm_drift(output: Path, installed: str) -> Iterator[str]:
    ours = [output / path for path in sorted(read_manifest(output)) if path.startswith("slurm/topology.")]
    if not ours:
        raise bad_input(
            "there is no Slurm file to compare with",
            "add a `slurm` section, and run `topoform generate`",
            file=str(output),
        )
    wanted, found = (_meaning(read_text(path), str(path), ours[0].suffix == ".yaml") for path in (ours[0], installed))
    for verb, names in (
        ("lacks", wanted.keys() - found.keys()),
        ("also has", found.keys() - wanted.keys()),
        ("differs in", {name for name in wanted.keys() & found.keys() if wanted[name] != found[name]}),
    ):
        if names:
            yield f"{installed} {verb} {brief(names, 300)}"
    if wanted == found and [name for name in wanted if name.startswith("block:")] != [
        name for name in found if name.startswith("block:")
    ]:
        yield f"{installed} has the blocks in another order, which groups them differently"


def _meaning(text: str, file: str, as_yaml: bool) -> dict[str, Any]:
    """A file's entries, whatever its comments and however its hostlists are folded."""
    try:
        if as_yaml:
            entries = [(f"topology:{one['topology']}", one) for each in read_yaml(text, file) for one in each.value]
        else:
            entries = list(_conf_entries(text))
        found: dict[str, list[Any]] = defaultdict(list)  # an entry that is repeated differs from ours
        for name, entry in entries:
            found[name].append(_expanded(entry))
    except (KeyError, TypeError, HostlistError):
        raise bad_input(
            "this is not a Slurm topology file of the same format as ours", "check the path", file=file
        ) from None
    return found


def _conf_entries(text: str) -> Iterator[tuple[str, Any]]:
    for line in text.replace("\\\n", " ").split("\n"):
        if pairs := re.findall(r"(\w+)\s*=\s*(\S+)", line.partition("#")[0]):
            yield _entry_name(*pairs[0]), {key.lower(): value for key, value in pairs}


def _entry_name(key: str, value: str) -> str:
    return f"{key.lower().removesuffix('name')}:{value}" if key.lower().endswith("name") else key.lower()


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        lists = {
            key for key, item in value.items() if key in ("nodes", "children", "switches") and isinstance(item, str)
        }
        return {
            key: frozenset(expand(item)) if key in lists else _expanded(item)
            for key, item in value.items()
            if key != "linkspeed"
        }
    return list(map(_expanded, value)) if isinstance(value, list) else value

"""One name for a device that a source spells in several ways."""

from collections import defaultdict
from collections.abc import Collection

from topoform.model.names import all_plain, host_key


def respellings(names: Collection[str]) -> dict[str, str]:
    """The names to replace. They may differ in case and DNS suffix; a suffix stays only where it tells two apart."""
    if all_plain(list(names)):
        return {}
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in names:
        spellings[host_key(name)].append(name)
    renamed: dict[str, str] = {}
    for key, alike in spellings.items():
        if key and len({name.lower() for name in alike} - {key}) <= 1:
            short = max(name[: len(key)] for name in alike)
            renamed |= {name: short for name in alike if name != short}
    return renamed

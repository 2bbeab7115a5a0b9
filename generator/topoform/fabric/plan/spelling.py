"""Spells a plan's devices and ports as the fabric does.

A plan has the names on the faceplates, and a fabric those of its software: `LEAF1.example.com`, `Port 1/3/1` may be
`leaf1`, `5`. So each port is reduced to a key, and takes the spelling of the real port that has the same key. A device
that the fabric lacks may be there under another name, which we know by its having most of the planned cables.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from topoform.model.cabling import UNNAMED_ADAPTER, End, Link
from topoform.model.names import host_key

_CAGE_AND_PORT = re.compile(r"(?:1/)?([0-9]{1,3})/([12])|sw([0-9]{1,3})p([12])")
_SPLIT = re.compile(r"(?:1/)?[0-9]{1,3}/[12]/[12]")
_BREAKOUT = re.compile(r"([0-9]{1,3})(?:/([1-8]))?")
_ETHERNET = re.compile(r"^et(?:h(?:ernet)?)? ?(?=[0-9])")


def device_spellings(planned: set[str], real: set[str]) -> dict[str, str]:
    """For each planned device that the fabric has in another case, or with or without a DNS suffix."""
    alike: dict[str, list[str]] = defaultdict(list)
    for name in real - planned:
        alike[host_key(name)].append(name)
    spellings = {}
    for name in planned - real:
        matches = [other for other in alike[host_key(name)] if _is_same_name(name.lower(), other.lower())]
        if len(matches) == 1:
            spellings[name] = matches[0]
    return spellings


def _is_same_name(first: str, second: str) -> bool:
    return first == second or "." not in first or "." not in second


def split_switches(planned: Iterable[Link], real: Iterable[Link], names: Mapping[str, str]) -> set[str]:
    """The switches that have split ports such as `1/3/1/2` in the plan, and bare numbers in the fabric.

    Splitting renumbers all of a switch's ports, and neither file has the map.
    """
    split = set()
    for link in planned:
        for device, port in link.ends():
            if _SPLIT.fullmatch(port) and not _CAGE_AND_PORT.fullmatch(port):
                split.add(names.get(device, device))
    if not split:
        return split
    return split & {device for link in real for device, port in link.ends() if port.isdigit()}


def respell(
    planned: Sequence[Link],
    real: Iterable[Link],
    names: Mapping[str, str],
    hosts: Container[str],
    split: Container[str],
) -> list[Link]:
    """`names` gives the real name of planned devices. The ports of `split` switches stay as they are written."""
    real_ports: dict[str, dict[str, str]] = defaultdict(dict)
    for link in real:
        for device, port in link.ends():
            real_ports[device][_key(port)] = port

    def spelled(device: str, port: str) -> End:
        device = names.get(device, device)
        if device in split:
            return device, port
        ports = real_ports.get(device, {})
        key = _key(port)
        if key not in ports and (guess := _in_the_style_of(next(iter(ports), ""), port, device in hosts)):
            return device, ports.get(guess, guess)
        return device, ports.get(key, port)

    return [Link(*spelled(link.device, link.port), *spelled(link.peer, link.peer_port), link.speed) for link in planned]


def _key(port: str) -> str:
    """Two ports share a cage of an InfiniBand switch, and are numbered through."""
    if port.isdigit():
        return port
    port = port.lower()
    if match := _CAGE_AND_PORT.fullmatch(port):
        cage, half = filter(None, match.groups())
        return str(2 * (int(cage) - 1) + int(half))
    return _ETHERNET.sub("eth", port)


def _in_the_style_of(real_port: str, port: str, is_host: bool) -> str | None:
    """A sheet has bare numbers: a host's port 1 is mlx5_0, and 41/1 of a Cumulus switch is swp41s0."""
    if not (bare := _BREAKOUT.fullmatch(port)):
        return None
    number, lane = int(bare[1]), bare[2]
    if is_host and real_port.startswith("mlx5_") and number and not lane:
        return f"mlx5_{number - 1}"
    if real_port.startswith("swp"):
        return f"swp{number}s{int(lane) - 1}" if lane else f"swp{number}"
    return None


def stand_ins(planned: Sequence[Link], real: Sequence[Link], lacking: set[str], foreign: set[str]) -> dict[str, str]:
    """For the planned devices that are `lacking`, the `foreign` one that has over half of the cables we can follow."""
    found_at: dict[End, str] = {}
    for link in real:
        near, far = link.ends()
        found_at[near], found_at[far] = far[0], near[0]
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for link in planned:
        near, far = link.ends()
        for (device, _), other_end in ((near, far), (far, near)):
            if device in lacking and other_end[0] not in lacking:
                seen[device][found_at.get(other_end, "")] += 1
    chosen: dict[str, str] = {}
    for device in sorted(seen):
        ((other, cables),) = seen[device].most_common(1)
        if cables * 2 > seen[device].total() and other in foreign and not UNNAMED_ADAPTER.fullmatch(other):
            chosen.setdefault(other, device)
    return {device: other for other, device in chosen.items()}

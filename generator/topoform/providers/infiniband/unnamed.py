"""The finding about adapters that have no host name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from topoform.model.cabling import Cable
from topoform.model.codes import Code
from topoform.model.finding import Finding, PortFault, count
from topoform.model.names import natural_key

NAME_THEM = "run rdma-ndd on the hosts, or name them in a map of `H-<guid> host` lines, given with --from or guidMap"
_MAX_LISTED = 24


def unnamed_adapters(cables: Sequence[Cable], switch_names: Mapping[str, str]) -> list[Finding]:
    """One for all, since they have one cause. `topoform findings` prints its ports as a map to fill in."""
    if not cables:
        return []
    ports = [PortFault(switch_names[cable.switch], cable.port, found=cable.host) for cable in cables]
    ports.sort(key=lambda fault: (fault.device, natural_key(fault.port)))
    listed: dict[str, list[str]] = defaultdict(list)
    for fault in ports[:_MAX_LISTED]:
        listed[fault.device].append(f"{fault.port} (0x{fault.found.removeprefix('H-')})")
    places = [f"on {switch}: port {', '.join(numbers)}" for switch, numbers in listed.items()]
    if len(ports) > _MAX_LISTED:
        places = [f"on {count(len({fault.device for fault in ports}), 'switch', 'switches')}"]
    message = f"left out {count(len(ports), 'adapter')} with no host name {'; '.join(places)}"
    hint = f"{NAME_THEM}; `topoform findings` prints one to fill in"
    switches = tuple(sorted({fault.device for fault in ports}))
    return [Finding(Code.UNNAMED_ADAPTER, message, severity="note", hint=hint, switches=switches, ports=tuple(ports))]

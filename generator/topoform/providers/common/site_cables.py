"""For the sources that know all of a site's cables: those of the fabric, apart from those that manage it.

A management switch is cabled to every leaf and spine, and so would pass for the top of the tree.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from pydantic import Field

from topoform.formats.settings import Hostlists
from topoform.model.cabling import CableList, Link
from topoform.model.finding import Finding
from topoform.model.selection import Patterns
from topoform.providers.base import Context, Discovery
from topoform.providers.common.cable_list import CableOptions, discover_cables
from topoform.providers.common.cable_list.tidy import devices_of

_MANAGEMENT_PORT = re.compile(r"(?:management|mgmt|ma|fxp|me|vme|bmc|ipmi|idrac|ilo)[ -]?[0-9/]*", re.IGNORECASE)
_FRONT_PANEL_PORT = re.compile(r"swp[0-9]|Ethernet[0-9]")


class SiteOptions(CableOptions):
    ignore: Hostlists = Field((), description="Devices to leave out, such as management switches and firewalls.")


def discover_site(
    listed: CableList, options: SiteOptions, context: Context, file: str | None, findings: Sequence[Finding]
) -> Discovery:
    """`listed.hosts` need not be all the hosts: those of `nodes.include` are added."""
    links = _without_management(listed.links)
    ignored = set(filter(Patterns(options.ignore).matches, devices_of(links)))
    links = [link for link in links if link.device not in ignored and link.peer not in ignored]
    hosts = listed.hosts | named_hosts(devices_of(links) - listed.switches, options, context)
    return discover_cables(CableList(links, hosts, listed.switches), options, context, file, findings)


def named_hosts(devices: Collection[str], options: CableOptions, context: Context) -> set[str]:
    """Those that the inventory calls hosts."""
    hosts, switches = Patterns(options.hosts or context.include), Patterns(options.switches)
    return {device for device in devices if hosts.matches(device) and not switches.matches(device)}


def _without_management(links: Sequence[Link]) -> list[Link]:
    ports_of: dict[str, set[str]] = defaultdict(set)
    for link in links:
        for device, port in link.ends():
            ports_of[device].add(port)
    managing = set()
    for device, ports in ports_of.items():
        managing |= {(device, port) for port in ports if _MANAGEMENT_PORT.fullmatch(port)}
        if any(map(_FRONT_PANEL_PORT.match, ports)):  # Cumulus Linux and SONiC are managed through eth0
            managing.add((device, "eth0"))
    return [link for link in links if managing.isdisjoint(link.ends())]

"""From what NetBox or Nautobot says of a site to the cables of its fabric."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from topoform.formats.documents import is_json
from topoform.model.cabling import CableList, Link
from topoform.model.codes import Code
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.model.hostlist import brief
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.cable_list.hosts import SWITCH_WORDS
from topoform.providers.common.cable_list.tidy import devices_of
from topoform.providers.common.options import Words
from topoform.providers.common.site_cables import SiteOptions, discover_site, named_hosts
from topoform.providers.dcim.listings import read_listings
from topoform.providers.dcim.panels import trace
from topoform.providers.dcim.paths import TRACE_HINT, Paths
from topoform.providers.dcim.sheets import read_sheet
from topoform.providers.dcim.site import Site

_HOST_WORDS = frozenset(("server", "servers", "host", "compute", "gpu", "dgx", "storage"))


class ReadOptions(SiteOptions):
    sites: Words = Field((), description="NetBox's sites by slug, or Nautobot's locations by name. Default: all.")
    host_roles: Words = Field((), description="The roles of hosts. Default: those with a word such as server or GPU.")
    switch_roles: Words = Field((), description="The roles of the fabric's switches. Other devices are then left out.")
    planned: bool = Field(False, description="Count the cables whose status is not Connected too.")


def parse(replies: Sequence[Reply], options: ReadOptions, context: Context) -> Discovery:
    site = Site()
    listings = []
    for reply in replies:
        if is_json(reply.text):
            listings.append(reply)
        else:
            read_sheet(reply, site)
    incomplete = read_listings(listings, site)
    file = replies[0].name if replies else None
    traced = trace(site)
    paths = Paths(site, is_part=bool(options.sites), counts_planned=options.planned)
    links = paths.links([*site.paths, *traced.paths], file)
    if paths.planned and not links:
        raise bad_input("no cable has the status Connected", "set the source's option `planned: true`", file=file)
    findings = list(paths.findings(site.dead_ends | traced.dead_ends))
    if traced.panels:
        message = f"took each front port of {brief(traced.panels)} to lead to the rear port of the same name"
        findings.append(Finding(Code.PANEL_ASSUMED, message, severity="note", hint=TRACE_HINT))
    hosts, switches = _by_role(site, options, file)
    if options.switch_roles:
        links = _of_the_fabric(links, hosts | switches, options, context)
    found = discover_site(CableList(links, hosts, switches), options, context, file, findings)
    return replace(found, incomplete=incomplete)


def _by_role(site: Site, options: ReadOptions, file: str | None) -> tuple[set[str], set[str]]:
    """The hosts and the switches. Sites name their roles freely, so some devices may be neither."""
    present = set().union(*site.roles.values())
    for option, wanted in (("hostRoles", options.host_roles), ("switchRoles", options.switch_roles)):
        if wanted and present.isdisjoint(map(str.lower, wanted)):
            hint = f"the roles are {', '.join(sorted(present))[:300]}" if present else "give the list of devices too"
            raise bad_input(f"no device has a role of {option}", hint, file=file)

    def having(wanted: Sequence[str], usual: frozenset[str]) -> set[str]:
        roles = set(map(str.lower, wanted)) or {role for role in present if usual & set(re.split(r"[\W_]", role))}
        return {name for name, own in site.roles.items() if own & roles}

    hosts, switches = having(options.host_roles, _HOST_WORDS), having(options.switch_roles, SWITCH_WORDS)
    if options.host_roles:
        return hosts, switches - hosts
    return hosts - switches - having((), SWITCH_WORDS), switches  # a `GPU leaf` is a switch


def _of_the_fabric(links: list[Link], by_role: set[str], options: ReadOptions, context: Context) -> list[Link]:
    kept = by_role | named_hosts(devices_of(links), options, context)
    return [link for link in links if link.device in kept and link.peer in kept]

"""The servers that list cables: NetBox, Nautobot and UFM."""

import base64
import math
import re
from dataclasses import dataclass

from tests.support.fabric import Fabric
from tests.support.fakes.server import SECRET, Fake, require

CABLES = [
    *((f"gpu{n}", "eth1", f"leaf{n // 3}", f"swp{n % 3}") for n in range(6)),
    *((f"leaf{n}", "swp9", "spine1", f"swp{n}") for n in range(2)),
]
ROLES = {"gpu": "GPU Server", "leaf": "GPU Leaf", "spine": "Spine", "pp": "Patch Panel"}


def devices(cables=CABLES, nautobot=False):
    return [
        {"id": f"id-{name}", "url": "/api/dcim/devices/", "name": name, "device_type": {}}
        | {"role": {"name": ROLES.get(name.rstrip("0123456789"), "Other")}}
        | ({"natural_slug": name} if nautobot else {})
        for name in sorted({name for cable in cables for name in cable[::2]})
    ]


def port(device, name, nautobot=False):
    """Nautobot's depth=1 gives a far device only its id."""
    return {
        "id": f"{device}:{name}",
        "name": name,
        "device": {"id": f"id-{device}"} | ({} if nautobot else {"name": device}),
    }


def interface(near, *far, nautobot=False, reachable=True, **fields):
    key = "connected_endpoint" if nautobot else "connected_endpoints"
    ends = [port(*end, nautobot) for end in far]
    traced = {key: (ends[0] if nautobot else ends) if ends else None, f"{key}_reachable": reachable}
    own = {"natural_slug": "x"} if nautobot else {}
    return port(*near) | traced | {f"{key}_type": "dcim.interface" if ends else None, "cable": {"id": 1}} | own | fields


def interfaces(cables=CABLES, **fields):
    ends = [(cable[:2], cable[2:]) for cable in cables]
    return [interface(near, far, **fields) for pair in ends for near, far in (pair, pair[::-1])]


@dataclass
class Netbox(Fake):
    """It gives at most 5 records a page. With a site, it lists no spine, as if that stood elsewhere."""

    authorization: str = f"Token {SECRET}"
    provider = "netbox"

    def options(self):
        return {"url": self.url}

    def credentials(self):
        return {"token": SECRET}

    def answer(self, request):
        require(request.headers["Authorization"] == self.authorization, "invalid token", 403)
        nautobot, query = self.provider == "nautobot", request.query
        require(not nautobot or query["depth"] == "1", "too shallow")
        if request.path == "/api/dcim/devices/":
            site = query.get("location" if nautobot else "site")
            records = [device for device in devices(nautobot=nautobot) if not (site and "spine" in device["name"])]
        else:
            require(request.path == "/api/dcim/interfaces/", "not found", 404)
            require(query["has_cable" if nautobot else "cabled"] == "true", "too many")
            records = interfaces(nautobot=nautobot)
        start = 0 if self.stuck else int(query["offset"])
        end = start + min(5, int(query["limit"]))
        links = {"next": "/not-to-be-followed" if end < len(records) else None, "previous": "/" if start else None}
        return {"count": len(records), "results": records[start:end]} | links, {}


class Nautobot(Netbox):
    provider = "nautobot"


def ufm_listings(fabric):
    """The links and the ports. A host's adapters share its system GUID, and a link's name is in either order."""

    def end(side, guid, number):
        device = fabric.devices[guid]
        system, description = fabric.adapters(device.description.partition(" ")[0])[0], device.description
        if managed := re.match(r"MF0;(.*):\w+/(?:([LS])0?(\d+/U\d))?", description):
            description = f"{managed[1]}:{f'{managed[2]}{managed[3]}/' if managed[2] else '1/'}{number}"
        return {f"{side}_guid": system, f"{side}_port": str(number), f"{side}_port_node_description": description}

    links, ports = [], []
    for guid, device in fabric.devices.items():
        for number, far in device.ports.items():
            width, _, speed = fabric.speeds.get((guid, number), "4xNDR").partition("x")
            system = re.sub(r"MF0;|[: ].*", "", device.description)
            ports.append({"name": f"{guid}_{number}", "active_speed": speed, "active_width": f"{width}x"})
            ports[-1]["system_name"] = system
            if (guid, number) < far:
                names = [f"{guid}_{number}", f"{far[0]}_{far[1]}"][:: 1 if len(links) % 2 else -1]
                links.append(end("source", guid, number) | end("destination", *far) | {"name": ":".join(names)})
    return links, ports


@dataclass
class Ufm(Fake):
    pages: bool = True
    provider = "ufm"
    fabric = Fabric.fat_tree(pods=1, units=2, hosts=3, rails=2, spines=2)

    def options(self):
        return {"url": self.url, "pageSize": 7}

    def credentials(self):
        return {"username": "admin", "password": SECRET}

    def answer(self, request):
        root, _, route = request.path.partition("/resources/")
        key = {"/ufmRest": base64.b64encode(f"admin:{SECRET}".encode()).decode(), "/ufmRestV3": SECRET}[root]
        require(request.headers["Authorization"] == f"Basic {key}", "refused", 401)
        records = ufm_listings(self.fabric)[("links", "ports").index(route)]
        if not self.pages:
            return records, {}
        size = int(request.query["rpp"])
        start = 0 if self.stuck else (int(request.query["page_number"]) - 1) * size
        totals = {"total_resources": len(records), "num_of_pages": math.ceil(len(records) / size)}
        return totals | {"data": records[start : start + size]}, {}

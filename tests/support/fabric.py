"""InfiniBand fabrics that can be built, damaged, and printed as ibnetdiscover would."""

import hashlib
import re
from dataclasses import dataclass, field


@dataclass
class Device:
    kind: str  # S or H
    description: str
    ports: dict = field(default_factory=dict)  # port -> (far GUID, far port)


def guid_of(name):
    return hashlib.sha256(name.encode()).hexdigest()[:16]


class Fabric:
    def __init__(self):
        self.devices = {}
        self.speeds = {}  # (GUID, port) -> speed, where it is not 4xNDR

    @classmethod
    def of(cls, hosts, uplinks=None):
        """`hosts` gives each host's leaves, for mlx5_0, mlx5_1 and so on; None is an adapter that is down."""
        fabric = cls()
        for host, leaves in hosts.items():
            for rail, leaf in enumerate(leaves):
                if leaf:
                    fabric.connect(fabric.switch(leaf), fabric.adapter(f"{host} mlx5_{rail}"))
        for lower, uppers in (uplinks or {}).items():
            for upper in uppers:
                fabric.connect(fabric.switch(lower), fabric.switch(upper))
        return fabric

    @classmethod
    def fat_tree(cls, pods=2, units=3, hosts=6, rails=4, spines=4, cores=2, prefix=""):
        """Rail-optimised. Spine N of every pod is cabled to the `cores` switches of plane N."""
        cabled, uplinks = {}, {}
        for unit in range(pods * units):
            leaves = [f"{prefix}leaf-{unit:03d}-{rail}" for rail in range(rails)]
            cabled |= {f"{prefix}gpu{unit * hosts + slot:05d}": leaves for slot in range(hosts)}
            uplinks |= {leaf: [f"{prefix}spine-{unit // units:03d}-{n:02d}" for n in range(spines)] for leaf in leaves}
        for pod in range(pods if pods > 1 else 0):
            for n in range(spines):
                uplinks[f"{prefix}spine-{pod:03d}-{n:02d}"] = [f"{prefix}core-{n:02d}-{c:02d}" for c in range(cores)]
        return cls.of(cabled, uplinks)

    @classmethod
    def read(cls, text):
        """A real dump, by a reader that shares nothing with the product's."""
        fabric = cls()
        for line in text.splitlines():
            quoted = line.split('"')
            if line.startswith(("Switch", "Ca")):
                device = fabric.devices[quoted[1][2:]] = Device(quoted[1][0], quoted[3])
            elif line.startswith("["):
                near, far = (int(re.match(r"\[(\d+)", part)[1]) for part in (quoted[0], quoted[2]))
                device.ports[near] = (quoted[1][2:], far)
        return fabric

    def copy(self):
        other = Fabric()
        other.devices = {guid: Device(d.kind, d.description, dict(d.ports)) for guid, d in self.devices.items()}
        other.speeds = dict(self.speeds)
        return other

    def switch(self, name):
        guid = guid_of(name)
        self.devices.setdefault(guid, Device("S", f"MF0;{name}:MQM9700/U1"))
        return guid

    def adapter(self, description, identity=""):
        guid = guid_of(description + identity)
        self.devices.setdefault(guid, Device("H", description))
        return guid

    def connect(self, first, second):
        near, far = (max(self.devices[guid].ports, default=0) + 1 for guid in (first, second))
        self.devices[first].ports[near] = (second, far)
        self.devices[second].ports[far] = (first, near)

    def unplug(self, guid, port):
        far, far_port = self.devices[guid].ports.pop(port)
        self.devices[far].ports.pop(far_port, None)

    def plug(self, first, second):
        """Each is a GUID and a port."""
        self.devices[first[0]].ports[first[1]] = second
        self.devices[second[0]].ports[second[1]] = first

    def swap(self, first, second):
        """Each of the two ports gets the other's far end."""
        far_ends = [self.devices[guid].ports[port] for guid, port in (first, second)]
        self.plug(first, far_ends[1])
        self.plug(second, far_ends[0])

    def slow(self, guid, port, speed):
        self.speeds[guid, port] = self.speeds[self.devices[guid].ports[port]] = speed

    def remove(self, guid):
        for port in list(self.devices[guid].ports):
            self.unplug(guid, port)
        del self.devices[guid]

    def replace(self, guid, new, description):
        device = self.devices[new] = self.devices.pop(guid)
        device.description = description
        for port, (far, far_port) in device.ports.items():
            self.devices[far].ports[far_port] = (new, port)

    def neighbours(self, guid, kind):
        return {port: far for port, (far, _) in self.devices[guid].ports.items() if self.devices[far].kind == kind}

    def adapters(self, host):
        return [guid for guid, device in self.devices.items() if device.description.partition(" ")[0] == host]

    def dump(self):
        cabled = [(guid, device) for kind in "SH" for guid, device in self.devices.items() if device.kind == kind]
        records = [self._record(guid, device) for guid, device in cabled if device.ports]
        return "#\n# Topology file: generated on Tue Mar  3 09:00:00 2026\n#\n\n" + "\n".join(records)

    def ports_dump(self):
        """The -p format."""

        def end(guid, port):
            return f"{'SW' if self.devices[guid].kind == 'S' else 'CA'}     7 {port:2d} 0x{guid}"

        return "".join(
            f"{end(guid, port)} 4x NDR - {end(far, far_port)} ( '{device.description}' "
            f"- '{self.devices[far].description}' )\n"
            for guid, device in self.devices.items()
            for port, (far, far_port) in device.ports.items()
        )

    def plan(self, only=lambda first, second: True):
        """Our CSV, of the cables between those pairs of descriptions that `only` takes."""

        def end(guid, port):
            device = self.devices[guid]
            if device.kind == "H":
                return device.description.replace(" ", ",")
            name, board = re.match(r"MF0;(.*):\w+/(?:([LS]\d+/U\d))?", device.description).groups()
            return f"{name},{board}/{port}" if board else f"{name},{port}"

        rows = [
            f"{end(guid, port)},{end(*far)}\n"
            for guid, device in self.devices.items()
            for port, far in device.ports.items()
            if (guid, port) < far and only(device.description, self.devices[far[0]].description)
        ]
        return "device,port,peer,peer_port\n" + "".join(rows)

    def _record(self, guid, device):
        lines = [f"vendid=0x2c9\ndevid=0x{'d2f2' if device.kind == 'S' else '1021'}\nsysimgguid=0x{guid}"]
        if device.kind == "S":
            lines.append(
                f'switchguid=0x{guid}({guid})\nSwitch\t{max(65, *device.ports)} "S-{guid}"\t\t# '
                f'"{device.description}" enhanced port 0 lid 12345 lmc 0'
            )
        else:
            lines.append(f'caguid=0x{guid}\nCa\t{max(device.ports)} "H-{guid}"\t\t# "{device.description}"')
        for port, (far, far_port) in sorted(device.ports.items()):
            other = self.devices[far]
            near_guid, own_lid = (f"({guid}) ", "lid 23456 lmc 0 ") if device.kind == "H" else ("", "")
            far_guid = f"({far}) " if other.kind == "H" else ""
            lines.append(
                f'[{port}]{near_guid}\t"{other.kind}-{far}"[{far_port}]{far_guid}\t\t# '
                f'{own_lid}"{other.description}" lid 34567 {self.speeds.get((guid, port), "4xNDR")}'
            )
        return "\n".join(lines) + "\n"

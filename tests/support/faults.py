"""Single faults of a fabric. Each takes a fabric and picks its victim at random; some return what must be reported."""

import re


def _cable(fabric, groups, random):
    group = random.choice(groups)
    host = random.choice(group)
    adapter = random.choice(fabric.adapters(host))
    ((port, leaf),) = fabric.neighbours(adapter, "S").items()
    return group, host, adapter, port, leaf


def _leaves(fabric, hosts):
    leaves = set()
    for host in hosts:
        for adapter in fabric.adapters(host):
            leaves.update(fabric.neighbours(adapter, "S").values())
    return sorted(leaves)


def _uplink(fabric, groups, random):
    leaf = _cable(fabric, groups, random)[-1]
    return leaf, *random.choice(sorted(fabric.neighbours(leaf, "S").items()))


def _name(fabric, switch):
    return re.match("MF0;([^:]+)", fabric.devices[switch].description)[1]


def dead_adapter(fabric, groups, random):
    _, host, adapter, _, leaf = _cable(fabric, groups, random)
    device = fabric.devices[adapter].description.split()[1]
    fabric.remove(adapter)
    return "missing-cable", [host, device, _name(fabric, leaf)]


def stray_host_cable(fabric, groups, random):
    group, host, adapter, port, _ = _cable(fabric, groups, random)
    other = random.choice(_leaves(fabric, random.choice([g for g in groups if g != group])[:1]))
    fabric.unplug(adapter, port)
    fabric.connect(other, adapter)
    where = f"{_name(fabric, other)} port {max(fabric.devices[other].ports)}"
    return None, [f"{fabric.devices[adapter].description.strip()} is on {where}", host]


def dead_uplink(fabric, groups, random):
    leaf, port, _ = _uplink(fabric, groups, random)
    fabric.unplug(leaf, port)


def uplink_to_another_pod(fabric, groups, random):
    leaf, port, _ = _uplink(fabric, groups, random)
    own = set(fabric.neighbours(leaf, "S").values())
    spines = set()
    for other in _leaves(fabric, [group[0] for group in groups]):
        spines.update(fabric.neighbours(other, "S").values())
    fabric.unplug(leaf, port)
    fabric.connect(leaf, random.choice(sorted(spines - own or spines)))


def spine_off(fabric, groups, random):
    fabric.remove(_uplink(fabric, groups, random)[-1])


def leaf_off(fabric, groups, random):
    _, host, _, _, leaf = _cable(fabric, groups, random)
    fabric.remove(leaf)
    return "missing-rail", [host]


def naming_leaf_replaced(fabric, groups, random):
    leaf = min(_leaves(fabric, random.choice(groups)), key=lambda guid: _name(fabric, guid))
    fabric.replace(leaf, f"{random.getrandbits(40):016x}", "Quantum-2 Mellanox Technologies")


def spine_replaced(fabric, groups, random):
    fabric.replace(_uplink(fabric, groups, random)[-1], f"{random.getrandbits(40):016x}", "MF0;AAA-spare:MQM9700/U1")


def host_off(fabric, groups, random):
    host = _cable(fabric, groups, random)[1]
    for adapter in fabric.adapters(host):
        fabric.remove(adapter)
    return "absent", [host]


FAULTS = [
    dead_adapter,
    stray_host_cable,
    dead_uplink,
    uplink_to_another_pod,
    spine_off,
    leaf_off,
    naming_leaf_replaced,
    spine_replaced,
    host_off,
]


def check_fault(repo, healthy, fault, random, trials):
    """`repo` has the healthy fabric's snapshot and output."""
    applied, groups = repo.applied(), repo.groups()
    snapshot = (repo.root / "inventory/c/snapshots/infiniband.json").read_bytes()
    for _ in range(trials):
        fabric = healthy.copy()
        expected = fault(fabric, groups, random)
        repo.file("inventory/c/snapshots/infiniband.json", snapshot)
        repo.snapshot(infiniband=fabric.dump()).generate()
        assert repo.applied() == applied
        if expected:
            code, words = expected
            reports = [" ".join([finding["message"], *finding.get("nodes", ())]) for finding in repo.findings(code)]
            assert any(all(word in report for word in words) for report in reports), (words, reports)

import json

import pytest

from tests.support.fakes.calls import fetch, findings, install_program, read, refusal
from topoform.clients.remote import Target
from topoform.providers import Context, ProviderError, Reply
from topoform.providers.registry import detect_provider

CABLES = [
    ("gpu1", "eth1", "leaf1", "swp1"),
    ("gpu2", "eth1", "leaf1", "swp2"),
    ("gpu3", "eth1", "leaf2", "swp1"),
    ("leaf1", "swp9", "spine1", "swp1"),
    ("leaf2", "swp9", "spine1", "swp2"),
]


def heard(port, name, far_port, chassis=None, able="Router", described=None, via="LLDP"):
    """As lldpd announces a port: by its MAC, with its name or its alias as the description."""
    return {
        "port": port,
        "name": name,
        "id": chassis or name.encode().hex(":"),
        "mac": f"{name}{far_port}".encode().hex(":"),
        "descr": described or far_port,
        "able": able,
        "via": via,
    }


def views(cables=CABLES):
    tables = {}
    for device, port, peer, peer_port in cables:
        tables.setdefault(device, []).append(heard(port, peer, peer_port))
        tables.setdefault(peer, []).append(heard(peer_port, device, port))
    return tables


def json0(table, own=None):
    def chassis(n):
        capability = [{"type": n["able"], "enabled": True}, {"type": "Wlan", "enabled": False}]
        return [{"id": [{"type": "mac", "value": n["id"]}], "name": [{"value": n["name"]}], "capability": capability}]

    entries = [
        {"name": n["port"], "via": n["via"], "chassis": chassis(n)}
        | {"port": [{"id": [{"type": "mac", "value": n["mac"]}], "descr": [{"value": n["descr"]}]}]}
        for n in table
    ]
    local = json.dumps({"local-chassis": [{"chassis": chassis(own)}]}) + "\n" if own else ""
    return local + json.dumps({"lldp": [{"interface": entries} if entries else {}]}, indent=1)


def collapsed(table):
    entries = [
        {
            n["port"]: {
                "via": n["via"],
                "chassis": {n["name"]: {"id": {"type": "mac", "value": n["id"]}}},
                "port": {"id": {"type": "mac", "value": n["mac"]}, "descr": n["descr"]},
            }
        }
        for n in table
    ]
    return json.dumps({"lldp": {"interface": entries if len(entries) > 1 else entries[0]}})


def keyvalue(table):
    keys = {"via": "via", "chassis.mac": "id", "chassis.name": "name", "port.mac": "mac", "port.descr": "descr"}
    return "".join(f"lldp.{n['port']}.{key}={n[field]}\n" for n in table for key, field in keys.items())


def plain(table):
    entry = (
        "Interface:    {port}, via: {via}, RID: 1, Time: 0 day, 00:00:03\n  Chassis:\n    ChassisID:    mac {id}\n"
        "    SysName:      {name}\n  Port:\n    PortID:       mac {mac}\n    PortDescr:    {descr}\n-----\n"
    )
    return "-----\nLLDP neighbors:\n-----\n" + "".join(entry.format(**n) for n in table)


def eos(table):
    rows = [{"port": n["port"], "neighborDevice": n["name"], "neighborPort": n["descr"]} for n in table]
    return json.dumps({"lldpNeighbors": rows})


def eos_detail(table):
    def entry(n):
        far = {"interfaceIdType": "interfaceName", "interfaceId": f'"{n["descr"]}"'}
        return {"lldpNeighborInfo": [{"systemName": n["name"], "chassisId": n["id"], "neighborInterfaceInfo": far}]}

    return json.dumps({"lldpNeighbors": {n["port"]: entry(n) for n in table} | {"Et9": {"lldpNeighborInfo": []}}})


def nvue(table):
    def entry(n):
        return {"chassis": {"system-name": n["name"]}, "port": {"name": n["descr"], "type": "ifname"}}

    return json.dumps({n["port"]: {"lldp": {"neighbor": {n["name"]: entry(n)}}} for n in table} | {"lo": {}})


FORMS = [json0, collapsed, keyvalue, plain, eos, eos_detail, nvue]


def pdsh(tables, form=json0):
    lines = [(n, f"{name}: {line}\n") for name in tables for n, line in enumerate(form(tables[name]).splitlines())]
    return "".join(line for _, line in sorted(lines))  # interleaved


def cables(found):
    ends = [sorted(link.ends()) for link in found.links()]
    return sorted((*near, *far) for near, far in ends)


def read_tables(tables, **options):
    return read("lldp", pdsh(tables), **{"hosts": "gpu*"} | options)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("asked", [None, ("leaf1", "leaf2")])
def test_every_form_gives_the_cables_from_both_ends_or_one(form, asked):
    tables = {name: table for name, table in views().items() if not asked or name in asked}
    files = [Reply(f"lldp/{name}.json", form(table)) for name, table in tables.items()]
    keyed = Reply("all", json.dumps({name: form(table) for name, table in tables.items()}))
    for replies in (files, [Reply("all", pdsh(tables, form))]):
        assert {detect_provider(reply) for reply in replies} == {"lldp"}
        assert cables(read("lldp", *replies, hosts="gpu*")) == CABLES
    assert cables(read("lldp", keyed, hosts="gpu*")) == CABLES


def test_a_folder_starts_a_cluster_once_the_hosts_are_named(repo):
    for name, table in views().items():
        folder = repo.file(f"lldp/{name}.json", json0(table)).parent
    repo.file("lldp/.DS_Store", b"\0")
    assert "init --include" in repo.refused("init", "c", "--from", folder)
    repo.run("init", "c", "--from", folder, "--include", "gpu*")
    assert repo.generate().paths() == {f"gpu{n}": ["spine1", f"leaf{leaf}"] for n, leaf in ((1, 1), (2, 1), (3, 2))}
    assert repo.findings("host-from-file-name") == []


def test_hosts_alone_give_leaves_and_their_file_names_are_reported():
    files = [Reply(f"{name}.json", json0(table)) for name, table in views().items() if "gpu" in name]
    found = read("lldp", *files, hosts="gpu*")
    assert (cables(found), findings(found)) == (CABLES[:3], {"host-from-file-name": ("gpu1", "gpu2", "gpu3")})
    assert "whose neighbours" in refusal("lldp", Reply("standard input", files[0].text)).message
    assert "given twice" in refusal("lldp", files[0], files[0]).message


def test_ports_with_aliases_are_one_cable_under_their_own_names():
    tables = {
        "gpu1": [heard(f"eth{n}", "leaf1", f"swp{n}", described="to gpu1") for n in (1, 2)],
        "leaf1": [heard(f"swp{n}", "gpu1", f"eth{n}", described="rail") for n in (1, 2)],
    }
    assert cables(read_tables(tables)) == [("gpu1", "eth1", "leaf1", "swp1"), ("gpu1", "eth2", "leaf1", "swp2")]
    tables["gpu1"] = [heard("eth1", "leaf1", "swp2"), heard("eth2", "leaf1", "swp1")]
    assert cables(read_tables(tables)) == [("gpu1", "eth1", "leaf1", "swp2"), ("gpu1", "eth2", "leaf1", "swp1")]


@pytest.mark.parametrize(
    ("device", "noise"),
    [
        ("gpu1", [heard("vf0", "GPU1.example.com", "rep0")]),
        ("gpu1", [heard("vf0", "other-name", "rep0"), heard("rep0", "other-name", "vf0")]),
        ("gpu1", [heard("eth1", "leaf1(SERIAL)", "swp1", via="CDPv2")]),
        ("leaf1", [heard("swp1", "", "p0", chassis="aa:01")]),
        ("leaf1", [heard("eth0", "oob", "1")]),
        ("leaf1", [heard("Management1", "oob", "1")]),
        ("gpu1", [heard("eno1", "firewall", "1")]),
    ],
)
def test_what_is_no_cable_of_the_fabric_is_passed_over(device, noise):
    tables = views()
    tables[device] += noise
    found = read_tables(tables, ignore="fire*")
    assert (cables(found), findings(found)) == (CABLES, {})


def test_nameless_and_crowded_ports_are_reported():
    tables = views()
    tables["leaf1"] += [heard("swp5", "", "p0", chassis="aa:01"), heard("swp6", "a", "1"), heard("swp6", "b", "1")]
    found = read_tables(tables)
    assert cables(found) == CABLES
    assert [finding.message for finding in found.findings] == [
        "left out 1 port whose neighbour has no name: leaf1 swp5",
        "left out 1 port with several neighbours: leaf1 swp6",
    ]


def test_switches_with_the_factory_name_are_told_apart():
    tables = {f"gpu{n}": [heard("eth1", "cumulus", f"swp{n}", chassis=f"AA:0{n // 2}")] for n in range(4)}
    assert [cable[0] for cable in cables(read_tables(tables))] == ["chassis-aa00"] * 2 + ["chassis-aa01"] * 2


def test_a_station_with_two_cables_is_no_spine():
    tables = views()
    for leaf in ("leaf1", "leaf2"):
        tables[leaf].append(heard("swp7", "store", f"to-{leaf}", able="Station"))
    assert set(read_tables(tables).cabling.switches) == {"leaf1", "leaf2", "spine1"}
    assert "does not say which devices are hosts" in refusal("lldp", pdsh(tables)).message


def test_a_silent_host_is_a_finding_and_a_silent_switch_makes_it_incomplete():
    failures = "pdsh@me: gpu9: ssh exited with exit code 255\nleaf9: lldpctl: not found\nspine9: {\n"
    found = read("lldp", pdsh(views() | {"gpu8": []}) + failures, hosts="gpu*")
    assert [finding.nodes for finding in found.findings] == [("gpu8",), ("gpu9",)]
    assert [problem.message for problem in found.incomplete] == [
        "leaf9 gave no whole answer: lldpctl: not found",
        "spine9 gave no whole answer: the JSON is cut short",
    ]


def test_a_cut_file_and_an_empty_table_are_refused():
    assert "eth1 is cut short" in refusal("lldp", plain(views()["gpu1"]).partition("  Port:")[0]).message
    assert refusal("lldp", json0([])).message == "no device has an LLDP neighbour"
    assert refusal("lldp", '$ lldpctl -f json\n{\n"lldp": oops}').line == 3


def test_over_ssh_a_device_goes_by_the_name_it_was_asked_by_unless_that_is_an_address(tmp_path, monkeypatch):
    tables = views()
    for asked, name in {"gpu-a": "gpu1", "192.0.2.1": "leaf1", "admin@leaf2": "leaf2"}.items():
        chassis, _, neighbours = json0(tables[name], own=heard("", name, "")).partition("\n")
        (tmp_path / f"{asked} lldpcli -f json0 show chassis").write_text(chassis)
        (tmp_path / f"{asked} lldpcli -f json0 show neighbors").write_text(neighbours)
    install_program(tmp_path, monkeypatch, "ssh", f'shift 5; /bin/cat "{tmp_path}/$*"')
    found = fetch("lldp", Context(include=("gpu*",)), ssh="gpu-a,192.0.2.1,admin@leaf2,gpu7")
    assert cables(found) == [("gpu-a", *CABLES[0][1:]), *CABLES[1:]]
    assert (findings(found), found.incomplete) == ({"no-neighbours": ("gpu7",)}, [])
    with pytest.raises(ProviderError, match="lldpcli failed on gpu7"):
        fetch("lldp", ssh="gpu7")


def test_the_nodes_of_pods_are_hosts(monkeypatch):
    def node(name):
        return Target(name, lambda command: (0, json0(views()[name]) if "neighbors" in command else "", ""))

    monkeypatch.setattr("topoform.providers.lldp.live.targets", lambda options: [node("gpu1"), node("gpu2")])
    assert cables(fetch("lldp", pods={"namespace": "lldp", "selector": {"app": "lldpd"}})) == CABLES[:2]

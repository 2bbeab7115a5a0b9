"""Real lldpd in network namespaces that are wired as a fabric, and real captures."""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.providers.test_lldp import cables
from tests.support.fakes.calls import read
from tests.support.outside import program, run, sample, wait_for
from tests.support.repo import COMMAND, Repo
from topoform.providers import Reply
from topoform.providers.registry import detect_provider

UNITS = {"a": ["gpu1", "gpu2"], "b": ["gpu3", "gpu4"]}
WIRED = [
    *(
        (host, f"eth{rail}", f"leaf-{unit}{rail}", f"swp{slot}")
        for unit, hosts in UNITS.items()
        for slot, host in enumerate(hosts, 1)
        for rail in (1, 2)
    ),
    *((f"leaf-{unit}{rail}", "swp9", "spine", f"swp{unit}{rail}") for unit in UNITS for rail in (1, 2)),
]
DEVICES = sorted({device for cable in WIRED for device in cable[::2]})


@contextmanager
def namespace(name):
    """A machine with no network but the cables that it is given. Yields the id of a process in it."""
    setup = f"hostname {name}; echo {int('gpu' not in name)} > /proc/sys/net/ipv4/ip_forward; echo up; exec cat"
    command = [program("unshare"), "--net", "--uts", "sh", "-ec", setup]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"up\n"
        yield holder.pid


def inside(pid):
    return [program("nsenter"), f"--target={pid}", "--net", "--uts"]


@pytest.fixture(scope="module")
def sockets():
    """The folder with each device's control socket."""
    lldpd, ip = program("lldpd"), program("ip")
    if os.geteuid() or run(program("unshare"), "--net", "--uts", "true", check=False).returncode:
        pytest.skip("lldpd needs root, and a machine that allows network namespaces")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # lldpd configures itself as a user of its own
        pids = {name: stack.enter_context(namespace(name)) for name in DEVICES}
        for device, port, peer, peer_port in WIRED:
            veth = ["name", port, "type", "veth", "peer", "name", peer_port, "netns", pids[peer]]
            run(*inside(pids[device]), ip, "link", "add", *veth)
            for name, end in ((device, port), (peer, peer_port)):
                run(*inside(pids[name]), ip, "link", "set", end, "up")
        (folder / "conf").write_text("configure lldp tx-interval 1\nconfigure lldp tx-hold 100\n")
        for name, pid in pids.items():
            command = [*inside(pid), lldpd, "-d", "-u", folder / name, "-O", folder / "conf"]
            daemon = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(daemon.terminate)

        def all_heard():
            return sum(neighbours(folder / name, "keyvalue").count(".via=") for name in DEVICES) == 2 * len(WIRED)

        wait_for(all_heard, "lldpd's neighbours")
        yield folder


def neighbours(socket, form):
    return run(program("lldpcli"), "-u", socket, "-f", form, "show", "neighbors", check=False).stdout


def check_tree(repo):
    repo.generate()
    assert (repo.groups(), repo.groups(0)) == (list(UNITS.values()), [UNITS["a"] + UNITS["b"]])
    assert repo.findings() == []


@pytest.mark.parametrize("form", ["json0", "json", "keyvalue", "plain"])
def test_each_form_of_lldpd_gives_what_was_wired(sockets, tmp_path, form):
    repo = Repo(tmp_path)
    files = [repo.file(f"lldp/{name}.txt", neighbours(sockets / name, form)) for name in DEVICES]
    repo.run("init", "c", "--from", files[0].parent, "--include", "gpu*")
    check_tree(repo)
    assert cables(read("lldp", *(Reply(file.name, file.read_text()) for file in files), hosts="gpu*")) == sorted(WIRED)


def test_asking_lldpd_gives_what_was_wired(sockets, repo):
    """A script stands in for ssh, and runs the real lldpcli against the device's socket."""
    ssh = f"#!/bin/sh\nshift 5\nexec {program('lldpcli')} -u {sockets}/$1 ${{2#lldpcli}}\n"
    repo.file("bin/ssh", ssh).chmod(0o755)
    repo.configure(sources={"lldp": {"provider": "lldp", "ssh": DEVICES, "hosts": "gpu*"}}, slurm={})
    run(*COMMAND, "snapshot", cwd=repo.root, env={"PATH": f"{repo.root}/bin"})
    check_tree(repo)


def captured(name):
    reply = Reply(name, sample(f"lldp/{name}").read_text())
    assert detect_provider(reply) == "lldp"
    return reply


def test_a_spectrum_x_host_has_32_cables_to_its_leaf_and_none_to_itself():
    found = read("lldp", captured("spectrum-x-host.json"), hosts="spectrum-x-host")
    switches = [cable.switch for cable in found.cabling.cables]
    assert (len(switches), switches.count("spcx-qa-spc06-02")) == (33, 32)


@pytest.mark.parametrize(
    ("name", "hosts", "expected"),
    [
        ("eos-brief.json", "precise64", 2),
        ("sonic-switch.json", "switch13", 31),
        ("nameless-chassis.json", "switch13", 1),
    ],
)
def test_captures_of_switches(name, hosts, expected):
    assert len(read("lldp", captured(name), hosts=hosts).cabling.cables) == expected


def test_a_cumulus_fabric_has_20_cables_besides_two_loops():
    runs = json.loads(sample("lldp/cumulus-fabric.suzieq.txt").read_text().replace("][", ","))
    found = read("lldp", {run["hostname"]: run["data"] for run in runs if run["data"]}, hosts="edge01")
    assert (len(cables(found)), found.incomplete) == (20, [])

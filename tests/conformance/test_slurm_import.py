"""slurmctld places a series of jobs on the same nodes with a site's file and with ours."""

import random
import re

import pytest

from tests.snapshot.test_carry import cloud
from tests.support.outside import sample
from tests.support.slurmctld import Slurm, needs, release, slurm_on
from topoform.model.hostlist import expand, fold

SEEDS = range(5)


def random_tree(seed):
    """Uneven depths, several roots, shuffled lines, interleaved nodes and names that Kubernetes would refuse."""
    rng = random.Random(seed)
    nodes = [f"n{number:02d}" for number in range(48)]
    rng.shuffle(nodes)
    names = [rng.choice(["sw{}", "{}a", "row_{}.x", "ib:{}"]).format(number) for number in rng.sample(range(99), 40)]
    lines, tops = [], []
    while nodes:
        size = rng.choice([3, 4, 4, 4, 6])
        tops.append(names.pop())
        lines.append(f"SwitchName={tops[-1]} Nodes={','.join(nodes[:size])}")
        del nodes[:size]
    while len(tops) > 1 + seed % 2:
        rng.shuffle(tops)
        size, name = rng.randint(2, 4), names.pop()
        lines.append(f"SwitchName={name} Switches={','.join(tops[:size])}")
        tops[:size] = [name]
    rng.shuffle(lines)
    return "\n".join(lines) + "\n"


def random_blocks(seed):
    """Short, empty and oversized blocks in no order, with Slurm's default sizes or the site's."""
    rng = random.Random(seed)
    nodes = [f"n{number:02d}" for number in range(48)]
    rng.shuffle(nodes)
    lines = []
    for number in rng.sample(range(99), 10):
        size = rng.choice([4, 4, 4, 4, 3, 0, 5 if seed % 2 else 4])
        lines.append(f"BlockName=b{number}" + (f" Nodes={','.join(nodes[:size])}" if size else ""))
        del nodes[:size]
    return "\n".join([*lines, ["BlockSizes=4,16", "", "BlockSizes=4,16,8", "BlockSizes=4", ""][seed]]) + "\n"


def placements(folder, nodes, plugin, files):
    """The nodes of each job in turn, or None where it cannot start, and then what `scontrol show topology` prints."""
    slurm = Slurm(folder)
    slurm.configure(nodes, plugin and f"TopologyPlugin=topology/{plugin}", files)
    rng = random.Random(0)
    found, busy = [], []
    with slurm.started():
        for largest in [4] * 16 + [9] * 12:
            if len(busy) > len(nodes) - 3:
                busy.clear()
            exclude = ["-x", fold(busy)] if busy else []  # as if the earlier jobs still ran
            found.append(slurm.place(f"-N{rng.randint(1, min(largest, len(nodes) // 4))}", *exclude))
            busy += found[-1] or ()
        return found, slurm.command("scontrol", "show", "topology").stdout


def check_import(repo, text, plugin, name="topology.conf"):
    repo.run("init", "c", "--from", repo.file("site", text))
    repo.config_file.write_text(repo.config_file.read_text().replace("25.11", release()))
    nodes = sorted(repo.generate().paths())
    theirs, shown = placements(repo.root / "theirs", nodes, plugin, {name: text.encode()})
    ours, _ = placements(repo.root / "ours", nodes, plugin, repo.files("slurm"))
    assert ours == theirs
    assert sum(map(bool, ours)) > 2
    for installed in (text, shown):
        assert repo.run("drift", "--slurm-file", "-", stdin=installed).stdout == "c: no drift\n"
    repo.run("init", "shown", "--from", repo.file("shown", shown))
    repo.run("generate", "shown")
    assert repo.run("drift", "shown", "--slurm-file", "-", stdin=shown).stdout == "shown: no drift\n"
    return nodes, ours


@pytest.mark.parametrize("name", ["azure-tree.conf", "nstda-tara.conf", "azure-block.conf"])
def test_real_files(repo, name):
    if "block" in name:
        needs("25.05")
    check_import(repo, sample(f"topology-conf/{name}").read_text(), "block" if "block" in name else "tree")


def test_a_real_file_that_slurm_refuses_is_imported_with_the_reasons_and_then_loads(repo):
    site = sample("topology-conf/x5.conf")
    repo.run("init", "c", "--from", site)
    repo.generate(slurm={"version": release()})
    assert {"switch-cycle", "several-parents"} <= {finding["code"] for finding in repo.findings()}
    with pytest.raises(AssertionError, match="not a tree"):
        placements(repo.root / "theirs", list(repo.paths()), "tree", {"topology.conf": site.read_bytes()})
    with slurm_on(repo) as slurm:
        assert slurm.place(f"-N{len(repo.paths())}") == set(repo.paths())


@pytest.mark.parametrize("seed", SEEDS)
def test_random_trees(repo, seed):
    check_import(repo, random_tree(seed), "tree")


@pytest.mark.parametrize("seed", SEEDS)
def test_random_blocks(repo, seed):
    needs("25.05")
    check_import(repo, random_blocks(seed), "block")


def test_a_topology_yaml(repo):
    needs("25.05")
    keys = {"SwitchName": "switch", "Switches": "children", "Nodes": "nodes"}
    lines = [re.findall(r"(\w+)=(\S+)", line) for line in random_tree(0).splitlines()]
    switches = [{keys[key]: value for key, value in line} for line in lines]
    text = (
        f"- topology: any\n  flat: true\n- topology: ib\n  cluster_default: true\n  tree:\n    switches: {switches}\n"
    )
    check_import(repo, text, "", "topology.yaml")


def test_the_series_of_jobs_notices_another_order(repo):
    nodes, ours = check_import(repo, random_tree(0), "tree")
    in_order = "".join(sorted(random_tree(0).splitlines(keepends=True)))
    assert placements(repo.root / "sorted", nodes, "tree", {"topology.conf": in_order.encode()})[0] != ours


def test_cloud_nodes_that_are_down_share_a_job_with_each_other_and_with_those_that_run(repo):
    with slurm_on(repo.start({"slurm": {"version": release()}}, **cloud(2)).generate()) as slurm:
        assert slurm.place("-w", "n[6-7]") == {"n6", "n7"}
        assert slurm.place("-N8") == set(expand("n[0-7]"))

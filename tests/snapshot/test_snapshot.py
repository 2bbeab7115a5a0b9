"""The snapshot file, the guards, and what is remembered."""

import json

import pytest

from tests.support.fabric import Fabric
from tests.support.repo import node, node_list, racks, table


def without(fabric, numbers):
    fabric = fabric.copy()
    for number in numbers:
        for adapter in fabric.adapters(f"gpu{number:05d}"):
            fabric.remove(adapter)
    return fabric.dump()


def test_nodes_are_sorted_one_to_a_line_and_an_unchanged_file_is_not_touched(repo):
    repo.start(table=table(("b", "s", "l"), ("a", "s", "l")))
    path = repo.root / "inventory/c/snapshots/table.json"
    assert path.read_text().splitlines()[-4:-2] == ['{"name":"a","path":["s","l"]},', '{"name":"b","path":["s","l"]}']
    inode = path.stat().st_ino
    repo.run("snapshot", "--from", "-", stdin=table(("a,b", "s", "l")))
    assert path.stat().st_ino == inode


@pytest.mark.parametrize(
    "after",
    [racks(10, 7), table(("r0n[1-10],r1n[1-3]", "s0", "r0"), ("r1n[4-10]", "s0", "r1"))],
    ids=["vanish", "move"],
)
def test_a_mass_change_needs_force(repo, after):
    repo.start(table=racks(10, 10))
    assert "3 of 20 nodes would vanish or move" in repo.refused("snapshot", "--from", repo.file("next", after))
    repo.run("snapshot", "--from", repo.root / "next", "--force")


def test_two_nodes_may_always_go_and_the_share_can_be_raised(repo):
    repo.start(table=racks(4, 4)).snapshot(table=racks(4, 2))
    assert len(repo.configure(guard={"maxChange": 0.6}).snapshot(table=racks(1, 2)).generate().paths()) == 3


def test_nodes_replaced_in_place_are_no_change(repo):
    repo.start(table=table(("old[1-9]", "s", "l"))).snapshot(table=table(("new[1-9]", "s", "l")))
    assert min(repo.generate().paths()) == "new1"


def test_over_half_absent_needs_force_once(repo):
    fabric = Fabric.fat_tree()
    repo.start(infiniband=fabric.dump())
    dark = repo.file("dark", without(fabric, range(19)))
    assert "19 of 36 hosts are absent" in repo.refused("snapshot", "--from", dark)
    repo.run("snapshot", "--from", dark, "--force")
    repo.run("snapshot", "--from", dark)


def test_forget_drops_an_absent_host_and_only_that(repo):
    fabric = Fabric.fat_tree()
    repo.start(infiniband=fabric.dump()).snapshot(infiniband=without(fabric, [3, 4]))
    assert "no absent host" in repo.refused("snapshot", "--forget", "gpu00005")
    repo.run("snapshot", "--forget", "gpu00003")
    assert "gpu00003" not in repo.generate().paths()
    assert repo.findings("absent")[0]["nodes"] == ["gpu00004"]


def test_files_find_their_own_sources_and_one_bad_file_stops_all(repo):
    repo.start(table=racks(2), kubernetes=node_list("r0n[1-2]"))
    grown = ["--from", repo.file("nodes", node_list("r0n[1-3]")), "--from"]
    assert "row has 1 cells" in repo.refused("snapshot", *grown, repo.file("bad", racks(3) + "r0n4"))
    repo.run("snapshot", *grown, repo.file("good", racks(3)))
    assert len(repo.generate(nodeLabels={}).node_metadata()) == 3


def test_a_table_is_live_only_with_a_file(repo):
    assert "--from" in repo.start(table=racks(2)).refused("snapshot")
    repo.file("inventory/c/racks.csv", racks(3))
    repo.configure(sources={"table": {"provider": "table", "file": "racks.csv"}}).run("snapshot")
    assert len(repo.generate().paths()) == 3


def test_a_label_that_the_snapshot_did_not_keep_asks_for_a_new_one(repo):
    nodes = node_list([node("r0n1", {"team": "a"}), node("r0n2", {"team": "b"})])
    repo.start(table=racks(2), kubernetes=nodes).configure(nodes={"nodeSelector": {"team": "a"}})
    assert "did not keep the label team" in repo.refused()
    assert list(repo.snapshot(kubernetes=nodes).generate().paths()) == ["r0n1"]


def test_a_changed_selection_on_a_fabric_is_reported(repo):
    repo.start(infiniband=Fabric.fat_tree().dump()).generate(nodes={"exclude": "gpu00001"})
    assert "selection of nodes changed" in repo.messages("stale-snapshot")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "cut short"),
        (lambda text: text.replace('"r0n2"', '"r0n1"'), "table.json:8: more than one node has the name r0n1"),
        (
            lambda text: text.replace('"gpus":8}\n', '"gpus":8,"gpus":4}\n'),
            "table.json:8: the key 'gpus' is given twice",
        ),
        (lambda text: text.replace('"gpus":8}\n', '"gpus":"x"}\n'), "table.json:8: not a valid snapshot"),
        (lambda text: "<<<<<<< HEAD\n" + text, "merge conflict"),
        (lambda text: text.replace("topoform/v1", "topoform/v9"), "upgrade Topoform"),
    ],
)
def test_a_damaged_snapshot_is_explained(repo, damage, message):
    path = repo.start(table=racks(2)).root / "inventory/c/snapshots/table.json"
    path.write_text(damage(path.read_text()))
    assert message in repo.refused()


def test_a_snapshot_that_was_reformatted_or_reordered_renders_the_same(repo):
    files = repo.start({"slurm": {}, "nodeLabels": {}}, table=racks(3, 2)).generate().files()
    path = repo.root / "inventory/c/snapshots/table.json"
    document = json.loads(path.read_text())
    document["nodes"].reverse()
    path.write_bytes(json.dumps(document, indent=4).replace("\n", "\r\n").encode("utf-8-sig"))
    assert repo.generate().files() == files


def test_the_guard_counts_only_the_nodes_that_the_selector_takes(repo):
    def listed(gpu, cpu):
        return node_list(
            [
                node(f"{pool}{n}", {"karpenter.sh/nodepool": pool})
                for pool, size in (("gpu", gpu), ("cpu", cpu))
                for n in range(size)
            ]
        )

    repo.start({"nodes": {"nodeSelector": {"karpenter.sh/nodepool": "gpu"}}}, kubernetes=listed(4, 60)).snapshot(
        kubernetes=listed(4, 40)
    )
    assert "3 of 4 nodes" in repo.refused("snapshot", "--from", repo.file("next", listed(1, 40)))


def test_another_clusters_node_list_and_forgotten_names_need_force(repo):
    repo.start(
        table=table(*((f"n{n}", f"i-{n}", "l") for n in range(4)), header="name,id,tier-0"),
        kubernetes=node_list("n[0-3]"),
    )
    assert "4 of 4 nodes would vanish" in repo.refused("snapshot", "--from", repo.file("other", node_list("x[0-3]")))
    repo.snapshot(kubernetes=node_list("n0,x[1-3]"))
    unnamed = repo.file("unnamed", table(("i-[0-3]", "l"), header="id,tier-0"))
    assert "4 of 4 instances would lose their name" in repo.refused("snapshot", "--from", unnamed)
    repo.configure(sources={"table": {"provider": "table"}})
    repo.generate().commit().run("snapshot", "--from", unnamed, "--force")
    assert "mass-rename" in repo.risks()


def test_gke_nodes_that_are_replaced_on_other_hosts_are_no_change(repo):
    def listed(names):
        levels = [{"block": "b", "subblock": "s", "host": f"host-{name}"} for name in names]
        labels = [{f"cloud.google.com/gce-topology-{key}": value for key, value in level.items()} for level in levels]
        return node_list(list(map(node, names, labels)))

    repo.start(kubernetes=listed("abcd")).snapshot(kubernetes=listed("axyz"))
    assert list(repo.generate().paths()) == list("axyz")

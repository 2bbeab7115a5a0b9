"""Trays and cloud nodes that are off."""

import pytest

from tests.support.repo import node, node_list, table
from topoform.model.hostlist import expand

RACKS = {rack: f"0000000{rack}-0000-0000-0000-000000000001" for rack in "ab"}
BLOCKS = {"slurm": {"plugin": "block"}}
HOSTS = expand("a[1-8],b[1-8]")


def capture(**rows):
    """Two racks of eight trays. `rows` replaces a host's answer, and None leaves it out."""
    answers = {host: f"{RACKS[host[0]]}, 1, Completed, Success" for host in HOSTS} | rows
    return "".join(f"{host}: {answer}\n" for host, answer in answers.items() if answer)


def trays(repo, sections=BLOCKS):
    return repo.start(sections, **{"nvidia-smi": capture()}).generate().commit()


def again(repo, text, *flags):
    return repo.snapshot(*flags, **{"nvidia-smi": text}).generate()


def absent(repo):
    return [entry["name"] for entry in repo.topology()["nodes"] if entry.get("absent")]


@pytest.mark.parametrize(
    "text",
    [
        capture(a3=None),
        capture(a3=None) + "pdsh@head: a3: ssh exited with exit code 255\n",
        capture(a3="00000000-0000-0000-0000-000000000000, 0, In Progress, [N/A]"),
    ],
    ids=["left out", "no answer", "in progress"],
)
def test_a_tray_that_is_off_keeps_its_block_until_it_is_back(repo, text):
    before = trays(repo).applied()
    assert (again(repo, text).applied(), absent(repo), repo.diff()["nodes"]["absent"]) == (before, ["a3"], ["a3"])
    assert absent(again(repo, text)) == ["a3"]
    assert again(repo, capture()).diff()["status"] == "unchanged"


def test_an_unknown_host_that_does_not_answer_is_still_an_incomplete_discovery(repo):
    file = trays(repo).file("new", capture() + "pdsh@head: c1: ssh exited with exit code 255\n")
    assert "incomplete" in repo.refused("snapshot", "c", "--from", file)


@pytest.mark.parametrize("provider", ["dra", "kubernetes"])
def test_a_node_that_loses_its_clique_label_keeps_its_block_and_a_deleted_one_does_not(repo, provider):
    nodes = {host: node(host, {"nvidia.com/gpu.clique": f"{RACKS[host[0]]}.1"}) for host in HOSTS}
    repo.start(BLOCKS, **{provider: node_list(list(nodes.values()))})
    del nodes["b1"]
    repo.snapshot(**{provider: node_list(list((nodes | {"a3": node("a3")}).values()))}).generate()
    assert ([hosts for _, hosts in repo.blocks()], absent(repo)) == ([HOSTS[:8], HOSTS[9:]], ["a3"])
    repo.run("snapshot", "c", "--forget", "a3")
    assert (repo.generate().findings("no-block")[0]["nodes"], absent(repo)) == (["a3"], [])


def test_a_split_rack_is_named_and_builds_under_block_name(repo):
    trays(repo, {"slurm": {"plugin": "block", "blockName": {"nodeNameRegexp": "^(.)", "format": "rack-$1"}}})
    again(repo, capture(**dict.fromkeys(["a1", "a2", "a3"], f"{RACKS['a']}, 0, Completed, Success")))
    assert repo.messages("rack-split") == f"the rack {RACKS['a']} is split into 2 cliques: a[4-8]; a[1-3]"
    assert dict(repo.blocks()) == {"rack-a": HOSTS[3:8], "rack-a.clique0": HOSTS[:3], "rack-b": HOSTS[8:]}


def cloud(up, hidden=False):
    """Eight cloud nodes, of which the first `up` run, as Slurm and the cloud list them."""
    running = [f"NodeName=n{n} CPUAlloc=0 State=IDLE+CLOUD InstanceId=i-{n}\n" for n in range(up)]
    down = [f"NodeName=n{n} CPUAlloc=0 State=IDLE+CLOUD+POWERED_DOWN\n" for n in range(up, 8) if not hidden]
    rows = [(f"i-{n}", f"zone{n // 4}", f"leaf{n // 2}") for n in range(up)]
    return {"slurm": "".join(running + down), "table": table(*rows, header="id,tier-1,tier-0")}


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_powering_down_and_up_is_no_loss(repo, hidden, order):
    repo.start({"slurm": {}}, **cloud(8)).generate().commit()
    repo.snapshot(**dict(list(cloud(2, hidden).items())[::order])).generate()
    lines = {line["SwitchName"]: line.get("Nodes") or line["Switches"] for line in repo.conf()}
    assert (lines["cloud-root"], lines["powered-down"]) == (["powered-down", "zone0"], expand("n[2-7]"))
    assert (repo.risks(), [finding["severity"] for finding in repo.findings()]) == (set(), ["note"])
    assert repo.commit().snapshot(**cloud(8)).risks() == set()


def test_the_guard_still_holds_for_nodes_that_slurm_does_not_power_down(repo):
    repo.start(**{name: text.replace("+CLOUD", "") for name, text in cloud(8).items()})
    assert "6 of 8 nodes" in repo.refused(
        "snapshot", "c", "--source", "table", "--from", repo.file("t", cloud(2)["table"])
    )


def aws(up):
    instances = [{"InstanceId": f"i-{n}", "NetworkNodes": ["core", "spine", f"leaf{n // 2}"]} for n in range(up)]
    return {"slurm": cloud(up)["slurm"], "aws": {"Instances": instances}}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("pinned", [None, 3])
def test_every_node_may_be_powered_down(repo, order, pinned):
    before = repo.start({"slurm": {}, "tiers": pinned}, **aws(8)).generate().commit().applied()
    repo.snapshot(**dict(list(aws(0).items())[::order])).snapshot(**aws(0))
    assert repo.risks() == set()
    assert [line["Nodes"] for line in repo.generate().conf() if "Nodes" in line] == [expand("n[0-7]")]
    assert repo.commit().snapshot(**aws(8)).risks() == set()
    assert repo.generate().applied() == before


def test_a_login_node_keeps_its_leaf_while_the_cloud_is_down(repo):
    repo.start({"slurm": {}}, slurm=cloud(0)["slurm"] + "NodeName=login CPUAlloc=0 State=IDLE\n").generate()
    assert [line["Nodes"] for line in repo.conf() if "Nodes" in line] == [expand("n[0-7]"), ["login"]]

import pytest

LINES = {
    "w": "SwitchName=west Nodes=n[1-2]",
    "e": "SwitchName=east Nodes=n[3-4]",
    "t": "SwitchName=top Switches=west,east",
    "n": "SwitchName=north Nodes=n[5-6]",
    "i": "SwitchName=island Switches=north",
}
BLOCKS = "BlockName=b Nodes=n[1-2]\nBlockName=a Nodes=n[3-4]\n"
SHOWN = """BlockName=b BlockIndex=0 Nodes=n[1-2] BlockSize=2
BlockName=a BlockIndex=1 Nodes=n[3-4] BlockSize=2
AggregatedBlock=b,a BlockIndex=2 Nodes=n[1-4] BlockSize=4
"""


def drift(repo, ours, installed):
    repo.run("init", "c", "--from", repo.file("site", ours))
    return repo.generate().run("drift", "--slurm-file", "-", stdin=installed, status=None).stdout


@pytest.mark.parametrize(("order", "differs"), [("tiwen", False), ("ewtni", True), ("wenit", True)])
def test_the_order_of_leaves_and_of_roots_counts(repo, order, differs):
    ours, installed = ("\n".join(LINES[key] for key in keys) for keys in ("wetni", order))
    assert ("another order" in drift(repo, ours, installed)) == differs


@pytest.mark.parametrize(
    ("installed", "said"),
    [
        (BLOCKS, "no drift"),
        (BLOCKS + "BlockSizes=2,4", "no drift"),
        (BLOCKS + "BlockLevels=0,1", "no drift"),
        (BLOCKS + "BlockSizes=2", "differs in blocksizes: 2, and not 2,4"),
        (SHOWN, "no drift"),
    ],
)
def test_block_sizes_are_compared_as_slurm_takes_them(repo, installed, said):
    assert said in drift(repo, BLOCKS, installed)


def test_what_scontrol_shows_is_compared_with_the_default_topology(repo):
    ours = "- {topology: any, flat: true}\n"
    ours += "- {topology: t, cluster_default: true, tree: {switches: [{switch: l, nodes: n1}]}}"
    assert drift(repo, ours, "SwitchName=l Level=0 LinkSpeed=1 Nodes=n1\n") == "c: no drift\n"
    other = repo.file("other", ours.replace("cluster_default: true, ", ""))
    assert "topology:any, which is the cluster's default" in repo.run("drift", "--slurm-file", other, status=1).stdout

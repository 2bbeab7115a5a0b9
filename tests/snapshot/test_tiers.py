from tests.support.fabric import Fabric
from tests.support.repo import table


def test_a_new_core_does_not_cut_away_the_leaves_of_a_pinned_cluster(repo):
    repo.start({"slurm": {}}, infiniband=Fabric.fat_tree(pods=1).dump()).run("pin", "c")
    for _ in range(2):
        repo.snapshot(infiniband=Fabric.fat_tree(pods=2).dump())
        assert "`tiers: 2` would cut away its leaves\n  hint: set `tiers: 3`" in repo.refused()
    assert len(repo.generate(tiers=3).groups()) == 6


def test_a_new_level_below_the_leaves_is_cut_as_the_pin_asks(repo):
    repo.start({"tiers": 2}, table=table(("n[1-2]", "s", "l")))
    repo.snapshot(table=table(("n1", "s", "l", "h1"), ("n2", "s", "l", "h2"), header="name,tier-2,tier-1,tier-0"))
    assert repo.generate().paths() == {"n1": ["s", "l"], "n2": ["s", "l"]}

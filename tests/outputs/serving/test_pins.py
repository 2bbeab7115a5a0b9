"""What `pin` holds still while the cluster changes."""

from random import Random

import pytest

from tests.support.repo import entry, node, node_list, racks, table
from tests.support.serving import ONE, aggregated, fenced, serve


@pytest.mark.parametrize("mode", ["native", "kueue"])
def test_after_pin_racks_come_and_go_without_a_byte_of_serving_changing(repo, mode):
    applied = serve(repo, (5, 5, 4, 2), m=entry(placement={"mode": mode})).generate().applied()
    repo.run("pin", "c")
    assert repo.generate().applied() == applied
    before = repo.files("serving")
    for sizes in ((5, 5, 4, 2, 9), (4, 5, 0, 2), (4, 4)):
        assert repo.snapshot("--force", table=racks(*sizes)).generate().files("serving") == before


def test_a_pinned_slice_never_moves_unasked(repo):
    serve(repo, (4, 4), m=entry(placement={"mode": "kueue"})).run("pin", "c")
    message = repo.snapshot(table=racks(4, 3, 8)).refused()
    assert "the pinned domain r1 no longer holds" in message
    assert "there is room in r2" in message


def test_after_pin_entries_keep_their_racks_when_a_larger_one_comes(repo):
    serve(repo, (4, 4, 4), a=entry(slices=1), b=entry(slices=1)).run("pin", "c")
    before = fenced(repo.generate(), "a"), fenced(repo, "b")
    assert (
        (fenced(repo.snapshot(table=racks(4, 4, 4, 9)).generate(), "a"), fenced(repo, "b"))
        == before
        == (["r0", "r2"], ["r1"])
    )
    assert fenced(repo.snapshot(table=racks(4, 4, 3, 9)).generate(), "a") == ["r0"]
    assert "r2 can hold no slice" in repo.messages("domain-lost")


@pytest.mark.parametrize("seed", range(30))
def test_pin_changes_no_applied_file_of_a_random_cluster(repo, seed):
    random = Random(seed)
    placements = [{}, {}, {"fence": "inline"}, {"mode": "kueue"}, {"policy": "ExclusiveTopology"}]
    while True:
        serving = {
            name: entry(
                slices=random.randint(1, 2),
                prefill=ONE | {"replicas": random.randint(1, 4)},
                decode=ONE,
                placement=random.choice(placements),
            )
            for name in "abc"
        }
        sections = {"nodeLabels": {}, "kueue": {}, "serving": serving, "guard": {"maxChange": 1}}
        repo.start(sections, table=racks(*(random.randint(1, 8) for _ in range(random.randint(3, 6))), per_spine=2))
        if repo.run("generate", status=None).exit_code == 0:
            break
    applied = repo.applied()
    repo.run("pin", "c")
    assert repo.generate().applied() == applied


def test_a_pinned_fallback_to_tcp_stays_and_keeps_its_warning(repo):
    repo.start(
        {"nodeLabels": {}, "serving": {"m": entry(slices=1)}}, table=racks(4, 4), kubernetes=node_list("r0n[1-4]")
    ).run("pin", "c")
    before = repo.generate().files("serving")
    repo.snapshot(
        kubernetes=node_list([node(f"r{rack}n{n}", resources={"rdma/ib": "8"}) for rack in (0, 1) for n in range(1, 5)])
    )
    assert repo.generate().files("serving") == before
    assert repo.findings("tcp-fallback")


def test_pin_keeps_a_fence_that_covers_part_of_a_domain(repo):
    rows = [
        ("b[1-3]", "s2", "l21", "rack-b", 8),
        ("c[1-4]", "s1", "l12", "rack-c", 8),
        ("d[1-3]", "s2", "l22", "rack-d", 8),
        ("e[1-3]", "s1", "l12", "rack-e", 8),
    ]
    serving = {
        "wide": entry(slices=1, prefill=ONE, decode=ONE, placement={"level": "tier-1"}),
        "tight": entry(slices=1, prefill={"replicas": 2, "gpus": 4}, decode={"gpus": 4}),
    }
    applied = repo.start({"nodeLabels": {}, "serving": serving}, table=table(*rows)).generate().applied()
    repo.run("pin", "c")
    assert repo.generate().applied() == applied


def test_an_inline_fence_outlives_a_domain_that_is_gone_but_not_one_that_is_short(repo):
    serve(repo, (4, 4, 4), m=entry(placement={"fence": "inline"})).run("pin", "c")
    before = repo.generate().commit().files("serving")
    assert "r2 no longer holds" in repo.snapshot(table=racks(4, 4, 3)).refused()
    assert repo.snapshot("--force", table=racks(4, 4)).generate().files("serving") == before
    assert "r2 can hold no slice" in repo.messages("domain-gone")
    assert "slice-loses-domain" in repo.risks()
    assert "r[1-2] no longer holds" in repo.snapshot("--force", table=racks(4)).refused()


def test_pin_holds_entries_that_fit_in_only_one_order(repo):
    serving = {
        "a": entry(decode=ONE | {"replicas": 2}, placement={"level": "tier-0"}),
        "b": entry(slices=3, prefill=ONE | {"replicas": 3}, decode=ONE, placement={"level": "tier-1"}),
        "c": entry(prefill={"replicas": 3, "gpus": 4}, decode={"gpus": 4}, placement={"mode": "kueue"}),
    }
    repo.start({"nodeLabels": {}, "kueue": {}, "serving": serving}, table=racks(4, 4, 9, 4, 3, 9, per_spine=2))
    applied = repo.generate().applied()
    repo.run("pin", "c")
    assert repo.generate().applied() == applied


def test_pin_keeps_a_domain_that_plain_replicas_share_with_a_slice(repo):
    sliced = entry(prefill=ONE | {"replicas": 2}, decode=ONE)
    applied = serve(repo, (5, 6, 9, 5, 4, 8, 9), a=sliced, b=aggregated(ONE | {"replicas": 2})).generate().applied()
    repo.run("pin", "c")
    assert repo.generate().applied() == applied

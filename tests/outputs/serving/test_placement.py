"""The proof of fit, fences and pins."""

from random import Random

import pytest

from tests.support.repo import entry, node, node_list, racks, table, templates

LEAF = "fabric.topograph.run/tier-0"
ONE = {"replicas": 1, "nodes": 1, "gpus": 8}


def serve(repo, sizes, **entries):
    return repo.start({"nodeLabels": {}, "kueue": {}, "serving": entries}, table=racks(*sizes))


def fenced(repo, name):
    """The racks with nodes that carry a set's fence."""
    return sorted(
        {
            host[:2]
            for host, metadata in repo.node_metadata().items()
            if f"topoform/serving.{name}" in metadata["labels"]
        }
    )


def test_native_slices_are_fenced_to_the_domains_that_hold_one(repo):
    (manifest,) = serve(repo, (4, 4, 3, 2), m=entry()).generate().sets()
    assert (manifest["spec"]["slices"], manifest["spec"]["placementPolicy"]) == (
        2,
        {"type": "ExclusiveSlice", "topology": LEAF},
    )
    assert all(
        template["spec"]["nodeSelector"] == {"topoform/serving.m": "true"} for template in templates(manifest).values()
    )
    assert fenced(repo, "m") == ["r0", "r1"]


def test_a_shortfall_says_what_is_needed_what_exists_and_what_would_fit(repo):
    message = serve(repo, (4, 4, 3, 2), m=entry(slices=3)).refused()
    for part in ("cluster.yaml:", "2 of 4 domains", "needed: 4 pods", "r2 (3 nodes, 24 GPUs)", "`slices: 2`"):
        assert part in message
    repo.generate(serving={"m": entry(slices=3, placement={"onShortfall": "warn"})})
    assert repo.findings("shortfall")
    assert fenced(repo, "m") == ["r0", "r1"]


def test_auto_is_the_tightest_level_that_fits(repo):
    repo.start({"nodeLabels": {}}, table=racks(2, 2, 2, 2, per_spine=2, nvlink=True))
    for roles, key in (
        ({"prefill": ONE, "decode": ONE}, "accelerator.topograph.run/domain"),
        ({}, "fabric.topograph.run/tier-1"),
    ):
        assert repo.generate(serving={"m": entry(**roles)}).sets()[0]["spec"]["placementPolicy"]["topology"] == key
    assert "`level: tier-1`" in repo.configure(serving={"m": entry(placement={"level": "tier-0"})}).refused()


def test_the_surge_needs_room_too(repo):
    small = entry(slices=1, decode=ONE)
    assert "an update needs 5 pods" in serve(repo, [3], m=small | {"rollout": {"maxSurge": 1}}).refused()
    assert "decode has 1 replica a slice and no surge" in repo.generate(serving={"m": small}).messages(
        "rollout-downtime"
    )


def test_small_pods_that_could_strand_a_large_one_do_not_fit(repo):
    mixed = entry(slices=1, prefill={"replicas": 4, "gpus": 2}, decode=ONE)
    assert "small pods can spread out" in serve(repo, [2], m=mixed).refused()
    assert fenced(repo.snapshot(table=racks(5)).generate(), "m") == ["r0"]


def test_entries_share_a_domain_only_if_it_holds_both(repo):
    serve(repo, [8], a=entry(slices=1), b=entry(slices=1)).generate()
    assert fenced(repo, "a") == fenced(repo, "b") == ["r0"]
    assert "shrink the other serving entries" in repo.snapshot(table=racks(7)).refused()
    repo.snapshot(table=racks(7, 4)).generate()
    assert (fenced(repo, "a"), fenced(repo, "b")) == (["r0"], ["r1"])


def test_exclusive_topology_keeps_other_sets_of_its_namespace_out(repo):
    alone = entry(slices=1, placement={"policy": "ExclusiveTopology"})
    assert "does not fit" in serve(repo, [8], a=alone, b=entry(slices=1)).refused()
    assert (
        repo.generate(serving={"a": alone, "b": entry(slices=1, namespace="other")}).sets()[0]["spec"][
            "placementPolicy"
        ]["type"]
        == "ExclusiveTopology"
    )


def test_a_wide_entry_is_fenced_out_of_a_tight_ones_rack(repo):
    serve(repo, (4, 2, 2), a=entry(slices=1), b=entry(slices=1)).generate()
    assert (fenced(repo, "a"), fenced(repo, "b")) == (["r0"], ["r1", "r2"])


def test_taints_selectors_resources_and_slinky_take_room_away(repo):
    pool = "karpenter.sh/nodepool"
    odd = [
        node("r0n4", taints=[{"key": "team", "effect": "NoSchedule"}]),
        node("r1n4", {pool: "slurm"}),
        node("r2n4", resources={"memory": "1Gi"}),
    ]
    nodes = node_list([*node_list("r[0-3]n[1-3],r3n4")["items"], *odd])
    model = entry(slices=1, resources={"requests": {"memory": "64Gi"}})
    sections = {"nodeLabels": {}, "slinky": {"nodeSelector": {pool: "slurm"}}, "serving": {"m": model}}
    assert fenced(repo.start(sections, table=racks(4, 4, 4, 4), kubernetes=nodes).generate(), "m") == ["r3"]
    assert fenced(
        repo.generate(serving={"m": model | {"tolerations": [{"key": "team", "operator": "Exists"}]}}), "m"
    ) == ["r0", "r3"]
    repo.generate(serving={"m": model | {"placement": {"fence": "inline"}}})
    affinity = templates(repo.sets()[0])["prefill", "worker"]["spec"]["affinity"]["nodeAffinity"]
    assert affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] == [
        {
            "matchExpressions": [
                {"key": LEAF, "operator": "In", "values": ["r3"]},
                {"key": pool, "operator": "NotIn", "values": ["slurm"]},
            ]
        }
    ]
    assert repo.generate(slinky={}).findings("shared-with-slinky")


def test_no_fence_warns_of_the_small_domains(repo):
    serve(repo, (4, 4, 3), m=entry(placement={"fence": "none"})).generate()
    assert "can get stuck in r2" in repo.messages("unfenced")
    assert all(
        template["spec"].keys().isdisjoint({"nodeSelector", "affinity"})
        for template in templates(repo.sets()[0]).values()
    )


def test_kueue_mode_has_one_pinned_set_a_slice(repo):
    sets = serve(repo, (4, 3, 4), m=entry(placement={"mode": "kueue"})).generate().sets()
    assert [
        (manifest["metadata"]["name"], manifest["spec"]["slices"], fenced(repo, manifest["metadata"]["name"]))
        for manifest in sets
    ] == [("m-0", 1, ["r0"]), ("m-1", 1, ["r2"])]
    assert "placementPolicy" not in sets[0]["spec"]
    assert all(role["metadata"]["labels"] == {"kueue.x-k8s.io/queue-name": "gpu"} for role in sets[0]["spec"]["roles"])
    notes = {key: template["metadata"]["annotations"] for key, template in templates(sets[0]).items()}
    assert {own["kueue.x-k8s.io/podset-required-topology"] for own in notes.values()} == {LEAF}
    assert [own.get("kueue.x-k8s.io/podset-group-name") for own in notes.values()] == [None, "decode", "decode"]


def test_colocate_group_is_one_unpinned_set_whose_groups_must_fit(repo):
    loose = entry(placement={"mode": "kueue", "colocate": "group", "level": "tier-0"})
    (manifest,) = serve(repo, (4, 4, 3), m=loose).generate().sets()
    assert (manifest["spec"]["slices"], fenced(repo, "m")) == (2, [])
    assert "not sure to find room" in repo.snapshot("--force", table=racks(*[1] * 12)).refused()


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


def test_the_readme_says_what_room_is_left(repo):
    text = serve(repo, (6, 4, 4), m=entry(kvBytesPerToken=327_680, rdmaResource="rdma/ib")).generate().text("README.md")
    assert "| any | r0 | 6 | 48 | 16 | 2 |\n| any | r1 | 4 | 32 | 0 | 0 |" in text
    assert "Estimate" in text
    assert "2.68 GB, which takes at least 6.7 ms over 8 links" in text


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


def test_kueue_slices_share_a_domain_when_told_to(repo):
    shared = entry(placement={"mode": "kueue", "domains": ["r0", "r0"]})
    serve(repo, [8], m=shared).generate()
    assert fenced(repo, "m-0") == fenced(repo, "m-1") == ["r0"]
    assert "does not fit" in repo.snapshot(table=racks(7)).refused()


def test_a_group_must_fit_in_one_flavor_and_in_its_quota(repo):
    nodes = node_list([node(f"r0n{n}", {"nvidia.com/gpu.product": "A" if n < 5 else "B"}) for n in range(1, 8)])
    sections = {
        "nodeLabels": {},
        "kueue": {"delivery": "objects"},
        "serving": {"m": entry(slices=1, placement={"mode": "kueue"})},
    }
    repo.start(sections, table=racks(7), kubernetes=nodes).generate()
    assert [
        name for name, metadata in repo.node_metadata().items() if "topoform/serving.m-0" in metadata["labels"]
    ] == [
        "r0n1",
        "r0n2",
        "r0n3",
        "r0n4",
    ]
    assert (
        "gpu-a has a quota of 18"
        in repo.configure(kueue={"delivery": "objects", "quota": {"nvidia.com/gpu": 32}}).refused()
    )


def test_nodes_too_small_or_off_the_networks_have_no_say(repo):
    networks = {"networking.gke.io.networks/rdma-0": "1"}
    nodes = [
        node(f"r{rack}n{n}", gpus=gpus, resources=offered)
        for rack, (gpus, offered) in enumerate([(8, networks), (8, {}), (1, {})])
        for n in range(1, 5)
    ]
    repo.start(
        {"nodeLabels": {}, "serving": {"m": entry(slices=1)}},
        table=racks(4, 4, 4, gpus=""),
        kubernetes=node_list(nodes),
    ).generate()
    assert (repo.topology()["plan"]["serving"]["m"]["transport"], fenced(repo, "m")) == ("gke", ["r0"])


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


def test_nodes_that_a_new_entry_takes_from_a_running_one_are_a_risk(repo):
    pair = {"prefill": ONE, "decode": ONE}
    wide = entry(slices=1, placement={"level": "tier-1"}, **pair)
    serve(repo, (2, 2, 2), wide=wide).generate().commit()
    (risk,) = repo.configure(serving={"wide": wide, "tight": entry(**pair)}).diff()["risks"]
    assert risk["message"].startswith("wide leaves r0n[1-2],r1n[1-2] to other entries; after the sync, delete all pods")


def test_an_inline_fence_outlives_a_domain_that_is_gone_but_not_one_that_is_short(repo):
    serve(repo, (4, 4, 4), m=entry(placement={"fence": "inline"})).run("pin", "c")
    before = repo.generate().commit().files("serving")
    assert "r2 no longer holds" in repo.snapshot(table=racks(4, 4, 3)).refused()
    assert repo.snapshot("--force", table=racks(4, 4)).generate().files("serving") == before
    assert "r2 can hold no slice" in repo.messages("domain-gone")
    assert "slice-loses-domain" in repo.risks()
    assert "r[1-2] no longer holds" in repo.snapshot("--force", table=racks(4)).refused()


def test_a_shortfall_offers_only_what_would_build(repo):
    a, b = (entry(slices=1, placement={"level": "tier-0", "domains": [rack]}) for rack in ("r0", "r1"))
    message = serve(repo, (4, 4, 4), a=a, b=b | {"slices": 2}).refused()
    assert "allows 1 domain for 2 slices" in message
    assert "add to placement.domains: there is room in r2;" in message
    repo.snapshot("--force", table=racks(8)).configure(serving={"m": entry(placement={"mode": "kueue"})})
    assert "`domains: [r0, r0]`" in repo.refused()
    assert "at most `gpus: 8`" in repo.configure(serving={"m": entry(slices=1, prefill={"gpus": 16})}).refused()


def test_a_toleration_that_runs_out_gives_no_room(repo):
    taint = {"key": "team", "effect": "NoExecute"}
    nodes = node_list([*node_list("r0n[1-4],r1n[1-3]")["items"], node("r1n4", taints=[taint])])
    given = taint | {"operator": "Exists", "tolerationSeconds": 60}
    sections = {"nodeLabels": {}, "serving": {"m": entry(slices=1, tolerations=[given])}}
    assert fenced(repo.start(sections, table=racks(4, 4), kubernetes=nodes).generate(), "m") == ["r0"]
    assert given in templates(repo.sets()[0])["prefill", "worker"]["spec"]["tolerations"]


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

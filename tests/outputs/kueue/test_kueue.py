import pytest

from tests.support.repo import entry, node, node_list, racks, table

HOSTNAME = "kubernetes.io/hostname"
GKE = [f"cloud.google.com/gce-topology-{level}" for level in ("block", "subblock", "host")]


def config(repo):
    return repo.documents("kueue/values.yaml")[0]["kueuePopulator"]["config"]


def levels(repo):
    return [level["nodeLabel"].partition("/")[2] for level in config(repo)["topology"]["levels"]]


def quota(repo):
    return {resource["name"]: resource["nominalQuota"] for resource in config(repo)["clusterQueue"]["resources"]}


def gke(name, *values):
    return node(name, {"cloud.google.com/gke-gpu": "true", **dict(zip(GKE, values, strict=False))})


def test_gkes_own_labels_give_the_values_of_the_lws_guide(repo):
    nodes = [gke("a", "b", "s", "h1"), gke("b", "b", "s", "h2"), gke("short", "b"), node("cpu", gpus=0)]
    repo.start({"kueue": {}}, kubernetes=node_list(nodes)).generate()
    assert config(repo) == {
        "topology": {"levels": [{"nodeLabel": key} for key in (*GKE, HOSTNAME)]},
        "resourceFlavor": {"nodeLabels": {"cloud.google.com/gke-gpu": "true"}},
        "clusterQueue": {
            "name": "gpu",
            "resources": [
                {"name": name, "nominalQuota": amount}
                for name, amount in (("cpu", "128"), ("memory", "1Ti"), ("nvidia.com/gpu", "16"))
            ],
        },
        "localQueue": {"name": "gpu"},
    }
    assert repo.findings("kueue-lacks-level")[0]["nodes"] == ["short"]


def test_with_our_labels_every_node_has_every_level(repo):
    repo.start(
        {"kueue": {}, "nodeLabels": {}}, table=table(("n1", "s", "l", "", 8), ("n[2-3]", "s", "", "", 8))
    ).generate()
    labels = [metadata["labels"] for metadata in repo.node_metadata().values()]
    assert len({own["fabric.topograph.run/tier-0"] for own in labels} - {""}) == 3
    assert all(own.items() >= config(repo)["resourceFlavor"]["nodeLabels"].items() for own in labels)


@pytest.mark.parametrize(
    ("domains", "expected"),
    [
        ("abcd", ["tier-1", "tier-0", "domain", "hostname"]),
        ("aaaa", ["tier-1", "domain", "tier-0", "hostname"]),
        ("abba", ["tier-1", "tier-0", "hostname"]),
    ],
    ids=["inside-a-leaf", "over-leaves", "across"],
)
def test_the_nvlink_domain_is_a_level_where_it_nests(repo, domains, expected):
    rows = [(f"n{n}", "s", f"l{n // 2}", domain, 4) for n, domain in enumerate(domains)]
    assert levels(repo.start({"kueue": {}, "nodeLabels": {}}, table=table(*rows)).generate()) == expected


def test_quota_covers_all_that_our_pods_request_and_can_be_set(repo):
    nodes = node_list(
        [node(f"r0n{n}", resources={"rdma/ib": "8", "example.com/x": "2", "cpu": "1500m"}) for n in range(1, 6)]
    )
    serving = {"m": entry(slices=1, placement={"mode": "kueue"}, resources={"limits": {"example.com/x": 1}})}
    repo.start(
        {"kueue": {"quota": {"memory": "0.5Ti"}}, "nodeLabels": {}, "serving": serving},
        table=racks(5),
        kubernetes=nodes,
    )
    assert quota(repo.generate()) == {
        "cpu": "7500m",
        "memory": "512Gi",
        "nvidia.com/gpu": "40",
        "example.com/x": "10",
        "rdma/ib": "40",
    }
    assert "needs 32 of nvidia.com/gpu" in repo.configure(kueue={"quota": {"nvidia.com/gpu": 16}}).refused()


def test_plain_objects_have_one_flavor_for_each_gpu_type(repo):
    nodes = node_list(
        [node(f"r0n{n}", {"nvidia.com/gpu.product": kind}) for n, kind in enumerate(["H100", "H100", "B200"], 1)]
    )
    repo.start(
        {"kueue": {"delivery": "objects", "namespaces": ["ml"]}, "nodeLabels": {}}, table=racks(3), kubernetes=nodes
    )
    objects = repo.generate().documents("kueue/objects.yaml")
    assert [(manifest["kind"], manifest["metadata"]["name"]) for manifest in objects] == [
        ("Topology", "gpu"),
        ("ResourceFlavor", "gpu-b200"),
        ("ResourceFlavor", "gpu-h100"),
        ("ClusterQueue", "gpu"),
        ("LocalQueue", "gpu"),
    ]
    assert [
        flavor["resources"][2]["nominalQuota"] for flavor in objects[3]["spec"]["resourceGroups"][0]["flavors"]
    ] == ["8", "16"]
    assert objects[2]["spec"]["nodeLabels"]["nvidia.com/gpu.product"] == "H100"


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"kueue": {}}, "no topology labels"),
        ({"nodeLabels": {}, "kueue": {"levels": ["tier-0", "tier-1"]}}, "widest first"),
        ({"nodeLabels": {}, "kueue": {"levels": [HOSTNAME, "tier-0"]}}, "hostname last"),
        ({"nodeLabels": {}, "kueue": {"levels": ["tier-5"]}}, "no Node has a label for the level tier-5"),
        ({"nodeLabels": {}, "kueue": {"chartVersion": "0.17.0"}}, "not supported"),
    ],
)
def test_what_kueue_could_not_use_is_an_error(repo, sections, message):
    assert message in repo.start(table=racks(2, 2)).configure(**sections).refused()


def test_a_new_node_or_rack_renames_no_flavor_and_breaks_no_pinned_level(repo):
    typed = [node(f"r0n{n}", {"nvidia.com/gpu.product": "H100"}) for n in range(1, 5)]
    repo.start(
        {"kueue": {"delivery": "objects"}, "nodeLabels": {}}, table=racks(4, nvlink=True), kubernetes=node_list(typed)
    ).run("pin", "c")
    wide = racks(4, nvlink=True) + "x1,s0,l1,wide,8\nx2,s0,l2,wide,8\n"
    repo.snapshot(table=wide, kubernetes=node_list([*typed, node("x1"), node("x2")])).generate()
    assert list(repo.topology()["plan"]["kueue"]["flavors"]) == ["gpu-h100"]
    assert repo.findings("kueue-lacks-type")[0]["nodes"] == ["x1", "x2"]

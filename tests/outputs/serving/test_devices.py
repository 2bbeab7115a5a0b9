"""GPUs and NICs: which count, how pods get them, and whether the weights fit."""

import subprocess

import pytest

from tests.support.repo import entry, node, node_list
from tests.support.serving import PRODUCT, cluster, containers, engine, fenced_nodes, guilty_line, pods

H100 = {PRODUCT: "NVIDIA-H100-80GB-HBM3"}
H200 = {PRODUCT: "NVIDIA-H200"}
GKE = {"resources": {"networking.gke.io.networks/rdma-0": "1"}}
SINGLE_NODES = {"prefill": {"gpus": 8}, "decode": {"gpus": 8}}


def labelled(labels):
    return lambda name: {"labels": labels}


def dra_node(name):
    return {"gpus": 0, "labels": {"nvidia.com/gpu.count": "8"}}


def requests_of(repo):
    return [found["spec"]["spec"]["devices"] for found in repo.documents("serving/m/resourceclaimtemplates.yaml")]


def test_nodes_that_offer_no_gpus_are_a_shortfall_whatever_is_declared(repo):
    message = cluster(repo, each=lambda name: {"gpus": 0}, sections={"nodes": {"gpus": 8}}).refused()
    assert "does not fit" in message
    assert "8 nodes (r0n[1-4],r1n[1-4]) with no nvidia.com/gpu on offer" in message
    assert len(fenced_nodes(repo.generate(serving={"m": entry(gpusFrom="dra")}))) == 8


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        ({"nvidia.com/gpu.replicas": "4"}, "time-sliced"),
        ({"cloud.google.com/gke-max-shared-clients-per-gpu": "4"}, "time-sliced"),
        ({PRODUCT: "NVIDIA-L4-SHARED"}, "time-sliced"),
        ({PRODUCT: "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"}, "MIG partitions"),
    ],
)
def test_only_whole_gpus_count(repo, labels, reason):
    message = cluster(repo, each=labelled(labels)).refused()
    assert "does not fit" in message
    assert reason in message


def test_a_server_of_one_gpu_may_take_a_mig_partition(repo):
    cluster(repo, each=labelled({PRODUCT: "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"}), prefill={}, decode={})
    assert len(fenced_nodes(repo.generate())) == 8


def test_a_group_stays_on_one_type_of_gpu(repo):
    cluster(repo, [6], lambda name: {"labels": H200 if name[-1] in "25" else H100}, slices=1).generate()
    assert fenced_nodes(repo) == ["r0n1", "r0n3", "r0n4", "r0n6"]
    assert "r0n[2,5]), with another type of GPU" in repo.messages("gpus-set-aside")
    repo.configure(serving={"m": entry(slices=1, placement={"fence": "inline"})})
    for template in pods(repo).values():
        assert "'operator': 'NotIn', 'values': ['r0n2', 'r0n5']" in str(template["spec"]["affinity"])
    assert len(fenced_nodes(repo.generate(serving={"m": entry(slices=1, **SINGLE_NODES)}))) == 6
    assert "another type" in repo.configure(serving={"m": entry(slices=1, decode={"nodes": 4, "gpus": 8})}).refused()


def test_each_domain_may_have_its_own_type(repo):
    cluster(repo, each=lambda name: {"labels": H200 if name < "r1" else H100})
    assert len(fenced_nodes(repo.generate())) == 8


def test_amd_gpus_need_an_image_for_them(repo):
    assert "built for CUDA" in cluster(repo, each=lambda name: {"gpus": 0, "resources": {"amd.com/gpu": "8"}}).refused()
    repo.configure(serving={"m": entry(image="vllm/vllm-openai-rocm:v0.35.0")})
    assert containers(repo)["prefill", "worker"]["resources"]["limits"] == {"amd.com/gpu": "8"}


@pytest.mark.parametrize(
    "state",
    [
        {"spec": {"unschedulable": True}},
        {"spec": {"taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]}},
        {"status": node("n")["status"] | {"conditions": [{"type": "Ready", "status": "False"}]}},
    ],
)
def test_a_cordoned_or_unready_node_warns_and_moves_nothing(repo, state):
    applied = cluster(repo, (4, 5)).generate().applied()
    nodes = [
        found | state if found["metadata"]["name"][-1] == "1" else found
        for found in node_list("r0n[1-4],r1n[1-5]")["items"]
    ]
    assert repo.snapshot(kubernetes=node_list(nodes)).generate().applied() == applied
    assert repo.messages("absent-capacity") == "m: r0 holds no slice without the cordoned or unready 1 node (r0n1)"


def test_a_slice_that_survives_no_failure_is_a_warning(repo):
    assert "has no node to spare" in cluster(repo, (5, 4)).generate().messages("no-spare-node")
    assert not repo.generate(serving={"m": entry(**SINGLE_NODES)}).findings("no-spare-node")


def test_nics_are_known_by_their_name(repo):
    name = "mellanox.com/shared_hca_rdma"
    cluster(repo, each=lambda _: {"resources": {name: "1k"}}, sections={"kueue": {"delivery": "objects"}})
    assert containers(repo)["prefill", "worker"]["resources"]["limits"][name] == "1"
    assert name in repo.text("kueue/objects.yaml")
    cluster(repo, each=lambda _: {"resources": {name: "1k", "rdma/ib": "8"}})
    assert containers(repo)["prefill", "worker"]["resources"]["limits"].keys() == {"nvidia.com/gpu", "rdma/ib"}


def test_an_unknown_device_is_named_in_the_hint(repo):
    cluster(repo, each=lambda name: {"resources": {"example.com/fast_nic": "8"}}).generate()
    hint = "if example.com/fast_nic gives RDMA, name it in `rdmaResource`"
    assert hint in repo.findings("tcp-fallback")[0]["hint"]
    assert hint in repo.configure(serving={"m": entry(transport="rdma")}).refused()


def test_dra_claims_take_the_place_of_the_resources(repo):
    cluster(repo, each=dra_node, gpusFrom="dra", rdmaDeviceClass="rdma.example.com")
    template = pods(repo)["prefill", "worker"]
    (claim,) = template["spec"]["resourceClaims"]
    assert engine(template)["resources"] == {"claims": [{"name": claim["name"]}]}
    name = repo.documents("serving/m/resourceclaimtemplates.yaml")[0]["metadata"]["name"]
    assert claim["resourceClaimTemplateName"] == name
    wanted = [{"deviceClassName": kind, "count": 8} for kind in ("gpu.nvidia.com", "rdma.example.com")]
    assert [request["exactly"] for request in requests_of(repo)[0]["requests"]] == wanted
    assert "the NICs of the class rdma.example.com" in repo.messages("not-proved")
    assert "does not fit" in repo.configure(serving={"m": entry(gpusFrom="dra", slices=3)}).refused()
    assert name not in repo.generate(serving={"m": entry(gpusFrom="dra")}).text("serving/m/resourceclaimtemplates.yaml")


def test_on_part_of_a_node_each_gpu_comes_with_its_nic(repo):
    cluster(repo, each=dra_node, gpusFrom="dra", rdmaDeviceClass="rdma", prefill={"gpus": 2}, decode={"gpus": 2})
    constraints = requests_of(repo.generate())[0]["constraints"]
    assert [constraint["requests"] for constraint in constraints] == [["gpu-0", "nic-0"], ["gpu-1", "nic-1"]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gpusFrom": "dra"}, "the device plugin offers"),
        ({"gpusFrom": "dra", "placement": {"mode": "kueue", "queue": "q"}}, "Kueue does not count DRA GPUs"),
        ({"rdmaDeviceClass": "rdma", "transport": "tcp"}, "the only way to the NICs"),
    ],
)
def test_what_dra_cannot_give(repo, changes, message):
    assert message in cluster(repo, **changes).refused()


@pytest.mark.parametrize(
    ("changes", "wrapped"),
    [
        ({}, True),
        (SINGLE_NODES, False),
        ({"gib": True, **SINGLE_NODES}, True),
        ({"gib": False}, False),
        ({"volumes": [{"name": "g"}], "volumeMounts": [{"name": "g", "mountPath": "/usr/local/gib"}]}, False),
    ],
)
def test_on_gke_groups_of_several_nodes_get_gib(repo, changes, wrapped):
    server = containers(cluster(repo, each=lambda name: GKE, **changes))["prefill", "worker"]
    assert (server["command"][0] == "bash", "topoform-gib" in str(server["volumeMounts"])) == (wrapped, wrapped)


def test_the_gib_shell_starts_the_engine_with_its_arguments_even_without_gib(repo):
    shell = containers(cluster(repo, each=lambda name: GKE))["prefill", "worker"]["command"][:-2]
    engine = ["bash", "-c", 'echo "$LD_LIBRARY_PATH|$0"', '{"a": 1}']
    done = subprocess.run(
        [*shell, *engine], env={"LD_LIBRARY_PATH": "/image"}, capture_output=True, text=True, check=True
    )
    assert done.stdout == '/usr/local/nvidia/lib64:/usr/local/gib/lib64:/image|{"a": 1}\n'


@pytest.mark.parametrize(
    ("labels", "changes", "fits"),
    [
        (H100, SINGLE_NODES, False),
        (H200, SINGLE_NODES, True),
        ({"nvidia.com/gpu.memory": "81559"}, SINGLE_NODES, False),
        (H200, {"args": ["--gpu-memory-utilization", 0.5]}, False),
        (H200, {"engine": "sglang", "args": ["--mem-fraction-static", 0.5]}, False),
        (H100, {"prefill": {"nodes": 2, "gpus": 8}}, True),
        (H100, {"prefill": {"nodes": 2, "gpus": 8, "dataParallel": 2}}, False),
        (H100, {"prefill": {"nodes": 2, "gpus": 8, "dataParallel": 16, "expertParallel": True}}, True),
    ],
)
def test_a_group_must_hold_the_weights(repo, labels, changes, fits):
    cluster(repo, each=labelled(labels), weights="671G", **changes)
    if fits:
        assert not repo.generate().findings("weights-unchecked")
    else:
        assert "a prefill group cannot hold 671G of weights" in repo.refused()
        assert guilty_line(repo, repo.refused()) == "weights: 671G"


def test_slices_keep_to_the_gpus_that_hold_the_weights(repo):
    cluster(repo, each=lambda name: {"labels": H100 if name < "r1" else H200}, weights="671G", slices=1, **SINGLE_NODES)
    assert {name[:2] for name in fenced_nodes(repo.generate())} == {"r1"}


def test_weights_that_cannot_be_checked_are_named(repo):
    assert "unknown GPU memory" in cluster(repo, weights="9T").generate().messages("weights-unchecked")
    cluster(repo, each=labelled(H100), weights="9T", args=["--cpu-offload-gb", 99]).generate()
    assert "offloads" in repo.messages("weights-unchecked")


@pytest.mark.parametrize(
    ("model", "warns"),
    [
        ("meta-llama/Llama-3.1-405B-Instruct", True),
        ("Qwen/Qwen3-235B-A22B", True),
        ("/models/ling-1t/", True),
        ("meta-llama/Llama-3.1-70B-Instruct", False),
        ("mistralai/Mixtral-8x22B-v0.1", False),
        ("example/model-500bit", False),
    ],
)
def test_without_weights_only_a_name_that_cannot_fit_at_any_precision_warns(repo, model, warns):
    cluster(repo, each=labelled(H100), model=model, prefill={}, decode={})
    assert bool(repo.generate().findings("model-too-large")) == warns

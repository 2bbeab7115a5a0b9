"""Entries beside Kueue's jobs, in Kueue's queues, and beside their own routers."""

import pytest

from tests.support.eks import eks_nodes
from tests.support.repo import entry, node, node_list, racks
from tests.support.serving import ONE, aggregated, cluster, fenced_nodes, guilty_line, pods, serve
from tests.support.workloads import check, job, pod
from topoform.model.hostlist import expand

QUEUED = {"mode": "kueue"}
CHANNEL = "compute-domain-default-channel.nvidia.com"
TRANSFER = "--kv-transfer-config"


def kueues_nodes(repo):
    return [name for name, metadata in repo.node_metadata().items() if "topoform/kueue" in metadata["labels"]]


def quota(repo):
    queue = repo.documents("kueue/values.yaml")[0]["kueuePopulator"]["config"]["clusterQueue"]
    return {resource["name"]: resource["nominalQuota"] for resource in queue["resources"]}


def test_no_job_can_take_the_one_rack_that_a_slice_needs(repo):
    cluster(repo, (4, 3, 3), sections={"kueue": {}}, slices=1).generate()
    assert (fenced_nodes(repo), kueues_nodes(repo)) == (expand("r0n[1-4]"), expand("r[1-2]n[1-3]"))
    assert {found["verdict"] for found in check(repo, job("train", 6, pod(), queue="gpu")).values()} == {"fits"}


def test_a_queued_entry_counts_only_on_what_is_left_to_kueue(repo):
    serve(repo, [8], m=entry(slices=1), q=entry(slices=1, placement=QUEUED)).generate()
    assert (fenced_nodes(repo), fenced_nodes(repo, "q-0")) == (expand("r0n[1-4]"), expand("r0n[5-8]"))
    assert "does not fit" in repo.snapshot(table=racks(7)).refused()


def test_a_fence_outside_kueues_nodes_stays_whole(repo):
    serve(repo, (8, 8, 2), m=entry(slices=1)).generate(kueue={"exclude": ["r[0-1]"]})
    assert fenced_nodes(repo) == expand("r[0-1]n[1-8]")


def test_an_inline_fence_keeps_whole_domains_unless_that_leaves_kueue_nothing(repo):
    sections = {"nodeLabels": {}, "kueue": {}, "serving": {"m": entry(slices=1)}}
    repo.start(sections, kubernetes=node_list(eks_nodes("n", 8, 2))).generate()
    assert kueues_nodes(repo) == ["n-1-0", "n-1-1"]
    assert "leaves Kueue no node" in repo.snapshot("--force", kubernetes=node_list(eks_nodes("n", 8))).refused()


def test_without_our_label_sharing_kueues_nodes_is_an_error(repo):
    repo.start({"kueue": {}, "serving": {"m": entry(slices=1)}}, kubernetes=node_list(eks_nodes("n", 4, 4)))
    assert "whose jobs could take the room that it needs" in repo.refused()
    repo.generate(serving={"m": entry(slices=1, placement=QUEUED)})


def test_a_claim_needs_the_name_that_kueue_maps_it_to_and_gets_a_quota_of_that(repo):
    cluster(repo, nvlink=True, sections={"kueue": {}}, placement=QUEUED)
    assert f"kueue.deviceClasses: {{{CHANNEL}: NAME}}" in repo.refused()
    mapped = {"deviceClasses": {CHANNEL: "example.com/channel"}}
    assert quota(repo.generate(kueue=mapped))["example.com/channel"] == "1000000000"
    assert {found["verdict"] for found in check(repo).values()} == {"fits"}
    too_few = mapped | {"quota": {"example.com/channel": 7}}
    assert "needs 8 of example.com/channel" in repo.configure(kueue=too_few).refused()
    assert repo.generate(kueue=None, serving={"m": entry(placement=QUEUED | {"queue": "q"})}).findings("kueue-dra")


SLOW_PROBE = {"spec": {"containers": [{"name": "vllm", "startupProbe": {"initialDelaySeconds": 1800}}]}}


@pytest.mark.parametrize("slow", [{"startupSeconds": 3600}, {"podTemplate": SLOW_PROBE}])
def test_a_start_that_outlasts_kueues_patience_is_an_error(repo, slow):
    assert "3600 seconds to start, and Kueue evicts it after 30m" in (
        serve(repo, (4, 4), m=entry(placement=QUEUED, **slow)).refused()
    )
    assert "after 59m59s" in repo.configure(kueue={"waitForPodsReady": {"timeout": "59m59s"}}).refused()
    repo.generate(kueue={"waitForPodsReady": {"timeout": "1h"}})
    repo.generate(kueue={"chartVersion": "0.16"})
    theirs = QUEUED | {"queue": "q"}
    assert "placement.wait" in repo.configure(kueue=None, serving={"m": entry(placement=theirs, **slow)}).refused()
    repo.generate(serving={"m": entry(placement=theirs | {"waitForPodsReady": {"timeout": "2h"}}, **slow)})


HALF = {"gpus": 4}
ON_HOST = {"engine": "sglang", "transport": "host-rdma", "placement": QUEUED}


@pytest.mark.parametrize(
    "serving",
    [
        {"m": entry(slices=1, prefill=HALF, decode=HALF, **ON_HOST)},
        {"m": aggregated(HALF | {"replicas": 2}, **ON_HOST)},
        {"m": aggregated(HALF, **ON_HOST), "other": aggregated(HALF, **ON_HOST)},
    ],
)
def test_pods_with_one_host_port_that_kueue_could_put_together_are_an_error(repo, serving):
    assert "both need the host port" in serve(repo, [4], **serving).refused()


@pytest.mark.parametrize(
    "model",
    [
        entry(slices=1, prefill=ONE, decode=HALF, **ON_HOST),
        entry(slices=1, prefill=HALF, decode=HALF, resources={"requests": {"cpu": 40}}, **ON_HOST),
        aggregated(HALF, **ON_HOST),
    ],
)
def test_pods_with_a_host_port_that_cannot_meet_pass_generate_and_check(repo, model):
    cluster(repo, [4], sections={"kueue": {}, "serving": {"m": model}}).generate().run("check")


def test_the_charts_flavor_tolerates_only_nvidias_taint(repo):
    taint = {"key": "amd.com/gpu", "effect": "NoSchedule"}
    nodes = node_list([node(f"r0n{n}", gpus=0, resources={"amd.com/gpu": "8"}, taints=[taint]) for n in (1, 2)])
    repo.start({"nodeLabels": {}, "kueue": {}}, table=racks(2, gpus=""), kubernetes=nodes).generate()
    template = pod()
    template["spec"]["containers"][0]["resources"] = {"limits": {"amd.com/gpu": 8}}
    train = job("train", 1, template, queue="gpu")
    assert check(repo, train)["train"]["verdict"] == "never"
    assert (
        check(repo.generate(kueue={"delivery": "objects", "namespaces": ["serving"]}), train)["train"]["verdict"]
        == "fits"
    )


def test_routers_that_request_cpu_count_unless_they_are_kept_off_the_gpu_nodes(repo):
    spec = {"containers": [{"name": "router", "resources": {"requests": {"cpu": 8}}}]}
    servers = {"resources": {"requests": {"cpu": 60}}}
    assert "beside up to 4 routers" in cluster(repo, router={"podTemplate": {"spec": spec}}, **servers).refused()
    cluster(repo, router={"podTemplate": {"spec": spec}}, resources={"requests": {"cpu": 30}}).generate().run("check")
    elsewhere = spec | {"nodeSelector": {"example.com/pool": "system"}}
    cluster(repo, router={"podTemplate": {"spec": elsewhere}}, **servers).generate()


def test_routers_may_request_what_no_source_counts(repo):
    router = {"podTemplate": {"spec": {"containers": [{"name": "router", "resources": {"requests": {"cpu": 8}}}]}}}
    model = entry(slices=1, prefill={"gpus": 4}, decode={"gpus": 8}, router=router)
    repo.start({"nodeLabels": {}, "serving": {"m": model}}, table=racks(2)).generate()
    assert "no source says how much cpu" in repo.run("check", status=1).stdout


@pytest.mark.parametrize("name", ["vllm", "router"])
def test_a_port_that_kubernetes_refuses_is_an_error_at_its_line(repo, name):
    patch = {"podTemplate": {"spec": {"containers": [{"name": name, "ports": [{"containerPort": 99999}]}]}}}
    message = cluster(repo, **({"router": patch} if name == "router" else patch)).refused()
    assert "refuses the port 99999" in message
    assert guilty_line(repo, message) in ("ports:", "- containerPort: 99999")


MOONCAKE = [TRANSFER, '{"kv_connector": "MooncakeConnector"}']
TOLD = {"args": ["--kv-connector", "mooncake"]}


@pytest.mark.parametrize("router", [{"enabled": False}, TOLD | {"image": "example.com/router:1"}])
def test_another_connector_suits_a_router_of_the_users(repo, router):
    assert "MooncakeConnector" in str(pods(cluster(repo, args=MOONCAKE, router=router)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"args": MOONCAKE}, "with MooncakeConnector no KV cache would move"),
        ({"args": MOONCAKE, "router": TOLD}, "no KV cache would move"),
        ({"router": TOLD}, "the servers speak nixl"),
        ({"decode": {"gpus": 8, "args": MOONCAKE}}, "different KV"),
    ],
)
def test_a_connector_that_the_router_or_the_other_role_does_not_speak_is_an_error(repo, changes, message):
    assert message in cluster(repo, **changes).refused()

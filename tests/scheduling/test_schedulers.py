"""Kueue's flavors, priorities and blind spots; KAI; and Volcano."""

import pytest

from tests.support.gangs import KAI_TOPOLOGY, by_kai, by_volcano, kai, pod_group, volcano_job
from tests.support.repo import Repo
from tests.support.workloads import (
    GPU,
    HOST,
    RACK,
    ROW,
    deployment,
    evaluate,
    flavor,
    job,
    job_set,
    kueue,
    lws,
    manifest,
    pod,
    priority_class,
    queue,
    rack_nodes,
    rules,
    selecting,
    start,
    verdicts,
)

NODES = rack_nodes(*[4] * 9, 2)
"""38 nodes of 8 GPUs, in 10 racks and 5 rows. The last rack is short."""
IN_A_RACK = {"kueue.x-k8s.io/podset-required-topology": RACK}
QUEUE = [*flavor("f"), *queue("q", {"f": 1000})]


def codes(*manifests, nodes=NODES):
    return {name: result.reason.code for name, result in evaluate(nodes, manifests).items()}


def code(*manifests, **options):
    return codes(*manifests, **options)["w"]


@pytest.mark.parametrize("queued", [lws("queued", 3, 1, pod(), queue="q"), lws("queued", 1, 3, pod(), queue="q")])
def test_a_workload_takes_only_the_room_that_its_quota_admits(queued):
    objects = [*flavor("f"), *queue("q", {"f": 8}), queued, deployment("w", 2, pod())]
    for order in (objects, objects[::-1]):
        assert codes(*order, nodes=rack_nodes(2, 2)) == {"queued": "over-quota", "w": "placed"}


def test_two_workloads_of_one_queue_take_its_quota_only_once():
    both = [deployment(name, 2, pod(), queue="q") for name in "ab"]
    assert code(*flavor("f"), *queue("q", {"f": 16}), *both, deployment("w", 36, pod())) == "placed"


def test_a_gang_cannot_count_on_the_nodes_of_a_flavor_whose_quota_others_may_take():
    """The short rack's flavor has quota to spare, and only the other has a rack that holds the gang."""
    flavors = [*flavor("short", {RACK: "r9"}), *flavor("long", {RACK: "r0"})]
    other = deployment("other", 1, pod(1, nodeSelector={RACK: "r0"}), queue="q")
    gang = job("w", 3, pod(annotations=IN_A_RACK), queue="q")
    assert code(*flavors, *queue("q", {"short": 100, "long": 25}), other, gang) == "placed"
    assert code(*flavors, *queue("q", {"short": 100, "long": 24}), other, gang) != "placed"


@pytest.mark.parametrize(("loose", "expected"), [(17, True), (18, False)])
def test_loose_pods_can_take_many_gangs_room_from_one_domain(loose, expected):
    """Two rows of 32 hold 16 gangs of 4. The first loose pod in a row costs one, and so do each four more."""
    nodes = rack_nodes(*[16] * 4)
    gangs = lws("w", 11, 4, pod(annotations={"kueue.x-k8s.io/podset-required-topology": ROW}), queue="q")
    assert (code(*QUEUE, gangs, deployment("loose", loose, pod()), nodes=nodes) == "placed") == expected


def test_replicas_go_on_to_the_next_flavor_when_the_quota_of_one_is_used():
    for levels in ((), (ROW, RACK, HOST)):
        objects = [
            *flavor("a", {RACK: "r0"}, levels),
            *flavor("b", {RACK: "r1"}, levels),
            *queue("q", {"a": 16, "b": 16}),
        ]
        assert [code(*objects, deployment("w", n, pod(), queue="q")) for n in (4, 5)] == ["placed", "over-quota"]


@pytest.mark.parametrize(("levels", "expected"), [((), "kueue-blind-spot"), ((ROW, RACK, HOST), "placed")])
def test_only_a_flavor_with_a_topology_is_passed_over_for_lack_of_nodes(levels, expected):
    objects = [*flavor("a", {RACK: "r9"}, levels), *flavor("b", {RACK: "r1"}, levels), *queue("q", {"a": 99, "b": 99})]
    assert code(*objects, job("w", 3, pod(), queue="q")) == expected
    assert code(*objects, job("w", 3, pod(nodeSelector={RACK: "r1"}), queue="q")) == "placed"


def test_each_resource_group_has_its_own_quota():
    cluster_queue, local = queue("q", {"f": 1000})
    flavors = [{"name": "any", "resources": [{"name": "cpu", "nominalQuota": 10}]}]
    del cluster_queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][1]
    cluster_queue["spec"]["resourceGroups"].append({"flavors": flavors})
    objects = [*flavor("f", levels=()), kueue("ResourceFlavor", "any"), cluster_queue, local]
    assert [code(*objects, job("w", n, pod(cpu=5), queue="q")) for n in (2, 3)] == ["placed", "over-quota"]


@pytest.mark.parametrize("levels", [(), (ROW, RACK, HOST)])
def test_a_higher_priority_evicts_in_a_queue_only_if_the_queue_says_so(levels):
    urgent = job("w", 2, pod(), queue="q")
    urgent["metadata"]["labels"]["kueue.x-k8s.io/priority-class"] = "urgent"
    given = [*flavor("f", levels=levels), deployment("service", 37, pod(), queue="q"), urgent]
    assert code(*given, *queue("q", {"f": 304})) == "priority-class-missing"
    given.append(kueue("WorkloadPriorityClass", "urgent") | {"value": 10})
    assert codes(*given, *queue("q", {"f": 304})) == {"service": "placed", "w": "over-quota"}
    evicting = queue("q", {"f": 304}, preemption={"withinClusterQueue": "LowerPriority"})
    assert codes(*given, *evicting) == {"service": "preempted", "w": "placed"}


def test_a_pods_priority_frees_no_node_for_a_gang():
    gang = job("w", 2, pod(priorityClassName="high"), queue="q")
    assert code(*QUEUE, priority_class("high", 10), deployment("filler", 37, pod()), gang) == "no-room"


def test_a_queue_that_reclaims_gets_its_own_quota_and_nodes_back():
    def both(**spec):
        queues = [*queue("own", {"f": 152}, cohortName="all", **spec), *queue("other", {"f": 152}, cohortName="all")]
        return codes(
            *flavor("f"), *queues, deployment("borrower", 38, pod(), queue="other"), job("w", 19, pod(), queue="own")
        )

    assert both() == {"borrower": "placed", "w": "over-quota"}
    assert both(preemption={"reclaimWithinCohort": "Any"}) == {"borrower": "borrowed-quota", "w": "placed"}


def test_a_job_that_kueue_may_admit_in_part_needs_only_its_least():
    def partial(least):
        return job("w", 50, pod(), queue="q", annotations={"kueue.x-k8s.io/job-min-parallelism": least})

    assert [code(*QUEUE, partial(least)) for least in ("38", "39", "50")] == ["placed", "no-room", "invalid-object"]


def test_a_workload_that_is_never_admitted_blocks_a_strict_queue():
    jobs = [job("huge", 39, pod(), queue="q"), job("w", 1, pod(), queue="q")]
    assert code(*QUEUE, *jobs) == "placed"
    assert code(*flavor("f"), *queue("q", {"f": 1000}, queueingStrategy="StrictFIFO"), *jobs) == "queue-blocked"


@pytest.mark.parametrize(("gpus", "expected"), [(4, "kueue-blind-spot"), (8, "placed")])
def test_kueue_can_put_two_pods_with_one_port_or_an_anti_affinity_on_one_node(gpus, expected):
    with_port = pod(gpus)
    with_port["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    assert code(*QUEUE, job("w", 2, with_port, queue="q")) == expected
    assert code(*QUEUE, job("w", 1, with_port, queue="q")) == "placed"
    assert code(*QUEUE, job("w", 1, with_port, queue="q"), deployment("other", 1, with_port)) == expected
    assert code(*QUEUE, job("w", 2, pod(gpus, **rules("w", apart=HOST)), queue="q")) == expected


def test_kueue_ignores_a_rule_that_reaches_across_nodes():
    assert code(*QUEUE, job("w", 2, pod(**rules("w", apart=RACK)), queue="q")) == "affinity-not-modelled"


@pytest.mark.parametrize(
    ("own", "expected"), [({ROW: "row0"}, "placed"), ({RACK: "r0"}, "kueue-blind-spot"), ({RACK: "r5"}, "kueue-leader")]
)
def test_kueue_places_a_leader_by_the_rules_of_its_workers(own, expected):
    together = {**IN_A_RACK, "kueue.x-k8s.io/podset-group-name": "g"}
    workers, leader = pod(annotations=together, nodeSelector={ROW: "row0"}), pod(0, 1, together, nodeSelector=own)
    assert code(*QUEUE, lws("w", 1, 3, workers, leader=leader, queue="q")) == expected


@pytest.mark.parametrize(
    ("gpus", "others", "expected"),
    [(8, [], "placed"), (4, [8], "placed"), (5, [], "kueue-blind-spot"), (8, [4, 4], "kueue-blind-spot")],
)
def test_without_the_hostname_level_kueue_sees_only_the_sum_of_a_rack(gpus, others, expected):
    objects = [*flavor("f", levels=(ROW, RACK)), *queue("q", {"f": 1000})]
    objects += [deployment(f"d{index}", 1, pod(size)) for index, size in enumerate(others)]
    assert code(*objects, job("w", 3, pod(gpus, annotations=IN_A_RACK), queue="q")) == expected


@pytest.mark.parametrize(
    ("workload", "cause"),
    [
        (job("w", 2, pod(), queue="q", annotations=IN_A_RACK), "only on a pod template"),
        (
            job("w", 2, pod(annotations={"kueue.x-k8s.io/podset-require-topology": RACK}), queue="q"),
            "has no annotation",
        ),
        (job("w", 2, pod(labels={"kueue.x-k8s.io/podset-required-topology": "rack"}), queue="q"), "not as a label"),
    ],
)
def test_a_topology_request_that_kueue_never_reads_is_not_a_fit(workload, cause):
    reason = evaluate(NODES, [*QUEUE, workload])["w"].reason
    assert (reason.code, cause in reason.message) == ("topology-ignored", True)


def with_annotations(workload, annotations):
    workload["metadata"]["annotations"] = annotations
    return workload


@pytest.mark.parametrize(
    ("sized", "most"),
    [
        (lambda n: job("w", n, by_kai(), annotations=kai("rack", **{"batch-min-member": n})), 4),
        (lambda n: job("w", n, by_kai(), annotations=kai(ROW, **{"batch-min-member": 7})), 8),
        (lambda n: job("w", n, by_kai(), together=False, annotations=kai(**{"batch-min-member": n})), 38),
        (lambda n: with_annotations(lws("w", n, 3, by_kai()), kai(RACK)), 9),
        (lambda n: with_annotations(job_set("w", a=(1, n, by_kai())), kai(ROW)), 8),
        (
            lambda n: with_annotations(
                lws(
                    "w",
                    1,
                    3 * n,
                    by_kai(annotations=kai(**{"segment-size": 3, "segment-topology-required-placement": RACK})),
                ),
                kai(ROW),
            ),
            2,
        ),
    ],
)
def test_kai_starts_a_gang_whole_in_one_domain(sized, most):
    assert [code(KAI_TOPOLOGY, sized(n)) for n in (most, most + 1)] == ["placed", "no-room"]


@pytest.mark.parametrize(
    ("workload", "expected"),
    [
        (job("w", 4, by_kai(), annotations=kai(RACK)), "bad-order"),
        (job("w", 1, by_kai(), annotations=kai("zone")), "no-such-level"),
        (job("w", 1, by_kai(), annotations=kai(RACK, topology="other")), "queue-not-shown"),
        (job("w", 1, by_kai(), annotations=kai(RACK, topology=None)), "topology-ignored"),
        (job("w", 1, by_kai(annotations=kai(RACK))), "topology-ignored"),
        (deployment("w", 2, by_kai(), annotations=kai(RACK)), "topology-ignored"),
        (job("w", 1, by_kai(0, annotations={"gpu-fraction": "0.5"})), "scheduler-not-modelled"),
        (job("w", 1, by_kai(labels={"kai.scheduler/queue": "theirs"})), "queue-not-shown"),
        (job("w", 1, by_kai(priorityClassName="train")), "placed"),
    ],
)
def test_what_kai_does_with_other_requests(workload, expected):
    assert code(KAI_TOPOLOGY, workload) == expected


def test_a_kai_queue_has_a_limit_and_a_lower_quota_for_what_is_never_evicted():
    def kai_queue(name, quota, limit, **spec):
        return manifest(
            "scheduling.run.ai/v2", "Queue", name, resources={"gpu": {"quota": quota, "limit": limit}}, **spec
        )

    queues = [kai_queue("team", 8, -1, parentQueue="all"), kai_queue("all", -1, 16)]
    template = by_kai(labels={"kai.scheduler/queue": "team"})
    assert [code(*queues, job("w", n, template)) for n in (2, 3)] == ["placed", "over-quota"]
    assert [code(*queues, deployment("w", n, template)) for n in (1, 2)] == ["placed", "over-quota"]


@pytest.fixture(scope="module")
def hypernodes(tmp_path_factory):
    """As we render them."""
    repo = start(Repo(tmp_path_factory.mktemp("volcano")), NODES, volcano={}).generate()
    return repo.documents("volcano/hypernodes.yaml")


@pytest.mark.parametrize(
    ("sized", "most"),
    [
        (lambda n: [volcano_job(n)], 38),
        (lambda n: [volcano_job(n, 1)], 4),
        (lambda n: [volcano_job(n, 7)], 8),
        (
            lambda n: [
                volcano_job(
                    3 * n,
                    None,
                    {"totalPartitions": n, "partitionSize": 3, "networkTopology": {"highestTierAllowed": 1}},
                )
            ],
            9,
        ),
        (
            lambda n: [
                volcano_job(
                    3 * n, 2, {"totalPartitions": n, "partitionSize": 3, "networkTopology": {"highestTierAllowed": 1}}
                )
            ],
            2,
        ),
        (
            lambda n: [
                pod_group(n, networkTopology={"highestTierAllowed": 1}),
                job("w", n, by_volcano(**{"scheduling.k8s.io/group-name": "g"})),
            ],
            4,
        ),
        (
            lambda n: [
                job(
                    "w",
                    n,
                    by_volcano(**{"volcano.sh/network-topology-highest-tier": "2"}),
                    annotations={"scheduling.volcano.sh/group-min-member": str(n)},
                )
            ],
            8,
        ),
    ],
)
def test_volcano_starts_a_gang_whole_under_one_hypernode(hypernodes, sized, most):
    assert [code(*hypernodes, *sized(n)) for n in (most, most + 1)] == ["placed", "no-room"]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([volcano_job(4, 1, minAvailable=2)], "bad-order"),
        ([volcano_job(4, 1, minAvailable=3)], "placed"),
        ([volcano_job(40, minAvailable=30)], "may-run-in-waves"),
        ([volcano_job(40, minAvailable=39)], "no-room"),
        ([volcano_job(2, minAvailable=3)], "invalid-object"),
        ([volcano_job(2, "no-such-tier")], "topology-ignored"),
        ([volcano_job(2, queue="theirs")], "queue-not-shown"),
        (
            [volcano_job(2, queue="t"), manifest("scheduling.volcano.sh/v1beta1", "Queue", "t", capability={GPU: 8})],
            "over-quota",
        ),
        ([job("w", 2, by_volcano(**{"scheduling.k8s.io/group-name": "g"}))], "scheduler-not-modelled"),
        ([pod_group(3), job("w", 2, by_volcano(**{"scheduling.k8s.io/group-name": "g"}))], "no-room"),
    ],
)
def test_what_volcano_does_with_other_requests(hypernodes, objects, expected):
    assert code(*hypernodes, *objects) == expected


def test_a_job_that_names_the_topologies_that_we_write_gets_a_verdict(repo):
    start(repo, rack_nodes(2, 2), kai={"name": "t"}, volcano={})
    for pods, expected in ((2, "fits"), (3, "never")):
        assert verdicts(repo, job("w", pods, by_kai(), annotations=kai(RACK, **{"batch-min-member": pods}))) == {
            "w": expected
        }
        assert verdicts(repo, volcano_job(pods, 1)) == {"w": expected}


def test_a_job_in_a_flavor_without_a_topology_may_run_in_waves():
    flavors = [*flavor("a", {RACK: "r9"}, ()), *flavor("b", {RACK: "r1"}, ()), *queue("q", {"a": 99, "b": 99})]
    assert code(*flavors, job("w", 5, pod(), together=False, queue="q")) == "may-run-in-waves"
    assert code(*QUEUE, job("w", 39, pod(), together=False, queue="q")) == "no-room"


@pytest.mark.parametrize(
    ("template", "size", "expected"),
    [
        (pod(2, labels={"version": "two"}), 2, "placed"),
        (pod(1), 2, "placed"),
        (pod(3), 2, "update-may-hang"),
        (pod(2), 3, "invalid-object"),
        (pod(2), 1, "invalid-object"),
        (pod(2, nodeSelector={ROW: "row0"}), 2, "invalid-object"),
    ],
)
def test_kueue_never_recounts_a_group_that_it_has_admitted(template, size, expected):
    def after_update(**more):
        old, new = lws("w", 1, 2, pod(2), **more), lws("w", 1, size, template, **more)
        return evaluate(NODES, [*QUEUE, new], before=[*QUEUE, old])["w"].reason.code

    assert (after_update(queue="q"), after_update()) == (expected, "placed")


def test_kueue_scales_a_stateful_set_only_to_or_from_nothing():
    def scaled(*sizes):
        old, new = (selecting("StatefulSet", "w", pod(), replicas=size, queue="q") for size in sizes)
        return evaluate(NODES, [*QUEUE, new], before=[*QUEUE, old])["w"].reason.code

    assert [scaled(0, 2), scaled(2, 3), scaled(2, 0)] == ["placed", "invalid-object", "placed"]


def test_a_gang_that_shares_its_gpus_with_pods_outside_kueue_is_told_of_the_race():
    def reason(other):
        return evaluate(NODES, [*QUEUE, job("w", 2, pod(), queue="q"), other])["w"].reason.message

    assert "just after Kueue has picked it" in reason(deployment("other", 1, pod()))
    assert "just after" not in reason(deployment("other", 1, pod(), queue="q")) + reason(deployment("other", 1, pod(0)))

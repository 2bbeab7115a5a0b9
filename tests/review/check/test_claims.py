"""DRA claims on devices that no snapshot shows."""

import pytest

from tests.support.repo import node
from tests.support.serving import cluster
from tests.support.workloads import RACK, ROW, check, deployment, job, manifest, pod, rack_nodes, start

CHECKED = {"check.topoform/claims-checked": "true"}
QUEUED = {"placement": {"mode": "kueue", "queue": "gpu"}, "sections": {"kueue": {}}}


def claiming(annotations):
    return pod(0, annotations=annotations, resourceClaims=[{"name": "c", "resourceClaimTemplateName": "t"}])


@pytest.mark.parametrize("more", [{}, QUEUED], ids=["direct", "queued"])
def test_an_entry_that_claims_nics_fits_once_its_hint_is_followed(repo, more):
    found = next(iter(check(cluster(repo, rdmaDeviceClass="rdma", **more)).values()))
    assert (found["verdict"], 'check.topoform/claims-checked: "true"' in found["hint"]) == ("unknown", True)
    cluster(repo, rdmaDeviceClass="rdma", podTemplate={"metadata": {"annotations": CHECKED}}, **more)
    assert "its DRA claims are taken on trust" in repo.run("check").stdout


def test_the_annotation_hides_no_gpus(repo):
    by_claim = rack_nodes(2, gpus=0, labels={"nvidia.com/gpu.count": "8"})
    start(repo, [*by_claim, node("plugin", {RACK: "r0", ROW: "row0"})], kueue={}, nodeLabels={})
    requests = [{"name": name, "exactly": {"deviceClassName": name, "count": 8}} for name in ("gpu.nvidia.com", "nic")]
    template = manifest("resource.k8s.io/v1", "ResourceClaimTemplate", "t", spec={"devices": {"requests": requests}})
    sized = [check(repo, template, deployment("w", n, claiming(CHECKED)))["w"]["verdict"] for n in (2, 3)]
    assert sized == ["fits", "never"]
    assert "give the ResourceClaimTemplate t" in check(repo, deployment("w", 1, claiming(CHECKED)))["w"]["hint"]
    assert "Kueue does not count" in check(repo, template, job("w", 1, claiming(CHECKED), queue="gpu"))["w"]["reason"]

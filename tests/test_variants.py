"""Locks the text that output/ does not: `init`'s files, reports, and variants that no example renders.

`make update-snapshots` accepts a deliberate change. If it alters an applied file, CHANGELOG.md must say so.
"""

import pytest

from tests.support.repo import entry, node, node_list, racks

GIT = "https://git.example.com/fleet.git"
TOPOLOGIES = {"fabric": {"clusterDefault": True}, "nvl": {"plugin": "topology/block", "nodes": ["r0*"]}}
ONE_NODE, TWO_NODES = {"nodes": 1, "gpus": 8}, {"nodes": 2, "gpus": 8}

# Each variant has its sections of cluster.yaml, and the files to lock.
VARIANTS = {
    "named-topologies": ({"slurm": {"topologies": TOPOLOGIES}}, "slurm/*"),
    "static-slinky": ({"slinky": {"mode": "static"}}, "slinky/values.yaml"),
    "patch": ({"nodeLabels": {}, "gitops": {"repo": GIT}}, "[gn]*/**/*.yaml"),
    "nfd": ({"nodeLabels": {"delivery": "nfd"}}, "nodes/*"),
    "kueue-objects": ({"nodeLabels": {}, "kueue": {"delivery": "objects", "namespaces": ["team"]}}, "kueue/*"),
    "kueue-0.16": ({"nodeLabels": {}, "kueue": {"chartVersion": "0.16.1"}}, "kueue/*"),
    "argocd-with-kueue": ({"nodeLabels": {"delivery": "nfd"}, "kueue": {}, "gitops": {"repo": GIT}}, "gitops/argocd.*"),
    "flux-with-nodes-and-slinky": (
        {"slinky": {}, "gitops": {"tool": "flux", "repo": GIT, "destination": "prod", "serviceAccount": "sync"}},
        "gitops/**/[fr]*.yaml",
    ),
    "vllm-across-nodes-on-nvlink": (
        {"nodeLabels": {}, "serving": {"m": entry(transport="nvlink", prefill=ONE_NODE, decode=TWO_NODES)}},
        "serving/m/disaggregatedsets.yaml",
    ),
    "sglang-on-rdma-with-an-inline-fence": (
        {
            "nodeLabels": {},
            "serving": {
                "m": entry(
                    engine="sglang", transport="rdma", prefill=ONE_NODE, decode=ONE_NODE, placement={"fence": "inline"}
                )
            },
        },
        "serving/m/disaggregatedsets.yaml",
    ),
}


def joined(root, *patterns):
    files = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    assert files
    return "".join(f"==> {path.relative_to(root)} <==\n{path.read_text()}" for path in files)


@pytest.mark.parametrize("variant", VARIANTS)
def test_output(repo, snapshot, variant):
    sections, pattern = VARIANTS[variant]
    names = ["r0n1", "r0n2", "r0n3", "r1n1", "r1n2", "r1n3", "r2n1"]
    nodes = node_list([node(name, resources={"rdma/ib": "8"}) for name in names])
    repo.start(sections, table=racks(3, 3, 1, nvlink=True), kubernetes=nodes).generate()
    assert joined(repo.out, pattern) == snapshot


def test_init_from_a_table(repo, snapshot):
    repo.run("init", "c", "--from", repo.file("racks.csv", racks(2)))
    assert joined(repo.root, "inventory/c/cluster.yaml", "overlays/c/*", "Makefile") == snapshot


def test_init_from_a_node_list(repo, snapshot):
    nodes = repo.file("nodes.json", node_list([node("gpu1", {"example.com/rack": "a"})]))
    repo.run("init", "c", "--from", nodes, "--level", "example.com/rack", "--include", "gpu*")
    assert joined(repo.root, "inventory/c/cluster.yaml") == snapshot


@pytest.mark.parametrize(
    ("runners", "line"), [(["self-hosted"], "runs-on: self-hosted\n"), (["a", "1"], 'runs-on: [a, "1"]\n')]
)
def test_init_writes_the_runners_into_the_refresh_workflow(repo, runners, line):
    repo.run("init", "--github", *(f"--runner={runner}" for runner in runners))
    assert line in (repo.root / ".github/workflows/topology-refresh.yaml").read_text()


@pytest.mark.parametrize(
    "command", ["diff", "diff --format markdown", "diff --format json", "show c", "show c r0n1 r2n1"]
)
def test_report(repo, snapshot, command):
    """A rack with a slice in it is lost, and another is added under a new spine."""
    sections = {"slurm": {"plugin": "topology/block"}, "nodeLabels": {}, "serving": {"m": entry()}}
    repo.start(sections, table=racks(4, 4, per_spine=2, nvlink=True)).generate().commit()
    repo.snapshot("--force", table=racks(4, 0, 4, per_spine=2, nvlink=True)).generate()
    assert repo.run(*command.split()).stdout == snapshot

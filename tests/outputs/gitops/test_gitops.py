import shutil

import pytest
import yaml

from tests.support.repo import racks

URL = "https://git.example.com/fleet.git"


def synced(repo, tool, sizes=(2,), **more):
    sections = {"nodeLabels": {}, "kueue": {}, "slinky": {}, "gitops": {"tool": tool, "repo": URL, **more}}
    objects = repo.start(sections, table=racks(*sizes)).generate().documents(f"gitops/{tool}.yaml")
    return {(one["kind"], one["metadata"]["name"].removeprefix("topoform-c-")): one for one in objects}


def test_argo_cd_syncs_in_waves_and_never_prunes_nodes(repo):
    apps = {name: one for (_, name), one in synced(repo, "argocd", destination="prod", path="infra/").items()}
    assert sorted(apps, key=lambda name: apps[name]["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"]) == [
        "guard",
        "nodes",
        "kueue",
        "overlay",
    ]
    nodes = apps["nodes"]["spec"]
    assert (nodes["source"]["path"], nodes["destination"], nodes["syncPolicy"]["automated"]["prune"]) == (
        "infra/output/c/nodes",
        {"name": "prod"},
        False,
    )
    assert {"ServerSideApply=true", "ClientSideApplyMigration=false"} <= set(nodes["syncPolicy"]["syncOptions"])
    assert all("finalizers" not in app["metadata"] for app in apps.values())
    assert apps["kueue"]["spec"]["sources"][0]["helm"]["valueFiles"] == ["$topoform/infra/output/c/kueue/values.yaml"]


def test_flux_orders_its_steps_and_carries_the_values(repo):
    objects = synced(repo, "flux", serviceAccount="tenants/sync")
    nodes = objects["Kustomization", "nodes"]["spec"]
    assert (nodes["prune"], nodes["deletionPolicy"], nodes["dependsOn"], nodes["serviceAccountName"]) == (
        False,
        "Orphan",
        [{"name": "topoform-c-guard"}],
        "sync",
    )
    assert nodes.keys().isdisjoint({"force", "wait"})
    assert objects["HelmRelease", "kueue"]["spec"]["values"] == repo.documents("kueue/values.yaml")[0]
    values = objects["ConfigMap", "slinky-values"]
    assert yaml.safe_load(values["data"]["values.yaml"]) == repo.documents("slinky/values.yaml")[0]
    assert (
        repo.documents("gitops/slinky/release.yaml")[0]["spec"]["valuesFrom"][0]["name"] == values["metadata"]["name"]
    )
    assert "system:serviceaccount:flux-system:sync" in repo.text("gitops/guard/policy.yaml")


def test_nfd_rules_are_a_step_of_their_own_that_prunes(repo):
    synced(repo, "flux")
    steps = repo.generate(nodeLabels={"delivery": "nfd"}).documents("gitops/flux.yaml")
    assert [(one["metadata"]["name"], one["spec"]["prune"]) for one in steps if one["kind"] == "Kustomization"] == [
        ("topoform-c-nfd", True),
        ("topoform-c-overlay", True),
    ]


def test_each_sync_unit_is_a_step(repo):
    paths = {
        one["spec"]["path"] for (_, name), one in synced(repo, "flux", (1100,)).items() if name.startswith("nodes")
    }
    assert paths == {f"./{folder.relative_to(repo.root)}" for folder in (repo.out / "nodes").iterdir()}


def test_one_object_bootstraps_the_fleet_and_follows_its_members(repo):
    synced(repo, "argocd")
    shutil.copytree(repo.root / "inventory/c", repo.root / "inventory/d")
    assert "same destination" in repo.run("generate").stderr
    (bootstrap,) = repo.documents("../_fleet/bootstrap-argocd.yaml")
    members = repo.documents(f"../../{bootstrap['spec']['source']['path']}/clusters.yaml")
    assert [one["spec"]["source"]["path"] for one in members] == ["output/c/gitops", "output/d/gitops"]
    shutil.rmtree(repo.root / "inventory/d")
    repo.generate(gitops=None)
    assert [path.name for path in (repo.root / "output").iterdir()] == ["c"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"repo": "https://me:pw@x/r.git"}, "holds a credential"),
        ({"repo": URL, "path": "../x"}, "inside the repository"),
    ],
)
def test_bad_settings_are_refused(repo, settings, message):
    text = repo.start(table=racks(1)).configure(gitops=settings).refused()
    assert message in text
    assert "pw" not in text.replace(str(repo.root), "")

"""The live cluster against output/. It only reads."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from topoform.clients.kube import Access, Kube
from topoform.formats.text import read_text
from topoform.formats.yaml_reader import read_yaml
from topoform.inventory.cluster import ClusterConfig
from topoform.model import labels
from topoform.model.errors import bad_input
from topoform.model.hostlist import brief
from topoform.review.slurm_drift import slurm_drift
from topoform.workspace.output import read_manifest
from topoform.workspace.repository import Repository

_Wanted = dict[str, dict[str, dict[str, str]]]  # for each Node, its labels and its annotations


def find_drift(repository: Repository, cluster: str, access: Access, slurm_file: str | None) -> list[str]:
    inventory, output = repository.inventory(cluster), repository.output(cluster)
    found = list(slurm_drift(output, slurm_file)) if slurm_file else []
    if slurm_file and not (access.kubeconfig or access.context):
        return found
    if kubernetes_files(output):
        own = next(
            (source.options for source in inventory.sources.values() if isinstance(source.options, Access)), Access()
        )
        kube = Kube(Access(kubeconfig=access.kubeconfig or own.kubeconfig, context=access.context or own.context))
        found += kubernetes_drift(output, inventory.config, kube)
    elif not slurm_file:
        hint = "run `topoform generate`; for Slurm, give the installed file with --slurm-file"
        raise bad_input("there are no Node labels or ConfigMap here to compare", hint, file=str(output))
    return found


def kubernetes_files(output: Path) -> list[Path]:
    paths = [path for path in sorted(read_manifest(output)) if not path.endswith("kustomization.yaml")]
    return [output / path for path in paths if path.startswith("nodes/") or path == "slinky/configmap.yaml"]


def kubernetes_drift(output: Path, config: ClusterConfig, kube: Kube) -> Iterator[str]:
    objects = [d.value for path in kubernetes_files(output) for d in read_yaml(read_text(path), str(path))]
    try:
        wanted = _wanted(objects)
        maps = [
            (one["metadata"]["namespace"], one["metadata"]["name"], dict(one["data"]))
            for one in objects
            if one["kind"] == "ConfigMap"
        ]
    except (KeyError, TypeError, ValueError):
        raise bad_input(
            "a file here is not as Topoform wrote it", "run `topoform generate`", file=str(output)
        ) from None
    if wanted:
        yield from _node_drift(
            wanted, {node["metadata"]["name"]: node["metadata"] for node in kube.items("/api/v1/nodes")}, config
        )
    for namespace, name, data in maps:
        yield from _map_drift(kube, namespace, name, data, required=True)
        if config.slinky and config.slinky.delivery == "values":  # the copy that slurmctld really reads
            release = config.slinky.release if "slurm" in config.slinky.release else f"{config.slinky.release}-slurm"
            yield from _map_drift(kube, namespace, f"{release}-config-extra", data, required=False)


def _wanted(objects: list[Any]) -> _Wanted:
    wanted: _Wanted = {}
    for one in objects:
        if one["kind"] == "Node":
            wanted[one["metadata"]["name"]] = {
                field: dict(one["metadata"][field]) for field in ("labels", "annotations")
            }
        for rule in one["spec"]["rules"] if one["kind"] == "NodeFeatureRule" else ():
            marks = {field: dict(rule.get(field, {})) for field in ("labels", "annotations")}
            wanted |= dict.fromkeys(rule["matchFeatures"][0]["matchExpressions"]["nodename"]["value"], marks)
    return wanted


def _node_drift(wanted: _Wanted, live: Mapping[str, Any], config: ClusterConfig) -> Iterator[str]:
    def is_ours(key: str) -> bool:
        return config.node_labels.owns(key) if config.node_labels else key.startswith(labels.OUR_PREFIX)

    faults: dict[str, list[str]] = defaultdict(list)  # nodes with the same fault share a line
    for name in sorted(wanted.keys() - live.keys()):
        faults["not in the cluster"].append(name)
    for name, metadata in sorted(live.items()):
        marks, have = wanted.get(name, {}), metadata.get("labels") or {}
        for field, values in marks.items():
            for key, value in values.items():
                if (found := (metadata.get(field) or {}).get(key)) != value:
                    faults[
                        f"{field[:-1]} {key} is {'missing' if found is None else repr(found)}, and should be {value!r}"
                    ].append(name)
        if marks.get("labels") or labels.MANAGED in have:
            for key in filter(is_ours, sorted(have.keys() - marks.get("labels", {}).keys())):
                faults[f"label {key} should be gone"].append(name)
    yield from (f"Node {brief(names)}: {fault}" for fault, names in faults.items())


def _map_drift(kube: Kube, namespace: str, name: str, data: Mapping[str, str], required: bool) -> Iterator[str]:
    live = kube.get(f"/api/v1/namespaces/{quote(namespace, safe='')}/configmaps/{quote(name, safe='')}")
    if live is None:
        yield from [f"ConfigMap {namespace}/{name}: not in the cluster"] if required else []
        return
    for key, text in data.items():
        if (found := (live.get("data") or {}).get(key)) is None or found.strip() != text.strip():
            yield f"ConfigMap {namespace}/{name}: {key} {'is missing' if found is None else 'differs'}"

"""Slinky's topology file, as a ConfigMap and as values for the Slurm chart."""

from collections.abc import Iterator

from topoform.engines.objects import Object, manifest, present, yaml_file
from topoform.engines.slurm import topology_text
from topoform.model.artifact import Artifact
from topoform.model.errors import bad_input
from topoform.plan import Plan
from topoform.plan.slinky import SlinkyPlan

SERVER_SIDE = {"argocd.argoproj.io/sync-options": "ServerSideApply=true"}  # client-side apply fails near 256 KiB
_MAX_BYTES = 1 << 20
_OPERATOR_MAX_NODES = 1024


def render(plan: Plan) -> Iterator[Artifact]:
    if plan.slinky:
        yield yaml_file("slinky/configmap.yaml", [config_map(plan.slinky)], resource=True)
        yield yaml_file("slinky/values.yaml", [values(plan.slinky)])


def config_map(slinky: SlinkyPlan) -> Object:
    config = slinky.config
    return manifest(
        "v1", "ConfigMap", config.config_map_name, config.namespace, annotations=SERVER_SIDE, data=_files(slinky)
    )


def values(slinky: SlinkyPlan) -> Object:
    """Only keys of maps, which Helm merges with the user's own. A string such as extraConf would replace theirs."""
    needed = len(slinky.workers) + len(slinky.workers) // 10
    settings = {
        "TopologyPlugin": None if slinky.slurm.as_yaml else slinky.slurm.topologies[0].plugin,
        "MaxNodeCount": str(1 << needed.bit_length()) if needed > _OPERATOR_MAX_NODES else None,
    }
    return {
        "configFiles": _files(slinky),
        "controller": present({"inplaceReconfigure": True, "extraConfMap": present(settings)}),
    }


def _files(slinky: SlinkyPlan) -> dict[str, str]:
    name, text = slinky.slurm.file_name, topology_text(slinky.slurm)
    check_size(len(name) + len(text), slinky.config.mode == "static")
    return {name: text}


def check_size(size: int, static: bool) -> None:
    if size > _MAX_BYTES:
        smaller = "drop tiers with slurm.trimTiers, or narrow slinky.nodeSelector"
        hint = "use `slinky.mode: dynamic`, whose file lists no nodes" if static else smaller
        raise bad_input(f"Slinky's ConfigMap would hold {size:,} bytes, and the limit is 1 MiB", hint, key=("slinky",))

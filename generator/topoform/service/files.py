"""The engines whose result is a file: `slurm` and `graph`."""

import json
import re

from topoform.engines.slurm import topology_text
from topoform.model import labels
from topoform.model.errors import bad_input
from topoform.model.topology import Topology
from topoform.plan.slurm import plan_slurm
from topoform.providers.remote import Remote, targets
from topoform.service.config import Site, inside
from topoform.service.job import slurm_section
from topoform.service.params import GraphParams, SlurmParams
from topoform.workspace.disk import write_files

DONE = "OK\n"


def slurm(params: SlurmParams, topology: Topology, site: Site) -> str:
    members = {
        name: _partition(one.partition) for name, one in params.topologies.items() if one.partition and not one.nodes
    }
    text = topology_text(plan_slurm(slurm_section(params, site.config.slurm_version, members), topology))
    if (
        params.topology_config_path
        and all(node.name == node.id for node in topology.nodes)
        and any(f.code == "unnamed" for f in topology.findings)
    ):
        raise bad_input(
            "no node's name is known, so Slurm would match nothing in the file", "list the instances in `nodes`"
        )
    with site.writing:
        result = _deliver(text, params, site)
        if params.reconfigure:
            targets(Remote())[0].run(["scontrol", "reconfigure"])
    return result


def graph(params: GraphParams, topology: Topology, site: Site) -> str:
    instances = [
        {
            "id": node.id or node.name,
            "network_layers": node.path[::-1],
            "labels": (node.labels or {})
            | {
                key: value
                for key, value in ((labels.DOMAIN, node.domain), (labels.SUB_DOMAIN, node.sub_domain))
                if value
            },
        }
        for node in topology.nodes
    ]
    with site.writing:
        return _deliver(json.dumps({"instances": instances}, indent=2) + "\n", params, site)


def _deliver(text: str, params: GraphParams, site: Site) -> str:
    if not params.topology_config_path:
        return text
    folder = site.permissions.write_under
    if not folder or not (path := inside(folder, params.topology_config_path)) or path.is_dir():
        raise bad_input("topologyConfigPath is not a file that the server may write", "check the path")
    write_files({path: text.encode()})
    return DONE


def _partition(name: str) -> list[str]:
    shown = targets(Remote())[0].run(["scontrol", "show", "partition", name]).stdout
    if not (match := re.search(r"(?<!\w)Nodes=([^\s(]\S*)", shown)):
        raise bad_input(f"the partition {name} has no nodes", "check it with `scontrol show partition`")
    return [match[1]]

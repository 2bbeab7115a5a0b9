"""Clusters for serving entries, and what their pods come to."""

from tests.support.outside import ROOT
from tests.support.repo import entry, node, node_list, racks, templates

ONE = {"replicas": 1, "nodes": 1, "gpus": 8}
SURGE = {"maxSurge": 1, "maxUnavailable": 0}
NO_SURGE = {"maxSurge": 0, "maxUnavailable": 1}
PRODUCT = "nvidia.com/gpu.product"
_RECIPE_NODES = {
    "wide-ep": (5, 8, 8, {PRODUCT: "NVIDIA-H200"}),
    "gb200": (18, 4, 4, {PRODUCT: "NVIDIA-GB200", "kubernetes.io/arch": "arm64", "nvidia.com/gpu.clique": "f.1"}),
    "host-network": (5, 8, 0, {PRODUCT: "NVIDIA-H100-80GB-HBM3", "example.com/pool": "inference"}),
}
RECIPES = list(_RECIPE_NODES)


def start_recipe(repo, name):
    """One of docs/recipes, as it stands, on a cluster made for it."""
    count, gpus, networks, labels = _RECIPE_NODES[name]
    labels = labels | {"cloud.google.com/gce-topology-block": "block-a"}
    offered = {f"networking.gke.io.networks/rdma-{number}": "1" for number in range(networks)}
    offered |= {"ephemeral-storage": "2Ti", "memory": "2Ti"}
    repo.file("inventory/c/cluster.yaml", (ROOT / f"docs/recipes/{name}.yaml").read_text())
    return repo.snapshot(kubernetes=node_list([node(f"n{n}", labels, gpus, offered) for n in range(count)]))


def cluster(repo, sizes=(4, 4), each=lambda name: {}, nvlink=False, sections=None, **changes):
    """Racks with the entry `m`. `each` gives the arguments of `node` for a node's name."""
    names = [f"r{rack}n{number}" for rack, size in enumerate(sizes) for number in range(1, size + 1)]
    nodes = node_list([node(name, **each(name)) for name in names])
    config = {"nodeLabels": {}, "serving": {"m": entry(**changes)}, **(sections or {})}
    return repo.start(config, table=racks(*sizes, gpus="", nvlink=nvlink), kubernetes=nodes)


def pods(repo):
    return templates(repo.generate().sets()[0])


def engine(template):
    return next(found for found in template["spec"]["containers"] if found["name"] in ("vllm", "sglang"))


def containers(repo):
    return {key: engine(template) for key, template in pods(repo).items()}


def router_pod(repo):
    return repo.generate().documents("serving/m/routers.yaml")[0]["spec"]["template"]


def flag(container, name):
    return container["args"][container["args"].index(name) + 1]


def env(container):
    return {variable["name"]: variable.get("value", variable.get("valueFrom")) for variable in container["env"]}


def fenced_nodes(repo, name="m"):
    return [host for host, marks in repo.node_metadata().items() if f"topoform/serving.{name}" in marks["labels"]]


def guilty_line(repo, message):
    """The line of cluster.yaml that the first error points at."""
    number = int(message.split("cluster.yaml:")[1].split(":")[0])
    return repo.config_file.read_text().splitlines()[number - 1].strip()


def serve(repo, sizes, **entries):
    """Racks with these entries, and with Kueue if one of them runs through it."""
    queued = any(own.get("placement", {}).get("mode") == "kueue" for own in entries.values())
    return repo.start({"nodeLabels": {}, "kueue": {} if queued else None, "serving": entries}, table=racks(*sizes))


def fenced(repo, name):
    """The racks with nodes that carry a set's fence."""
    return sorted({host[:2] for host in fenced_nodes(repo, name)})


def random_entry(random, placements):
    def role():
        return {
            "replicas": random.randint(1, 2),
            "nodes": random.choice([1, 1, 2]),
            "gpus": random.choice([1, 2, 4, 4]),
        }

    more = {
        "rollout": random.choice([{}, {}, {"maxSurge": 1}]),
        "resources": {"requests": {"cpu": random.choice([1, 24])}},
    }
    return entry(
        slices=random.randint(1, 2), prefill=role(), decode=role(), placement=random.choice(placements), **more
    )


def aggregated(role=None, **changes):
    """An entry whose groups each serve whole requests."""
    return {"model": "example/model", "namespace": "serving", "aggregated": role or {}, **changes}


def random_aggregated(random, placements):
    role = {"replicas": random.randint(1, 3), "nodes": random.choice([1, 2]), "gpus": random.choice([1, 2, 4, 4])}
    rollout = random.choice([{}, {}, {"maxSurge": 1}, {"maxSurge": 1, "maxUnavailable": 0}])
    return aggregated(role, placement=random.choice(placements), rollout=rollout)

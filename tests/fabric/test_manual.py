"""The example of docs/infiniband.md."""

from tests.support.docs import blocks
from tests.support.fabric import Fabric


def test_the_page_shows_what_is_printed(repo):
    topology_conf, warnings = blocks("docs/infiniband.md", "text")
    units = {"a": range(1, 5), "b": range(5, 9)}
    leaves = {unit: [f"leaf-{unit}{rail}" for rail in range(4)] for unit in units}
    hosts = {f"gpu{number}": leaves[unit] for unit, numbers in units.items() for number in numbers}
    fabric = Fabric.of(hosts, {leaf: ["spine-1", "spine-2"] for leaf in leaves["a"] + leaves["b"]})
    repo.run("init", "prod", "--from", repo.file("fabric.txt", fabric.dump()), "--include", "gpu*")
    conf = repo.root / "output/prod/slurm/topology.conf"
    repo.generate()
    assert conf.read_text() == topology_conf

    fabric.remove(fabric.adapter("gpu2 mlx5_3"))
    miswired = fabric.adapter("gpu7 mlx5_0")
    fabric.unplug(miswired, 1)
    fabric.connect(fabric.switch("leaf-a0"), miswired)
    assert repo.run("snapshot", "prod", "--from", repo.file("later.txt", fabric.dump())).stderr.endswith(warnings)
    repo.generate()
    assert conf.read_text() == topology_conf

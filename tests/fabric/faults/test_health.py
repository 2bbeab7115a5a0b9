"""What is a fault, and what only looks like one."""

import pytest

from tests.support.fabric import Fabric, guid_of
from tests.support.sketch import leaves, place


def found(repo, fabric):
    findings = repo.start(infiniband=fabric.dump()).generate().findings()
    return [(finding.get("severity", "warning"), finding["message"]) for finding in findings]


def slowed(ports_of, speed, fabric=None):
    """In a fabric whose leaves have hosts on the ports 1 to 6, and uplinks on 7 to 10."""
    fabric = fabric or Fabric.fat_tree(pods=1, units=4, rails=2)
    for switch, ports in ports_of.items():
        for port in ports:
            fabric.slow(guid_of(switch), port, speed)
    return fabric


@pytest.mark.parametrize(
    ("ports_of", "speed"),
    [
        pytest.param({"leaf-000-0": [3, 4]}, "2xNDR", id="a split cable"),
        pytest.param({"leaf-000-0": [3], "leaf-000-1": [3]}, "2xNDR", id="a host on halves"),
        pytest.param({"leaf-000-0": range(1, 11)}, "2xNDR", id="a split leaf"),
        pytest.param({f"leaf-00{u}-{r}": range(1, 11) for u in (0, 1) for r in (0, 1)}, "4xHDR", id="a generation"),
        pytest.param({f"leaf-00{u}-{r}": range(1, 7) for u in range(4) for r in (0, 1)}, "4xHDR", id="every host"),
    ],
)
def test_slower_by_design(repo, ports_of, speed):
    assert found(repo, slowed(ports_of, speed)) == []


@pytest.mark.parametrize(
    ("ports_of", "subject"),
    [
        ({"leaf-000-0": [3], "leaf-000-1": [3]}, "all 2 links of gpu00002"),
        ({"leaf-000-0": range(1, 7)}, "all 6 host links of leaf-000-0"),
        ({"leaf-000-0": range(7, 11)}, "all 4 uplinks of leaf-000-0"),
        ({"spine-000-02": range(1, 9)}, "all 8 downlinks of spine-000-02"),
    ],
)
def test_a_device_that_is_slow_throughout_is_one_finding(repo, ports_of, subject):
    ((severity, message),) = found(repo, slowed(ports_of, "4xHDR"))
    assert (severity, message.partition(":")[0]) == ("warning", f"{subject} run at 4xHDR, where others run at 4xNDR")


@pytest.mark.parametrize(("speed", "expected"), [("4xEDR", ["note"]), ("2xNDR", [])])
def test_a_host_that_is_as_fast_as_its_kind(repo, speed, expected):
    fabric = Fabric.of({name: ["L"] for name in ("gpu1", "gpu2", "gpu3", "login")})
    assert [severity for severity, _ in found(repo, slowed({"L": [4]}, speed, fabric))] == expected


def test_three_cables_on_each_others_rails():
    assert place({"n[0-2]": "A B C", "n3": "B C A"}).messages() == [
        "n3 has 3 cables on each other's rails: move mlx5_0 to A port 4, mlx5_2 to C port 4, mlx5_1 to B port 4"
    ]


def test_a_host_that_numbers_its_adapters_otherwise_has_no_swap():
    assert place({"n[0-2]": "A B C", "n3": "mlx5_1=A mlx5_2=B mlx5_3=C"}).messages() == []


def test_a_storage_cable_does_not_stand_in_for_a_dead_one():
    placed = place({"n[0-2]": "A B C", "n3": "A B - X", "x[0-3]": "X"})
    assert [finding.code for finding in placed.findings] == ["missing-cable", "stray-cable"]


def test_a_small_leaf_may_have_few_uplinks():
    uplinks = {"L[0-2]": "S T S T", "L3": "S T"}
    assert place(leaves(3, hosts=4) | {"m[0-1]": "L3"}, uplinks).messages() == []
    assert place(leaves(4, hosts=4), uplinks).messages() == [
        "L3 has 2 uplinks where its peers have 4: it lacks 1 to S, 1 to T"
    ]


def test_leaves_of_another_kind_set_no_standard():
    assert place(leaves(3, hosts=2) | {"m[0-1]": "store"}, {"L[0-2]": "S T", "store": "U"}).messages() == []


def test_a_leaf_with_no_host_is_no_core():
    pods = {"L[0-1]": "S0 S1", "L[2-3]": "S2 S3", "L[4-5],idle": "S4 S5", "S[0-5]": "C0 C1", "dark": "S0 S1 S0"}
    assert place(leaves(6, hosts=2), pods).messages() == []


def test_a_management_leaf_on_a_core_takes_no_uplink_from_the_spines(repo):
    fabric = Fabric.fat_tree()
    fabric.connect(fabric.switch("mgmt"), guid_of("core-01-01"))
    fabric.connect(guid_of("mgmt"), fabric.adapter("ufm mlx5_0"))
    assert not repo.start(infiniband=fabric.dump()).generate().findings("missing-uplink")


def test_oversubscription_is_in_the_readme_and_in_show(repo):
    fabric = slowed({"leaf-001-1": [7]}, "4xHDR")
    fabric.connect(guid_of("leaf-002-0"), fabric.adapter("localhost HCA-1"))
    readme = repo.start(infiniband=fabric.dump()).generate().text("README.md").replace("\\", "")
    assert "| leaf-000-0,leaf-003-0 | 4,800 Gb/s | 3,200 Gb/s | 1.5:1 |" in readme
    assert "| leaf-001-0 | 4,800 Gb/s | 3,000 Gb/s | 1.6:1 | leaf-001-1, 1.71:1 |" in readme
    assert "| leaf-002-0 | 5,200 Gb/s |" in readme
    assert "1.6:1 (leaf-001-1 1.71:1)" in repo.run("show", "c").stdout


def test_without_speeds_cables_are_counted(repo):
    repo.start({"nodes": {"include": "gpu*"}}, cables=Fabric.fat_tree(rails=1).plan()).generate()
    assert "| 6 cables | 4 cables | 1.5:1 |" in repo.text("README.md")


def test_unnamed_adapters_are_one_finding_with_a_map_to_fill_in(repo):
    fabric = Fabric.fat_tree(pods=1, rails=1)
    for number in range(19):
        fabric.connect(guid_of(f"leaf-00{number % 3}-0"), fabric.adapter("localhost HCA-1", str(number)))
    assert len(found(repo, fabric)) == 1
    lines = [line for line in repo.run("findings").stdout.splitlines() if " # on leaf" in line]
    assert len(lines) == 19
    repo.file("inventory/c/names.map", "\n".join(lines).replace("  #", " new #", 1))
    repo.configure(sources={"infiniband": {"provider": "infiniband", "guidMap": "names.map"}})
    assert "left out 18 adapters" in repo.snapshot(infiniband=fabric.dump()).generate().messages("unnamed-adapter")

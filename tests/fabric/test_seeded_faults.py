"""A pulled, moved, swapped or slowed cable is reported once and rightly, with a plan or without, and moves no host."""

from random import Random

import pytest

from tests.support.fabric import Device, Fabric, guid_of


def director():
    """Twelve leaves, each with an uplink to every line board of two directors."""
    fabric = Fabric.fat_tree(pods=1, units=3, spines=0)
    leaves = [guid for guid, device in fabric.devices.items() if device.kind == "S"]
    for name in ("big1", "big2"):
        boards = {slot: guid_of(name + slot) for slot in ("L01", "L02", "L03", "S01", "S02")}
        for slot, guid in boards.items():
            fabric.devices[guid] = Device("S", f"MF0;{name}:CS8500/{slot}/U1")
        for line in ("L01", "L02", "L03"):
            for other in (*leaves, boards["S01"], boards["S02"]):
                fabric.connect(boards[line], other)
    return fabric


TRIALS = 2
SHAPES = {
    "three-tiers": lambda: Fabric.fat_tree(pods=3, units=3, hosts=5),
    "two-tiers": lambda: Fabric.fat_tree(pods=1, units=4, hosts=4, rails=2),
    "director": director,
}


class Seeder:
    """Each fault gives its code without a plan, its code and problem with one, and the names that must be said."""

    def __init__(self, fabric, random):
        self.fabric, self.random = fabric, random

    def name(self, guid):
        return self.fabric.devices[guid].description.removeprefix("MF0;").partition(":")[0]

    def far(self, end):
        return self.fabric.devices[end[0]].ports[end[1]][0]

    def pick(self, kind, test=lambda end: True):
        """An adapter's port, or an uplink's of a switch of that kind."""
        upper = {"gpu": ("leaf",), "leaf": ("spine", "big"), "spine": ("core",)}[kind]
        ends = [(guid, port) for guid, device in self.fabric.devices.items() for port in device.ports]
        ends = [
            end for end in ends if self.name(end[0]).startswith(kind) and self.name(self.far(end)).startswith(upper)
        ]
        return self.random.choice(list(filter(test, ends)))

    def adapter_and(self, same_host=False, same_unit=False):
        first = self.pick("gpu")

        def suits(end):
            hosts = [self.name(guid).split()[0] for guid, _ in (first, end)]
            units = [self.name(self.far(each))[:8] for each in (first, end)]
            is_elsewhere = self.far(end) != self.far(first)
            return is_elsewhere and (hosts[0] == hosts[1], units[0] == units[1]) == (same_host, same_unit)

        return first, self.pick("gpu", suits)

    def uplink_and(self):
        first = self.pick("leaf")
        return first, self.pick(
            "leaf", lambda end: end[0] != first[0] and self.name(self.far(end)) != self.name(self.far(first))
        )

    def pull(self, end, code):
        names = [*self.name(end[0]).split(), self.name(self.far(end))]
        self.fabric.unplug(*end)
        return code, code, "missing", names

    def move(self, end, beside, code):
        names = [self.name(end[0]), self.name(self.far(end)), self.name(self.far(beside))]
        self.fabric.unplug(*end)
        self.fabric.plug(end, (self.far(beside), 64))
        return code, "miswired", "miswired", names

    def swap(self, first, second, code, planned_code="miswired"):
        self.fabric.swap(first, second)
        return code, planned_code, "miswired", ["swap", self.name(first[0]), self.name(second[0])]

    def slow(self, end):
        speed = self.random.choice(["4xHDR", "2xNDR", "1xNDR", "4xSDR"])
        self.fabric.slow(*end, speed)
        return "slow-link", "slow-link", "slow-link", [self.name(end[0]), speed]

    def switch_off(self, end, code):
        self.fabric.remove(self.far(end))
        return code, "missing-switch", "missing", []


FAULTS = {
    "host cable pulled": lambda s: s.pull(s.pick("gpu"), "missing-cable"),
    "uplink pulled": lambda s: s.pull(s.pick("leaf"), "missing-uplink"),
    "moved to another unit": lambda s: s.move(*s.adapter_and(), "stray-cable"),
    "moved to another rail": lambda s: s.move(*s.adapter_and(same_unit=True), "stray-cable"),
    "uplink moved": lambda s: s.move(*s.uplink_and(), "stray-uplink"),
    "swapped on a host": lambda s: s.swap(*s.adapter_and(True, True), "rail-swap", "rail-swap"),
    "swapped in a unit": lambda s: s.swap(*s.adapter_and(same_unit=True), "rail-swap"),
    "swapped between units": lambda s: s.swap(*s.adapter_and(), "stray-cable"),
    "uplinks swapped": lambda s: s.swap(*s.uplink_and(), "stray-uplink"),
    "host cable slowed": lambda s: s.slow(s.pick("gpu")),
    "uplink slowed": lambda s: s.slow(s.pick("leaf")),
    "leaf off": lambda s: s.switch_off(s.pick("gpu"), "missing-rail"),
}
OF_SPINES = {
    "spine off": lambda s: s.switch_off(s.pick("leaf"), "missing-uplink"),
}
OF_CORES = {
    "core cable pulled": lambda s: s.pull(s.pick("spine"), "missing-uplink"),
    "core cable slowed": lambda s: s.slow(s.pick("spine")),
    "core off": lambda s: s.switch_off(s.pick("spine"), "missing-uplink"),
}
CASES = [
    *((shape, fault) for shape in SHAPES for fault in FAULTS),
    *((shape, fault) for shape in ("three-tiers", "two-tiers") for fault in OF_SPINES),
    *(("three-tiers", fault) for fault in OF_CORES),
]


@pytest.mark.parametrize(("shape", "fault"), CASES)
def test_a_fault_is_one_finding_and_one_job(repo, shape, fault):
    healthy = SHAPES[shape]()
    repo.file("inventory/c/plan.csv", healthy.plan())
    repo.start({"slurm": {}, "nodeLabels": {}, "cabling": {"plan": "plan.csv"}}, infiniband=healthy.dump()).generate()
    applied, quiet = repo.applied(), repo.findings()
    assert (repo.worklist(), [finding for finding in quiet if "source" in finding]) == ([], [])
    snapshot = (repo.root / "inventory/c/snapshots/infiniband.json").read_bytes()

    random = Random(fault)
    for _ in range(TRIALS):
        fabric = healthy.copy()
        code, planned_code, problem, names = (FAULTS | OF_SPINES | OF_CORES)[fault](Seeder(fabric, random))
        repo.file("inventory/c/snapshots/infiniband.json", snapshot)
        repo.snapshot(infiniband=fabric.dump())
        for cabling, expected in (({}, (code, code)), ({"plan": "plan.csv"}, (planned_code, problem))):
            repo.generate(cabling=cabling)
            (finding,) = (finding for finding in repo.findings() if finding not in quiet)
            assert [name for name in names if name not in finding["message"]] == [], finding["message"]
            assert {(finding["code"], row["problem"], row["job"]) for row in repo.worklist()} == {(*expected, "1")}
            assert repo.applied() == applied


@pytest.mark.parametrize("shape", SHAPES)
def test_the_recorded_cables_give_the_tree_and_the_findings_of_the_dump(repo, shape):
    fabric = SHAPES[shape]()
    fabric.connect(guid_of("leaf-000-0"), fabric.adapter("MT4129 ConnectX7   Mellanox Technologies"))
    for leaf in ("leaf-000-0", "leaf-001-1"):
        fabric.connect(guid_of(leaf), fabric.adapter(f"nfs mlx5_{leaf[-1]}"))
    for fault in ("uplink pulled", "swapped on a host", "host cable slowed"):
        FAULTS[fault](Seeder(fabric, Random(1)))
    repo.start({"slurm": {}, "cabling": {}, "nodes": {"include": "gpu*"}}, infiniband=fabric.dump()).generate()
    recorded = (repo.root / "inventory/c/snapshots/infiniband.cables.csv").read_text()

    def seen():
        messages = [finding["message"] for finding in repo.findings() if finding["code"] != "unnamed-adapter"]
        return repo.applied(), messages, repo.text("README.md").partition("## Oversubscription")[2].partition("##")[0]

    from_dump = seen()
    repo.start(cables=recorded).generate()
    assert seen() == from_dump
    assert (repo.root / "inventory/c/snapshots/cables.cables.csv").read_text() == recorded

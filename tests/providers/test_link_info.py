import pytest

from tests.support.fabric import Fabric
from tests.support.fakes.calls import read, refusal
from topoform.providers import Reply
from topoform.providers.registry import detect_provider

RATES = {"4xNDR": "4X 106.25 Gbps", "2xHDR": "2X 53.125 Gbps", "4xFDR10": "4X 10.0 Gbps (FDR10)"}


def link_info(fabric, long=False, has_lids=True):
    lids = {guid: number * has_lids for number, guid in enumerate(fabric.devices, 1)}
    lines = []
    for guid, device in fabric.devices.items():
        is_switch = device.kind == "S"
        if long:
            start = f'0x{guid} "{device.description:>30}"'
        else:
            lines.append(f"Switch: 0x{guid} {device.description}:" if is_switch else f"CA: {device.description}:")
            start = "" if is_switch else f"   0x{guid}"
        for port, (far, far_port) in device.ports.items():
            rate = RATES[fabric.speeds.get((guid, port), "4xNDR")]
            lines.append(
                f"{start} {lids[guid]:6} {port:4}[  ] ==( {rate} Active/  LinkUp)==>  {f'0x{far}' if long else ''} "
                f'{lids[far]:6} {far_port:4}[  ] "{fabric.devices[far].description}" ( )'
            )
        if is_switch:
            lines.append(f'{start} {lids[guid]:6}   64[  ] ==(       Down/ Polling)==>             [  ] "" ( )')
    return "\n".join(lines) + "\n"


def cables(found):
    return sorted((*link.ends(), link.speed) for link in found.links())


@pytest.fixture
def fabric():
    fabric = Fabric.fat_tree(pods=2, units=2, hosts=2, rails=2, spines=2)
    fabric.slow(fabric.switch("leaf-000-0"), 1, "2xHDR")
    fabric.slow(fabric.switch("leaf-001-0"), 3, "4xFDR10")
    return fabric


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("has_lids", [False, True])
def test_it_gives_the_cables_and_speeds_of_the_dump(fabric, long, has_lids):
    text = link_info(fabric, long, has_lids)
    assert detect_provider(Reply("file", text)) == "infiniband"
    found = read("infiniband", text)
    assert (cables(found), found.incomplete) == (cables(read("infiniband", fabric.dump())), [])


def test_namesakes_need_lids_or_guids(fabric):
    for device in fabric.devices.values():
        if device.kind == "S":
            device.description = "Quantum Mellanox Technologies"
    expected = cables(read("infiniband", fabric.dump()))
    assert cables(read("infiniband", link_info(fabric))) == expected
    assert cables(read("infiniband", link_info(fabric, long=True, has_lids=False))) == expected
    assert "iblinkinfo -l" in refusal("infiniband", link_info(fabric, has_lids=False)).hint


@pytest.mark.parametrize("long", [False, True])
def test_output_that_is_cut_or_doubled_does_not_pass(fabric, long):
    text = link_info(fabric, long)
    assert "only one end" in read("infiniband", text[: len(text) // 2]).incomplete[-1].message
    assert "line is cut short" in read("infiniband", text[:-9]).incomplete[0].message
    assert "listed twice" in refusal("infiniband", text + text).message

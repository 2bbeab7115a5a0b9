"""Whatever a file holds, a reader gives a result or our own error."""

import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.providers import (
    test_aws,
    test_dcim,
    test_firebird,
    test_lambda,
    test_lldp,
    test_nebius,
    test_netq,
    test_nscale,
    test_nvidia_smi,
    test_slurm,
)
from tests.providers.test_link_info import link_info
from tests.providers.test_simulated import MODEL
from tests.support.fabric import Fabric
from tests.support.fakes import gcp, oci
from tests.support.fakes.calls import read
from tests.support.fakes.inventories import CABLES, devices, interfaces, ufm_listings
from topoform.formats.documents import read_documents
from topoform.providers import Context, InputError, Reply
from topoform.providers.registry import detect_provider, load_provider

FABRIC = Fabric.of({"gpu1": ["leaf"], "gpu2": ["leaf"]}, {"leaf": ["spine"]})
LEAF = test_lldp.views()["leaf1"]
JSON_FORMS = [test_lldp.json0, test_lldp.collapsed, test_lldp.eos, test_lldp.eos_detail, test_lldp.nvue]
DOCUMENTS = [
    ("aws", [test_aws.topology("a", "b"), test_aws.details(test_aws.tagged("a", "gpu1"))]),
    ("gcp", [{"items": {"zones/a": {"instances": [gcp.instance(0)]}}}, [gcp.instance(1)]]),
    ("oci", [{"data": {"items": [oci.host(0)]}}, oci.host(0) | {"additionalData": {"locationDetails": {"rack": 1}}}]),
    ("nebius", [{"items": [test_nebius.INSTANCE]}]),
    ("nscale", [test_nscale.TOPOLOGY, test_nscale.NAMES]),
    ("lambda", [{"data": [test_lambda.instance("a", "l", "s", nvlink={"domain_id": "d", "clique_id": "1"})]}]),
    ("netq", [test_netq.GRAPH, [test_netq.tray("gpu1")]]),
    ("slurm", read_documents(test_slurm.TOPOLOGIES, "")),
    ("slurm", [{"nodes": [test_slurm.FIRST]}]),
    ("test", read_documents(MODEL, "")),
    *(("lldp", [json.loads(form(LEAF))]) for form in JSON_FORMS),
    ("lldp", [{"leaf1": json.loads(test_lldp.json0(LEAF))}]),
    ("netbox", [test_dcim.page(interfaces(CABLES[:2], speed=1)), test_dcim.page(devices(CABLES[:2]))]),
    ("netbox", [test_dcim.listed(test_dcim.PATCHED[5:])]),
    ("nautobot", [test_dcim.listed_singly(test_dcim.PATCHED[5:]), test_dcim.page(devices(nautobot=True))]),
    ("ufm", list(ufm_listings(FABRIC))),
    ("firebird", [test_firebird.LISTING]),
]
TEXTS = [
    *((provider, "\n".join(map(json.dumps, documents))) for provider, documents in DOCUMENTS),
    ("slurm", test_slurm.TREE + "BlockName=b Nodes=n1\nBlockSizes=1\n"),
    ("slurm", test_slurm.TOPOLOGIES),
    ("slurm", test_slurm.SCONTROL),
    ("slurm", "NODELIST NODE_ADDR GRES\nn1 10.0.0.1 gpu:8\n"),
    ("test", MODEL),
    ("nvidia-smi", test_nvidia_smi.REPORT),
    ("nvidia-smi", test_nvidia_smi.prefixed("a", test_nvidia_smi.TABLE)),
    *(("lldp", form(LEAF)) for form in (test_lldp.keyvalue, test_lldp.plain)),
    *(("lldp", test_lldp.pdsh(test_lldp.views(), form)) for form in (test_lldp.collapsed, test_lldp.keyvalue)),
    *(("netbox", form(test_dcim.PATCHED)) for form in (test_dcim.imported, test_dcim.exported)),
    *(("infiniband", link_info(FABRIC, long)) for long in (False, True)),
]
WORDS = st.sampled_from(["", "a", "gpu1", "top", "leaf", "node0", "n[", "/", "None", "\ud800", "items", "data", "id"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
SCRAPS = st.text(max_size=4) | st.sampled_from([*'\n\\"=,:|[]{}#- ', "NodeName=", "Fabric\n", "9" * 5000, "²"])


def each(cases):
    return pytest.mark.parametrize(("provider", "clean"), cases, ids=[provider for provider, _ in cases])


def parse(provider, text):
    loaded = load_provider(provider)
    return loaded.parse([Reply("leaf1", text)], loaded.options(), Context(include=("gpu*",)))


def check(provider, text):
    assert load_provider(provider).detect(text) in (True, False)
    try:
        found = parse(provider, text)
    except InputError as error:
        problems = error.problems
    else:
        problems = found.incomplete
        assert all(node.name or node.id for node in found.nodes)
        assert found.nodes or found.cabling or found.incomplete
        msgspec.json.encode([found.nodes, found.cabling, found.findings, list(found.links()) if found.links else []])
    assert all(problem.file and problem.message and problem.hint for problem in problems)


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@each(TEXTS)
def test_the_clean_file_is_recognised_and_read(provider, clean):
    assert detect_provider(Reply("file", clean)) == provider
    found = parse(provider, clean)
    assert found.nodes or found.cabling.cables


@each(DOCUMENTS)
@given(data=st.data())
def test_any_value_in_any_place(provider, clean, data):
    documents = json.loads(json.dumps(clean))
    found = list(places(documents))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    if data.draw(st.booleans()):
        holder[key] = data.draw(VALUES)
    else:
        del holder[key]
    check(provider, "\n".join(map(json.dumps, documents)))


@each(TEXTS)
@given(edits=st.lists(st.tuples(st.integers(0, 4000), st.sampled_from([0, 1, 5, 30, 4000]), SCRAPS), max_size=3))
def test_any_damage_to_the_text(provider, clean, edits):
    for place, length, scrap in edits:
        start = place % (len(clean) + 1)
        clean = clean[:start] + scrap + clean[start + length :]
    check(provider, clean)


@given(st.lists(st.sets(st.sampled_from("abcdewxyz"), min_size=1), min_size=5, max_size=5))
def test_any_graph_of_slurm_switches_gives_a_forest_along_its_links(listed):
    children = dict(zip("abcde", listed, strict=True))
    lines = [f"SwitchName={name} Switches={','.join(sorted(below))}" for name, below in children.items()]
    found = read("slurm", "\n".join(lines + [f"SwitchName={leaf} Nodes={leaf}1" for leaf in "wxyz"]))
    assert [node.path[-1] for node in found.nodes] == list("wxyz")
    above = {}
    for node in found.nodes:
        for depth, name in enumerate(node.path):
            assert above.setdefault(name, node.path[:depth]) == node.path[:depth]
            assert depth == 0 or name in children[node.path[depth - 1]]

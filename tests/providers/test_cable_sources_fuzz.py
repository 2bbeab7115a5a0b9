"""Whatever a file holds, the readers of LLDP, iblinkinfo, NetBox, UFM and Firebird give a result or our own error."""

import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.providers import test_dcim, test_firebird, test_lldp
from tests.providers.test_link_info import link_info
from tests.providers.test_readers_fuzz import SCRAPS, VALUES, places
from tests.support.fabric import Fabric
from tests.support.fakes.inventories import CABLES, devices, interfaces, ufm_listings
from topoform.providers import Context, InputError, Reply
from topoform.providers.registry import detect_provider, load_provider

FABRIC = Fabric.of({"gpu1": ["leaf"], "gpu2": ["leaf"]}, {"leaf": ["spine"]})
LEAF = test_lldp.views()["leaf1"]
JSON_FORMS = [test_lldp.json0, test_lldp.collapsed, test_lldp.eos, test_lldp.eos_detail, test_lldp.nvue]
DOCUMENTS = [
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
    *(("lldp", form(LEAF)) for form in (test_lldp.keyvalue, test_lldp.plain)),
    *(("lldp", test_lldp.pdsh(test_lldp.views(), form)) for form in (test_lldp.collapsed, test_lldp.keyvalue)),
    *(("netbox", form(test_dcim.PATCHED)) for form in (test_dcim.imported, test_dcim.exported)),
    *(("infiniband", link_info(FABRIC, long)) for long in (False, True)),
]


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
        assert found.nodes or found.cabling or found.incomplete
        msgspec.json.encode([found.nodes, found.cabling, found.findings, list(found.links()) if found.links else []])
    assert all(problem.file and problem.message and problem.hint for problem in problems)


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

import pytest

from tests.support.fakes.calls import ask, by_id, by_name, findings, read, refusal
from tests.support.fakes.gcp import Gcp, instance
from tests.support.fakes.server import SECRET, path_of
from topoform.formats.yaml_writer import dump_all
from topoform.providers import Context, Node, ProviderError
from topoform.providers.gcp import PROVIDER

TWO = [instance(0), instance(5)]


def test_an_instance_gives_its_name_number_path_and_domain():
    assert read("gcp", [instance(5)]).nodes == [
        Node("gpu5", str(2**63 + 5), path_of(5), "leaf1", gpus=4, instance_type="a4x-highgpu-4g", address="10.0.0.5")
    ]


@pytest.mark.parametrize(
    "file", [{"items": TWO}, {"items": {"zones/a": {"instances": TWO}, "zones/b": {"warning": {}}}}, dump_all(TWO)]
)
def test_every_listing_reads_as_gcloud_does(file):
    assert read("gcp", file) == read("gcp", TWO)


@pytest.mark.parametrize(("shape", "domain"), [("a4x-maxgpu-4g-metal", "leaf0"), ("a4-highgpu-8g", None)])
def test_a_subblock_is_a_domain_only_on_a4x(shape, domain):
    assert read("gcp", [instance(0, shape)]).nodes[0].domain == domain


@pytest.mark.parametrize(
    ("status", "path"),
    [
        ({"physicalHostTopology": {"cluster": "c", "block": "b", "subBlock": "s"}}, ("c", "b", "s")),
        ({"physicalHostTopology": {"cluster": "c", "block": "b"}}, ("c", "b", "")),
        ({"physicalHostTopology": {"cluster": None, "host": "h"}}, ()),
        ({"physicalHost": "/c/r/h"}, ("c", "r")),
        (None, ()),
    ],
)
def test_each_form_of_the_path(status, path):
    assert by_id(read("gcp", [{"name": "n", "id": 7, "resourceStatus": status}]), "path") == {"7": path}


def test_a_name_used_in_two_zones_is_reported_unless_one_zone_is_chosen():
    twins = [instance(0), instance(1, zone="us-east1-b") | {"name": "gpu0"}]
    assert "name-not-unique" in findings(read("gcp", twins))
    assert by_name(read("gcp", twins, zones="us-east1-b"), "address") == {"gpu0": "10.0.0.1"}


def test_duplicates_errors_and_unfinished_listings():
    assert "listed twice" in refusal("gcp", TWO, TWO).message
    assert "has no items" in refusal("gcp", {"error": {"code": 403}}).message
    assert read("gcp", {"items": TWO, "nextPageToken": "t"}).incomplete


def test_a_live_zone_gives_what_the_file_gives_and_carries_the_filter():
    with Gcp(empty_pages=True) as fake:
        found = ask(fake, zones="us-central1-a", filter="labels.pool=gpu", pageSize=4)
    assert found == read("gcp", [instance(n) for n in range(10)])
    assert {request.query["filter"] for request in fake.requests} == {"labels.pool=gpu"}


def test_instance_metadata_is_not_carried_into_replies():
    with Gcp() as fake:
        [reply] = PROVIDER.fetch(PROVIDER.options(**fake.options()), Context(credentials=fake.credentials()))
    assert SECRET not in reply.text


def test_an_unreachable_zone_is_incomplete():
    with Gcp(unreachable=("zones/us-east1-b",)) as fake:
        assert [problem.message for problem in ask(fake).incomplete] == ["zones/us-east1-b was unreachable"]


def test_a_rate_limit_given_as_403_is_retried():
    with Gcp(failures={1: 403}, throttles_with_403=True) as fake:
        assert len(ask(fake).nodes) == 10


def test_missing_default_credentials_say_what_to_do():
    """GOOGLE_APPLICATION_CREDENTIALS names no file in tests, so the search stops there."""
    with Gcp() as fake, pytest.raises(ProviderError, match="application-default login"):
        ask(fake, Context())

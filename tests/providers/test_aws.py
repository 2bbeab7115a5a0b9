import json

import pytest

from tests.support.fakes.aws import Aws
from tests.support.fakes.calls import ask, by_id, by_name, findings, read, refusal
from tests.support.fakes.server import SECRET, domain_of, path_of
from topoform.formats.yaml_writer import dump
from topoform.providers import Context, InputError, ProviderError, Reply
from topoform.providers.registry import detect_provider


def topology(*ids, **page):
    return {"Instances": [{"InstanceId": key, "NetworkNodes": ["r", "s", f"leaf-{key}"]} for key in ids], **page}


def details(*instances):
    return {"Reservations": [{"Instances": list(instances)}]}


def tagged(key, name, **more):
    return {"InstanceId": key, "Tags": [{"Key": "Name", "Value": name}], **more}


def test_paths_of_any_depth_are_kept_as_given():
    instances = [
        {"InstanceId": "a", "NetworkNodes": ["r", "s", "m", "x"], "CapacityBlockId": "cr-1"},
        {"InstanceId": "b", "NetworkNodes": ["r", "s", "k"]},
        {"InstanceId": "c", "NetworkNodes": None},
    ]
    found = read("aws", {"Instances": instances})
    assert by_id(found, "path") == {"a": ("r", "s", "m", "x"), "b": ("r", "s", "k"), "c": ()}
    assert by_id(found, "domain") == {"a": "cr-1", "b": None, "c": None}
    assert set(by_id(found, "name").values()) == {""}


def test_pages_may_be_in_files_in_a_row_in_an_array_or_in_yaml():
    pages = [topology("a", NextToken="t"), topology("b")]
    whole = read("aws", topology("a", "b"))
    assert read("aws", *pages) == read("aws", pages) == whole
    for text in ("".join(map(json.dumps, pages)), "---\n".join(map(dump, pages))):
        assert read("aws", text) == whole
        assert detect_provider(Reply("file", text)) == "aws"


def test_a_last_page_with_a_token_is_incomplete():
    assert [problem.file for problem in read("aws", topology("a"), topology("b", NextToken="t")).incomplete] == [
        "file2"
    ]
    assert read("aws", topology("a", NextToken="t"), details()).incomplete


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ([topology("a"), topology("a")], {}, "'a' is listed twice, here and in file1"),
        ([{"Instances": [{"InstanceId": "a", "NetworkNodes": "r"}]}], {}, "$.Instances[0].NetworkNodes"),
        ([topology()], {}, "no instance"),
        ([topology("\ud800")], {}, "half of a Unicode character"),
        ([details(tagged("a", "x"))], {}, "says nothing of the network"),
        ([topology("a")], {"nameFrom": "tag:Name"}, "need more than the topology"),
        ([topology("a")], {"nameFrom": "Name"}, "no source of names"),
    ],
)
def test_refusals_name_the_cause(files, options, cause):
    assert cause in refusal("aws", *files, **options).message


def test_details_add_addresses_and_unplaced_instances_but_no_domain():
    listed = details(
        tagged("a", "gpu1", PrivateIpAddress="10.0.0.1", CapacityBlockId="cr-plain"),
        tagged("stopped", "gpu2", State={"Name": "stopped"}),
        tagged("gone", "gpu1", State={"Name": "terminated"}),
    )
    found = read("aws", listed, topology("a"), nameFrom="tag:Name")
    assert [(node.name, node.address, node.domain, bool(node.path)) for node in found.nodes] == [
        ("gpu1", "10.0.0.1", None, True),
        ("gpu2", None, None, False),
    ]


@pytest.mark.parametrize(("source", "name"), [("hostname", "ip-1"), ("privateDnsName", "ip-1.ec2.internal")])
def test_names_from_dns(source, name):
    listed = details({"InstanceId": "a", "PrivateDnsName": "ip-1.ec2.internal"})
    assert by_id(read("aws", topology("a"), listed, nameFrom=source), "name") == {"a": name}


def test_a_tag_that_is_shared_missing_or_no_host_name_gives_a_finding_and_no_name():
    listed = details(tagged("a", "Compute"), tagged("b", "compute"), tagged("c", "my node"), tagged("d", "gpu1"))
    found = read("aws", topology(*"abcde"), listed, nameFrom="tag:Name")
    assert by_id(found, "name") == {"a": "", "b": "", "c": "", "d": "gpu1", "e": ""}
    assert findings(found) == {"name-not-unique": ("a", "b"), "name-invalid": ("c",), "name-missing": ("e",)}


@pytest.mark.parametrize(
    "options",
    [{"filters": {"instance-type": "p5*"}}, {"placementGroups": "g"}, {"tags": {"Name": "gpu?"}}, {"instanceIds": "a"}],
)
def test_selection_applies_to_files_too(options):
    page = topology("a", "b")
    page["Instances"][0] |= {"InstanceType": "p5.48xlarge", "GroupName": "g"}
    found = read("aws", page, details(tagged("a", "gpu1"), tagged("b", "login")), **options)
    assert [node.id for node in found.nodes] == ["a"]


def test_many_ids_go_in_batches_each_paged_to_its_end():
    with Aws(size=260) as fake:
        found = ask(fake, instanceIds=[fake.id_of(n) for n in range(250)])
    assert by_id(found, "domain") == {fake.id_of(n): domain_of(n) for n in range(250)}
    assert fake.forms("DescribeInstances") == []


def test_live_tags_select_and_name():
    with Aws(empty_pages=True) as fake:
        found = ask(fake, tags={"pool": "gpu"}, nameFrom="tag:Name", pageSize=1)
    assert by_name(found, "path") == {f"gpu{n}": path_of(n) for n in range(0, 10, 2)}
    assert by_name(found, "address")["gpu4"] == "10.0.0.4"


def test_tags_that_match_nothing_do_not_list_the_whole_region():
    with Aws() as fake, pytest.raises(InputError, match="no instance"):
        ask(fake, tags={"pool": "none"})
    assert fake.forms("DescribeInstanceTopology") == []


def test_the_usual_credential_chain_and_region_apply(monkeypatch):
    with Aws() as fake:
        with pytest.raises(ProviderError, match="no usable credentials"):
            ask(fake, Context())
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAFAKE")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-north-1")
        assert len(ask(fake, Context(), regions=[]).nodes) == 10
    assert "/eu-north-1/ec2/" in fake.requests[0].headers["Authorization"]


def test_a_secret_that_the_server_echoes_is_masked():
    with Aws(failures={1: 400}) as fake, pytest.raises(ProviderError, match=r"injected, with \*\*\* echoed"):
        ask(fake)


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("gpu?", ["gpu", "gpu1", "gpu*", "gpu?"]),
        ("gpu??", ["gpu", "gpu1", "gpu12", "gpu*", "gpu?"]),
        ("g*?u12", ["gpu12"]),
        (r"gpu\?", ["gpu?"]),
        (r"gpu\*", ["gpu*"]),
        (r"gpu\\*", [r"gpu\12"]),
        ("gpu[1]", ["gpu[1]"]),
    ],
)
def test_wildcards_mean_what_they_do_in_ec2(pattern, kept):
    values = ["gpu", "gpu1", "gpu12", "gpu*", "gpu?", r"gpu\12", "gpu[1]", "GPU1"]
    tags = {f"i{number}": value for number, value in enumerate(values)}
    found = read("aws", topology(*tags), details(*map(tagged, tags, values)), tags={"Name": pattern})
    assert [tags[node.id] for node in found.nodes] == kept

import pytest

from tests.support.fakes.calls import ask, by_id, read, refusal
from tests.support.fakes.rest import Lambda
from topoform.providers import Context, ProviderError


def instance(key, *hops, nvlink=None):
    return {"id": key, "networkPath": [{"id": hop} for hop in hops], "nvlink": nvlink}


@pytest.fixture
def identity(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("proof\n")
    monkeypatch.setenv("LAMBDA_IDENTITY_LRN", "lrn:1")
    monkeypatch.setenv("LAMBDA_WORKLOAD_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))


def exchanges(fake):
    return sum(request.method == "POST" for request in fake.requests)


def test_paths_are_turned_root_first_and_a_short_one_lacks_its_top():
    found = read("lambda", {"data": [instance("a", "l", "s", "r"), instance("b", "l2", "s2"), instance("c")]})
    assert by_id(found, "path") == {"a": ("r", "s", "l"), "b": ("", "s2", "l2"), "c": ()}


def test_a_domain_is_the_pair_of_ids():
    data = [instance("a", nvlink={"domain_id": "d", "clique_id": 0}), instance("b", nvlink={"clique_id": "1"})]
    assert by_id(read("lambda", {"data": data}), "domain") == {"a": "d.0", "b": None}


def test_duplicates_and_unfinished_listings():
    assert "listed twice" in refusal("lambda", {"data": [instance("a"), instance("a")]}).message
    assert read("lambda", {"data": [instance("a")], "page_token": "t"}).incomplete


@pytest.mark.usefixtures("identity")
def test_a_workload_identity_is_exchanged_again_when_its_token_expires():
    with Lambda(failures={3: 401}) as fake:
        assert len(ask(fake, Context(), pageSize=4).nodes) == 10
    assert exchanges(fake) == 2


@pytest.mark.usefixtures("identity")
def test_a_workspace_alone_goes_with_the_workload_identity():
    with Lambda() as fake:
        assert ask(fake, Context(credentials={"workspaceId": "w1"}))
    assert exchanges(fake) == 1


@pytest.mark.usefixtures("identity")
@pytest.mark.parametrize("given", [{"token": "wrong"}, {"token": "", "workspaceId": "w1"}])
def test_a_callers_token_is_never_replaced_by_the_workload_identity(given):
    with Lambda() as fake, pytest.raises(ProviderError):
        ask(fake, Context(credentials=given))
    assert exchanges(fake) == 0


@pytest.mark.usefixtures("identity")
def test_an_older_webhook_names_the_identity_otherwise_and_not_its_file(monkeypatch, tmp_path):
    monkeypatch.delenv("LAMBDA_IDENTITY_LRN")
    monkeypatch.delenv("LAMBDA_WORKLOAD_IDENTITY_TOKEN_FILE")
    monkeypatch.setenv("LAMBDA_ROLE_LRN", "lrn:1")
    monkeypatch.setattr("topoform.providers.lambda_cloud._USUAL_IDENTITY_FILE", str(tmp_path / "token"))
    with Lambda() as fake:
        assert len(ask(fake, Context()).nodes) == 10
    assert exchanges(fake) == 1

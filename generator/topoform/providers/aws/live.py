"""Asks EC2, through boto3."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from topoform.clients.api import Api, Page, credential, misused, unreachable
from topoform.clients.extras import require
from topoform.clients.retry import CallError
from topoform.providers.aws.options import AwsOptions
from topoform.providers.base import Context, Reply
from topoform.providers.common.options import ca_file, needed

_MAX_IDS = 100
_MAX_TOPOLOGY_PAGE = 100
_MIN_DETAILS_PAGE, _MAX_DETAILS_PAGE = 5, 1000
_THROTTLED = ("RequestLimitExceeded", "Throttling", "ThrottlingException")
_NO_CREDENTIALS = ("Credential", "Profile", "Token", "SSO", "Login", "Config")
_CREDENTIALS_HINT = "set AWS_PROFILE or AWS_ACCESS_KEY_ID, sign in again, or run on an instance that has a role"


def fetch(options: AwsOptions, context: Context) -> list[Reply]:
    boto3 = require("boto3", "aws")
    access = "ec2:DescribeInstanceTopology" + (" and ec2:DescribeInstances" if options.needs_details else "")
    api = Api("AWS", access, context, _explain)
    session = api.call("sign-in", lambda: boto3.Session(**_identity(options, context)))
    replies: list[Reply] = []
    for region in options.regions or [needed(session.region_name, "regions", "a region, such as us-east-1")]:
        with closing(api.call("sign-in", partial(_client, session, region, options, context))) as client:
            replies += _region(api, client, region, options)
    return replies


def _identity(options: AwsOptions, context: Context) -> dict[str, str | None]:
    if not context.credentials:
        return {"profile_name": options.profile}
    return {
        "aws_access_key_id": credential(context, "accessKeyId"),
        "aws_secret_access_key": credential(context, "secretAccessKey"),
        "aws_session_token": context.credentials.get("token") or None,
    }


def _client(session: Any, region: str, options: AwsOptions, context: Context) -> Any:
    config = require("botocore.config", "aws").Config(
        retries={"mode": "standard", "total_max_attempts": 1},  # Api retries, alike for every provider
        connect_timeout=options.timeout,
        read_timeout=options.timeout,
    )
    return session.client("ec2", region, endpoint_url=options.endpoint, verify=ca_file(options, context), config=config)


def _region(api: Api, client: Any, region: str, options: AwsOptions) -> Iterator[Reply]:
    found: list[str] = []
    for query in _details_queries(options) if options.needs_details else ():
        request = partial(_page, client.describe_instances, query)
        for page, reply in api.pages(f"DescribeInstances in {region}", request):
            for reservation in page.get("Reservations", ()):
                found += [instance["InstanceId"] for instance in reservation.get("Instances", ())]
            yield reply
    if options.needs_details and (options.tags or options.instance_ids):
        ids: Sequence[str] | None = found
    else:  # with several regions, nothing says which of them knows an id
        ids = options.instance_ids if options.instance_ids and len(options.regions) < 2 else None
    what = f"DescribeInstanceTopology in {region}"
    if ids is not None and not ids:  # to EC2, no ids means every instance
        yield api.reply(what, {"Instances": []})
    for query in _topology_queries(options, ids):
        yield from api.replies(what, partial(_page, client.describe_instance_topology, query))


def _details_queries(options: AwsOptions) -> list[dict[str, Any]]:
    # Ids go in a filter, where one that has ceased to exist does not fail the call.
    filters = {f"tag:{key}": values for key, values in options.tags.items()}
    filters["instance-state-name"] = ("pending", "running", "stopping", "stopped")
    size = min(max(options.page_size or _MAX_DETAILS_PAGE, _MIN_DETAILS_PAGE), _MAX_DETAILS_PAGE)
    choices = [filters | {"instance-id": batch} for batch in _batches(options.instance_ids)] or [filters]
    return [{"Filters": _filters(choice), "MaxResults": size} for choice in choices]


def _topology_queries(options: AwsOptions, ids: Sequence[str] | None) -> list[dict[str, Any]]:
    query: dict[str, Any] = {"Filters": _filters(options.filters), "GroupNames": list(options.placement_groups)}
    if ids is None:
        return [query | {"MaxResults": min(options.page_size or _MAX_TOPOLOGY_PAGE, _MAX_TOPOLOGY_PAGE)}]
    return [query | {"InstanceIds": batch} for batch in _batches(ids)]  # EC2 refuses a page size beside ids


def _filters(filters: dict[Any, tuple[str, ...]]) -> list[Any]:
    return [{"Name": name, "Values": values} for name, values in filters.items()]


def _batches(ids: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(ids[start : start + _MAX_IDS]) for start in range(0, len(ids), _MAX_IDS)]


def _page(operation: Any, query: dict[str, Any], token: str | None) -> Page:
    page = operation(**{key: value for key, value in {**query, "NextToken": token}.items() if value})
    del page["ResponseMetadata"]
    page.setdefault("Reservations" if operation.__name__ == "describe_instances" else "Instances", [])
    return page, page.get("NextToken")


def _explain(error: Exception) -> CallError:
    errors = require("botocore.exceptions", "aws")
    if isinstance(error, errors.ParamValidationError):
        return misused(error)
    if isinstance(error, errors.ClientError):
        code = error.response.get("Error", {}).get("Code", "")
        status = 429 if code in _THROTTLED else error.response["ResponseMetadata"]["HTTPStatusCode"]
        # A refusal's message can quote the signed request.
        message = "" if status in (401, 403) else error.response.get("Error", {}).get("Message", "")
        hint = "this region has no topology API; check regions" if code == "UnsupportedOperation" else None
        return CallError(status, f"{code} {message}", hint)
    if any(word in type(error).__name__ for word in _NO_CREDENTIALS):
        return CallError(401, f"there are no usable credentials ({type(error).__name__})", _CREDENTIALS_HINT)
    return unreachable(error)

"""Asks Compute Engine, through google-cloud-compute."""

from functools import partial
from typing import Any

from topoform.clients.api import Api, Page, credential, unreachable
from topoform.clients.extras import require
from topoform.clients.retry import CallError
from topoform.providers.base import Context, Reply
from topoform.providers.common.options import needed, trust_ca_file
from topoform.providers.gcp.options import GcpOptions

_MAX_PAGE = 500
_SCOPES = ["https://www.googleapis.com/auth/compute.readonly"]
_TOKEN_URL = "https://oauth2.googleapis.com/token"
_CREDENTIALS_HINT = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"


def fetch(options: GcpOptions, context: Context) -> list[Reply]:
    compute = require("google.cloud.compute_v1", "gcp")
    api = Api("GCP", "compute.instances.list", context, _explain)
    credentials, own_project = api.call("sign-in", partial(_identity, context))
    query = {
        "project": needed(options.project or own_project, "project", "the project's id"),
        "max_results": min(options.page_size or _MAX_PAGE, _MAX_PAGE),
        "filter": options.filter,
    }
    settings = {"api_endpoint": options.endpoint} if options.endpoint else None
    with compute.InstancesClient(credentials=credentials, client_options=settings) as client:
        trust_ca_file(client.transport._session, options, context)  # the SDK has no setting for this
        if not options.zones:
            return api.replies("instances in all zones", partial(_aggregated_page, client, query, options.timeout))
        replies = []
        for zone in options.zones:
            request = partial(_zonal_page, client, query | {"zone": zone}, options.timeout)
            replies += api.replies(f"instances in {zone}", request)
        return replies


def _identity(context: Context) -> tuple[Any, str | None]:
    given = context.credentials
    if not given:
        credentials, project = require("google.auth", "gcp").default()
        return credentials, project
    if "token" in given:
        bearer = require("google.oauth2.credentials", "gcp").Credentials(credential(context, "token").strip())
        return bearer, given.get("project_id")
    # A service account's key. Its own token_uri is ignored, as a caller could point that anywhere.
    key = {name: credential(context, name) for name in ("client_email", "private_key")} | {"token_uri": _TOKEN_URL}
    accounts = require("google.oauth2.service_account", "gcp")
    try:
        return accounts.Credentials.from_service_account_info(key, scopes=_SCOPES), given.get("project_id")
    except ValueError:
        raise CallError(400, "private_key is not a PEM key", "give the service account's key unchanged") from None


def _zonal_page(client: Any, query: dict[str, Any], timeout: float, token: str | None) -> Page:
    page = client.list(query | {"page_token": token}, retry=None, timeout=timeout)
    items = [_record(instance) for instance in page.items]
    return {"items": items, "nextPageToken": page.next_page_token}, page.next_page_token


def _aggregated_page(client: Any, query: dict[str, Any], timeout: float, token: str | None) -> Page:
    page = client.aggregated_list(query | {"page_token": token}, retry=None, timeout=timeout)
    items = {}
    for zone, scope in page.items.items():
        items[zone] = {"instances": [_record(instance) for instance in scope.instances]}
    document = {"items": items, "nextPageToken": page.next_page_token, "unreachables": list(page.unreachables)}
    return document, page.next_page_token


def _record(instance: Any) -> dict[str, Any]:
    """Only the fields that are read: the rest is large, and an instance's metadata can hold secrets."""
    status = instance.resource_status
    place = status.physical_host_topology
    return {
        "id": str(instance.id),
        "name": instance.name,
        "zone": instance.zone,
        "machineType": instance.machine_type,
        "networkInterfaces": [{"networkIP": nic.network_i_p} for nic in instance.network_interfaces],
        "guestAccelerators": [{"acceleratorCount": gpu.accelerator_count} for gpu in instance.guest_accelerators],
        "resourceStatus": {
            "physicalHost": status.physical_host,
            "physicalHostTopology": {"cluster": place.cluster, "block": place.block, "subblock": place.subblock},
        },
    }


def _explain(error: Exception) -> CallError:
    if isinstance(error, require("google.api_core.exceptions", "gcp").GoogleAPICallError):
        # Compute Engine throttles with 403 as well as 429.
        throttled = error.code == 403 and "ratelimitexceeded" in f"{error} {error.errors}".lower().replace(" ", "")
        status = 429 if throttled else int(error.code or 502)
        return CallError(status, f"status {error.code}" if status == 401 else f"status {error.code}: {error.message}")
    auth = require("google.auth.exceptions", "gcp")
    if isinstance(error, auth.GoogleAuthError) and not isinstance(error, auth.TransportError):
        return CallError(401, f"there are no usable credentials ({type(error).__name__})", _CREDENTIALS_HINT)
    return unreachable(error)

"""Asks Nebius's gRPC API, through its SDK."""

import os
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from topoform import __version__
from topoform.clients.api import Api, Page, credential, unreachable
from topoform.clients.extras import require
from topoform.clients.retry import CallError
from topoform.providers.base import Context, Reply
from topoform.providers.common.options import ca_file, existing_file, needed
from topoform.providers.nebius.options import NebiusOptions

_PAGE_SIZE = 200
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def fetch(options: NebiusOptions, context: Context) -> list[Reply]:
    nebius = require("nebius.sdk", "nebius")
    compute = require("nebius.api.nebius.compute.v1", "nebius")
    api = Api("Nebius", "listing the project's instances", context, _explain)
    try:
        identity = _identity(options, context)
        sdk = nebius.SDK(user_agent_prefix=f"topoform/{__version__}", **identity, **_address(options, context))
    except (require("nebius.base.error", "nebius").SDKError, OSError, ValueError, TypeError, KeyError) as error:
        hint = f"export an IAM token as {options.token_env}, set credentialsFile, or set up the Nebius CLI"
        raise api.error("sign-in", CallError(401, f"no usable credentials ({type(error).__name__})", hint)) from None
    try:
        project = needed(
            options.project or context.credentials.get("projectId") or sdk.parent_id(), "project", "its id"
        )
        client = compute.InstanceServiceClient(sdk)
        query = partial(compute.ListInstancesRequest, parent_id=project, page_size=options.page_size or _PAGE_SIZE)
        return api.replies("instances", partial(_page, client, query, options.timeout))
    finally:
        sdk.sync_close()


def _identity(options: NebiusOptions, context: Context) -> dict[str, Any]:
    if "token" in context.credentials:
        return {"credentials": credential(context, "token").strip()}
    if context.credentials.keys() - {"projectId"}:  # a project alone says where to look, and not who looks
        return {"credentials": _service_account(context)}
    if options.credentials_file:
        return {"credentials_file_name": existing_file(options.credentials_file, "credentialsFile", context)}
    if not options.profile and (token := os.environ.get(options.token_env, "").strip()):
        return {"credentials": token}
    config = require("nebius.aio.cli_config", "nebius").Config(profile=options.profile)
    return {"config_reader": config, "federation_invitation_no_browser_open": True}


def _service_account(context: Context) -> Any:
    pem, key_id, account_id = (credential(context, key) for key in ("privateKey", "publicKeyId", "serviceAccountId"))
    key = require("cryptography.hazmat.primitives.serialization", "nebius").load_pem_private_key(pem.encode(), None)
    account = require("nebius.base.service_account.service_account", "nebius").ServiceAccount(key, key_id, account_id)
    return require("nebius.base.service_account.static", "nebius").Reader(account)


def _address(options: NebiusOptions, context: Context) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if authorities := ca_file(options, context):
        settings["tls_credentials"] = require("grpc", "nebius").ssl_channel_credentials(Path(authorities).read_bytes())
    if options.endpoint:
        url = urlsplit(options.endpoint)
        address = url.netloc if url.port else f"{url.netloc}:443"
        settings |= {"domain": address, "resolver": require("nebius.base.resolver", "nebius").Constant(address)}
        if url.scheme == "http":  # which the option allows only on loopback
            settings["options"] = [(require("nebius.base.options", "nebius").INSECURE, True)]
    return settings


def _page(client: Any, query: Any, timeout: float, token: str | None) -> Page:
    # To the SDK, `retries` counts attempts. Api retries, alike for every provider.
    limits = {"timeout": timeout, "auth_timeout": timeout, "per_retry_timeout": timeout, "retries": 1}
    request = client.list(query(page_token=token or ""), **limits)
    request.wait_for_ready = False  # or a bad address or certificate would look like a slow server
    page = request.wait()
    return {
        "items": [_record(instance) for instance in page.items],
        "next_page_token": page.next_page_token,
    }, page.next_page_token


def _record(instance: Any) -> dict[str, Any]:
    """Only the fields that are read: an instance's cloud-init data can hold secrets."""
    status, place = instance.status, instance.status.infiniband_topology_path
    return {
        "metadata": {"id": instance.metadata.id, "name": instance.metadata.name},
        "spec": {"hostname": instance.spec.hostname, "nvl_instance_group_id": instance.spec.nvl_instance_group_id},
        "status": {
            "infiniband_topology_path": {"path": list(place.path) if place else []},
            "network_interfaces": [
                {"ip_address": {"address": nic.ip_address.address}} for nic in status.network_interfaces
            ],
        },
    }


def _explain(error: Exception) -> CallError:
    code = getattr(getattr(error, "status", None), "code", None)
    if code is None or "CERTIFICATE_VERIFY_FAILED" in str(error):
        return unreachable(error)
    return CallError(_STATUSES.get(code.name, 500), code.name)

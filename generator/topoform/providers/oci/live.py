"""Asks OCI's Core Services, through its SDK."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from topoform.clients.api import Api, Page, credential, unreachable
from topoform.clients.extras import require
from topoform.clients.retry import CallError
from topoform.providers.base import Context, Reply
from topoform.providers.common.options import existing_file, needed, trust_ca_file
from topoform.providers.oci.options import OciOptions

_AT_ONCE = 8
_CREDENTIALS = {"tenancy": "tenancyId", "user": "userId", "fingerprint": "fingerprint", "key_content": "privateKey"}
_CREDENTIALS_HINT = "check the key and the OCI configuration file; on an OCI instance, set auth: instancePrincipal"


def fetch(options: OciOptions, context: Context) -> list[Reply]:
    oci = require("oci", "oci")
    api = Api("OCI", "inspecting compute hosts, and instances for namesFrom", context, _explain)
    config, signer = api.call("sign-in", partial(_identity, oci, options, context))
    compartment = needed(options.compartment or config.get("tenancy"), "compartment", "a compartment's OCID")
    replies: list[Reply] = []
    for region in options.regions or [needed(config.get("region"), "regions", "a region, such as us-ashburn-1")]:
        client = api.call("sign-in", partial(_client, oci, config | {"region": region}, signer, options, context))
        with client.base_client.session:
            replies += _Region(api, client, region, options).replies(compartment)
    return replies


def _identity(oci: Any, options: OciOptions, context: Context) -> tuple[dict[str, Any], Any]:
    """The tenancy and region, and what signs requests."""
    if options.auth == "instancePrincipal" and not context.credentials:
        signer = oci.auth.signers.InstancePrincipalsSecurityTokenSigner()
        return {"tenancy": signer.tenancy_id, "region": signer.region}, signer
    if context.credentials:
        config: dict[str, Any] = {setting: credential(context, key) for setting, key in _CREDENTIALS.items()}
        config |= {"region": context.credentials.get("region"), "pass_phrase": context.credentials.get("passphrase")}
    else:
        path = existing_file(options.config_file, "configFile", context) if options.config_file else None
        config = oci.config.from_file(str(path or _usual_file(oci)), options.profile)
    try:
        return config, _signer(oci, config)
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise CallError(401, f"the signing key is not usable ({type(error).__name__})", _CREDENTIALS_HINT) from None


def _usual_file(oci: Any) -> str:
    return os.environ.get("OCI_CLI_CONFIG_FILE") or os.environ.get("OCI_CONFIG_FILE") or oci.config.DEFAULT_LOCATION


def _signer(oci: Any, config: dict[str, Any]) -> Any:
    return oci.signer.Signer(
        config["tenancy"],
        config["user"],
        config["fingerprint"],
        config.get("key_file"),
        config.get("pass_phrase") or None,
        config.get("key_content"),
    )


def _client(oci: Any, config: dict[str, Any], signer: Any, options: OciOptions, context: Context) -> Any:
    if not config["region"].replace("-", "").isalnum():  # the SDK takes a region with a dot for a host name
        raise CallError(400, "the credentials' region is not a region", "write a region such as us-ashburn-1")
    client = oci.core.ComputeClient(
        config,
        signer=signer,
        service_endpoint=options.endpoint,
        timeout=options.timeout,
        retry_strategy=oci.retry.NoneRetryStrategy(),  # Api retries, alike for every provider
        circuit_breaker_strategy=oci.circuit_breaker.NoCircuitBreakerStrategy(),
    )
    trust_ca_file(client.base_client.session, options, context)
    return client


class _Region:
    def __init__(self, api: Api, client: Any, name: str, options: OciOptions) -> None:
        self.api = api
        self.client = client
        self.name = name
        self.options = options

    def replies(self, compartment: str) -> Iterator[Reply]:
        yield from self._hosts(compartment) if self.options.api == "computeHosts" else self._bare_metal(compartment)
        for other in self.options.names_from:
            yield from (reply for _, reply in self._list("instances", self.client.list_instances, other))

    def _hosts(self, compartment: str) -> Iterator[Reply]:
        scope = {"compute_host_in_subtree": True} if self.options.subtree else {}
        wanted = set(self.options.instance_ids)
        racked = set()
        for page, reply in self._list("compute hosts", self.client.list_compute_hosts, compartment, **scope):
            yield reply
            for host in page.get("items", ()):
                instance = host.get("instanceId")
                if instance and host.get("gpuMemoryFabricId") and (not wanted or instance in wanted):
                    racked.add(host["id"])
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for done, reply in enumerate(pool.map(self._host, sorted(racked) if self.options.racks else ()), 1):
                if done % 100 == 0 or done == len(racked):
                    self.api.context.progress(f"OCI racks in {self.name}: {done:,} of {len(racked):,} hosts")
                yield reply

    def _host(self, host: str) -> Reply:
        what = f"compute host {host}"
        return self.api.reply(what, self.api.call(what, lambda: self._plain(self.client.get_compute_host(host))))

    def _bare_metal(self, compartment: str) -> Iterator[Reply]:
        list_hosts = self.client.list_compute_capacity_topology_compute_bare_metal_hosts
        for page, _ in self._list("capacity topologies", self.client.list_compute_capacity_topologies, compartment):
            for topology in page.get("items", ()):
                yield from (reply for _, reply in self._list("bare metal hosts", list_hosts, topology["id"]))

    def _list(self, what: str, operation: Any, scope: str, **query: Any) -> Iterator[tuple[Any, Reply]]:
        def page(token: str | None) -> Page:
            paging = {key: value for key, value in (("limit", self.options.page_size), ("page", token)) if value}
            response = operation(scope, **query, **paging)
            return self._plain(response) or {"items": []}, response.next_page

        return self.api.pages(f"{what} in {self.name}", page)

    def _plain(self, response: Any) -> Any:
        return self.client.base_client.sanitize_for_serialization(response.data)


def _explain(error: Exception) -> CallError:
    errors = require("oci.exceptions", "oci")
    if isinstance(error, errors.ServiceError):
        # OCI answers 404 to a caller who may not see the resource.
        hint = "check the compartment, and that a policy lets the caller inspect it" if error.status == 404 else None
        return CallError(error.status, f"status {error.status}: {error.code}", hint)
    if isinstance(error, errors.ClientError):
        return CallError(401, f"there are no usable credentials ({type(error).__name__})", _CREDENTIALS_HINT)
    return unreachable(error)

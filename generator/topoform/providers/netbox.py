"""The cables that NetBox has on record."""

from typing import Any

from pydantic import Field

from topoform.providers.base import Context, Provider, Reply
from topoform.providers.common.options import Variable
from topoform.providers.common.records import HEAD, has_key
from topoform.providers.dcim.live import RECORDED, DcimOptions, fetch_listings
from topoform.providers.dcim.reader import parse
from topoform.providers.dcim.sheets import is_sheet


class NetboxOptions(DcimOptions):
    token_env: Variable = Field("NETBOX_TOKEN", description="The environment variable that holds the API token.")


def detect(text: str) -> bool:
    return text.find("/api/dcim/", 0, HEAD) >= 0 or has_key(text, "connected_endpoints") or is_sheet(text)


def fetch(options: NetboxOptions, context: Context) -> list[Reply]:
    site: dict[str, Any] = {"site": list(options.sites)} if options.sites else {}
    queries = {"devices": site | {"exclude": "config_context"}, "interfaces": site | {"cabled": "true"}}
    return fetch_listings("NetBox", queries, options.token_env, options, context)


PROVIDER = Provider(NetboxOptions, parse, fetch, detect, recorded=RECORDED)

"""Google Compute Engine: the physical host topology of each instance."""

from topoform.providers.base import Provider
from topoform.providers.gcp.live import fetch
from topoform.providers.gcp.options import GcpOptions
from topoform.providers.gcp.reader import detect, parse

PROVIDER = Provider(
    GcpOptions, parse, fetch, detect, recorded=frozenset({"project", "zones", "filter", "instance_ids"})
)

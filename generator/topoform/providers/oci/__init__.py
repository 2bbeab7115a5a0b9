"""Oracle Cloud: compute hosts, with their GPU memory fabrics and racks."""

from topoform.providers.base import Provider
from topoform.providers.oci.live import fetch
from topoform.providers.oci.options import OciOptions
from topoform.providers.oci.reader import detect, parse

PROVIDER = Provider(
    OciOptions,
    parse,
    fetch,
    detect,
    recorded=frozenset({"regions", "compartment", "subtree", "api", "racks", "names_from", "instance_ids"}),
)

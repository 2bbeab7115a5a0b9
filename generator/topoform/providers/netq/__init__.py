"""NVIDIA NetQ: cabling from its topology graph, and NVLink domains from NMX."""

from topoform.providers.base import Provider
from topoform.providers.netq.live import NetqOptions, fetch
from topoform.providers.netq.reader import detect, parse

PROVIDER = Provider(NetqOptions, parse, fetch, detect, recorded=frozenset({"premises", "fabric", "nmx"}))

"""Nebius: each instance's InfiniBand path and NVLink group."""

from topoform.providers.base import Provider
from topoform.providers.nebius.live import fetch
from topoform.providers.nebius.options import NebiusOptions
from topoform.providers.nebius.reader import detect, parse

PROVIDER = Provider(NebiusOptions, parse, fetch, detect, recorded=frozenset({"project", "name_from", "instance_ids"}))

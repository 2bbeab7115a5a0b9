"""A simulated cluster: one of Topograph's model files, or a regular cluster of a given size."""

from topoform.providers.base import Provider
from topoform.providers.simulated.cluster import SimulatedOptions, fetch
from topoform.providers.simulated.model_file import detect, parse

PROVIDER = Provider(SimulatedOptions, parse, fetch, detect, recorded=frozenset(SimulatedOptions.model_fields))

"""nvidia-smi: each host's NVLink domain, and no switches."""

from topoform.providers.base import Provider
from topoform.providers.nvidia_smi.live import NvidiaSmiOptions, fetch
from topoform.providers.nvidia_smi.reader import detect, parse

PROVIDER = Provider(NvidiaSmiOptions, parse, fetch, detect, recorded=frozenset({"host"}))

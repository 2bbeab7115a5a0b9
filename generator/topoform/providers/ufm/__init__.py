"""InfiniBand fabrics, from the REST API of NVIDIA UFM."""

from topoform.providers.base import Provider
from topoform.providers.infiniband.options import FabricOptions
from topoform.providers.ufm.live import UfmOptions, fetch
from topoform.providers.ufm.reader import detect, parse

PROVIDER = Provider(UfmOptions, parse, fetch, detect, recorded=frozenset(FabricOptions.model_fields))

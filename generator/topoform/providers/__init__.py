"""Sources of topology. The names below are what a third-party provider may import; all else is internal."""

from topoform.formats.settings import Settings
from topoform.model.cabling import Cable, Cabling, Switch
from topoform.model.errors import InputError, Problem, ProviderError
from topoform.model.finding import Finding
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Provider, Reply

__all__ = [
    "Cable",
    "Cabling",
    "Context",
    "Discovery",
    "Finding",
    "InputError",
    "Node",
    "Problem",
    "Provider",
    "ProviderError",
    "Reply",
    "Settings",
    "Switch",
]

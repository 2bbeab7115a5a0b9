"""A rendered file."""

from msgspec import Struct

HEADER = "# Written by Topoform. Change inventory/, not this file.\n"
FLEET = "_fleet"
"""The folder of output/ for what spans clusters."""


class Artifact(Struct, frozen=True):
    """`path` is relative to the cluster's output folder. A `resource` is listed in its kustomization.yaml."""

    path: str
    content: str | bytes
    resource: bool = False

    @property
    def data(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.encode()

"""A rendered file."""

from dataclasses import dataclass

HEADER = "# Written by Topoform. Change inventory/, not this file.\n"


@dataclass(frozen=True)
class Artifact:
    """`path` is relative to the cluster's output folder. A `resource` is listed in its kustomization.yaml."""

    path: str
    text: str
    resource: bool = False

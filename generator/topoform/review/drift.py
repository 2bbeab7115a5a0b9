"""The live cluster against output/. It only reads."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from topoform.clients.kube import Access, Kube
from topoform.formats.text import read_text
from topoform.formats.yaml_reader import read_yaml
from topoform.model.errors import bad_input
from topoform.outputs.registry import load_output
from topoform.review.slurm_drift import slurm_drift
from topoform.workspace.output import read_manifest
from topoform.workspace.repository import Repository

Document = TypeVar("Document")


class LiveCluster:
    """Connects only once an output asks for something."""

    def __init__(self, output: Path, access: Access) -> None:
        self._output = output
        self._access = access
        self.has_files = False
        """Whether any output found a file to compare."""

    def committed(self, pattern: str, kind: type[Document]) -> list[Document]:
        documents = []
        for path in sorted(read_manifest(self._output)):
            if fnmatchcase(path, pattern):
                self.has_files = True
                file = self._output / path
                documents += [document.value for document in read_yaml(read_text(file), str(file))]
        try:
            return [msgspec.convert(document, kind) for document in documents]
        except msgspec.ValidationError:
            message = "a file here is not as Topoform wrote it"
            raise bad_input(message, "run `topoform generate`", file=str(self._output)) from None

    def get(self, path: str) -> Any:
        return self._kube.get(path)

    def items(self, path: str) -> Iterable[Any]:
        return self._kube.items(path)

    @cached_property
    def _kube(self) -> Kube:
        return Kube(self._access)


def find_drift(repository: Repository, cluster: str, access: Access, slurm_file: str | None) -> list[str]:
    inventory, output = repository.inventory(cluster), repository.output(cluster)
    found = list(slurm_drift(output, slurm_file)) if slurm_file else []
    if slurm_file and not (access.kubeconfig or access.context):
        return found
    options = (source.options for source in inventory.sources.values())
    own = next((option for option in options if isinstance(option, Access)), Access())
    live = LiveCluster(
        output, Access(kubeconfig=access.kubeconfig or own.kubeconfig, context=access.context or own.context)
    )
    for name, section in inventory.config.sections().items():
        found += load_output(name).drift(section, live)
    if not live.has_files and not slurm_file:
        hint = "run `topoform generate`; for Slurm, give the installed file with --slurm-file"
        raise bad_input("there are no Node labels or ConfigMap here to compare", hint, file=str(output))
    return found

"""The base of an output's settings."""

from collections.abc import Iterable

from topoform.formats.settings import Settings


class Section(Settings):
    def label_keys(self) -> Iterable[str]:
        """The Node labels that these settings name, which snapshots must therefore keep."""
        return ()

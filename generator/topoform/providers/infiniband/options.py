"""The options of every source that describes an InfiniBand fabric by its GUIDs."""

from pydantic import Field

from topoform.formats.settings import Hostlists, Settings
from topoform.formats.text import read_text
from topoform.providers.base import Context, Reply
from topoform.providers.infiniband.descriptions import read_name_map


class FabricOptions(Settings):
    adapters: Hostlists = Field((), description='The adapters that count, such as "mlx5_[0-7]". Default: all.')
    guid_map: str | None = Field(None, description="A file beside cluster.yaml that names hosts or switches by GUID.")


def mapped_names(options: FabricOptions, context: Context) -> dict[str, str]:
    names: dict[str, str] = {}
    if options.guid_map:
        path = context.directory / options.guid_map
        read_name_map(Reply(str(path), read_text(path)), names)
    return names

"""InfiniBand fabrics, from ibnetdiscover."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from topoform.clients.remote import Remote, targets
from topoform.formats.settings import Hostlists
from topoform.formats.text import read_text
from topoform.model.errors import bad_input
from topoform.model.names import host_key
from topoform.providers.base import Context, Discovery, Provider, Reply
from topoform.providers.infiniband.descriptions import is_name_map, read_name_map
from topoform.providers.infiniband.dump import Dump, is_dump, read_dump
from topoform.providers.infiniband.fabric import discover

_HOST_IN_DUMP = re.compile(r'\nCa[^#\n]*#\s*"([^\s"]+)')


class Options(Remote):
    adapters: Hostlists = Field((), description='The adapters that count, such as "mlx5_[0-7]". Default: all.')
    guid_map: str | None = Field(None, description="A file beside cluster.yaml that names hosts or switches by GUID.")
    ports: tuple[Annotated[str, Field(pattern=r"^\w[\w-]*(:[0-9]+)?$")], ...] = Field(
        (), description='The local ports to discover from, one a subnet, such as "mlx5_0:1". Default: the first active.'
    )


def detect(text: str) -> bool:
    return is_dump(text) or is_name_map(text)


def fetch(options: Options, context: Context) -> list[Reply]:
    """Runs on each target that no earlier run has seen, so that every subnet is discovered once."""
    replies: list[Reply] = []
    seen: set[str] = set()
    for target in targets(options):
        if host_key(target.host) in seen:
            continue
        for port in options.ports or ("",):
            context.progress(f"running ibnetdiscover on {target.host} {port}".rstrip())
            adapter, _, number = port.partition(":")
            output = target.run(
                ["ibnetdiscover", *(["-C", adapter] if adapter else []), *(["-P", number] if number else [])]
            )
            # It reports a mute switch only on standard error, and still exits with 0.
            replies.append(Reply(f"ibnetdiscover on {target.host}", f"{output.stderr}\n{output.stdout}"))
            seen.update(map(host_key, _HOST_IN_DUMP.findall(output.stdout)))
    return replies


def parse(replies: Sequence[Reply], options: Options, context: Context) -> Discovery:
    names: dict[str, str] = {}
    if options.guid_map:
        path = context.directory / options.guid_map
        read_name_map(Reply(str(path), read_text(path)), names)
    dump = Dump()
    for reply in replies:
        if is_name_map(reply.text):
            read_name_map(reply, names)
        else:
            read_dump(reply, dump)
    file = replies[0].name if replies else None
    if not dump.switches:
        raise bad_input("there is a name map, but no dump", "give the output of ibnetdiscover too", file=file)
    return discover(dump, names, options.adapters, file)


PROVIDER = Provider(Options, parse, fetch, detect, recorded=frozenset({"adapters", "guid_map"}))

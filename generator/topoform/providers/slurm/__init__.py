"""Slurm: a topology.conf or topology.yaml that a site already has, or the node list as a roster."""

from collections.abc import Sequence

from msgspec.structs import replace
from pydantic import Field

from topoform.clients.remote import Remote, targets
from topoform.model.errors import bad_input
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Provider, Reply
from topoform.providers.common.hostlists import Hostlists
from topoform.providers.common.options import Words
from topoform.providers.common.records import HEAD, has_key
from topoform.providers.slurm import roster, topology_conf, topology_yaml
from topoform.providers.slurm.layout import Layout


class SlurmOptions(Remote):
    topologies: Words = Field((), description="What to read of a topology.yaml. Default: its first tree and block.")


def detect(text: str) -> bool:
    head = text[:HEAD]
    if head.lstrip()[:1] == "{":
        return has_key(head, "nodes") and has_key(head, "gres", "gres_used", "slurm", "Slurm")
    signs = (topology_conf.SIGN, topology_yaml.SIGN, roster.SCONTROL, roster.SINFO_HEADER)
    return any(sign.search(head) for sign in signs)


def parse(replies: Sequence[Reply], options: SlurmOptions, context: Context) -> Discovery:
    hostlists = Hostlists()
    layout, listed = Layout(hostlists), roster.Roster(hostlists)
    for reply in replies:
        _read(reply, options, layout, listed)
    paths, known = layout.paths(), listed.nodes.records
    nodes = [
        replace(known.get(name) or Node(name), path=paths.get(name, ()), domain=layout.domains.get(name))
        for name in sorted({*known, *paths, *layout.domains})
    ]
    if not nodes:
        hint = f"give a tree or block topology that has nodes, or {roster.FORMAT.hint}"
        raise bad_input("no node is listed", hint, file=replies[0].name if replies else None)
    return Discovery(nodes, findings=layout.findings)


def _read(reply: Reply, options: SlurmOptions, layout: Layout, listed: roster.Roster) -> None:
    if reply.text.lstrip()[:1] == "{":
        for document, file in roster.FORMAT.documents([reply]):
            listed.read_json(document, file)
    elif topology_conf.SIGN.search(reply.text):
        topology_conf.read(reply, layout)
    elif roster.SCONTROL.search(reply.text):
        listed.read_scontrol(reply)
    elif topology_yaml.SIGN.search(reply.text):
        for document, file in topology_yaml.FORMAT.documents([reply]):
            topology_yaml.read(document, file, options.topologies, layout)
    else:
        listed.read_sinfo(reply)


def fetch(options: SlurmOptions, context: Context) -> list[Reply]:
    """The roster. Any one host can give it, so only the first is asked."""
    target = targets(options)[0]
    context.progress(f"scontrol on {target.host}")
    # Unlike --json, this needs no plugin and is the same in every release. --all adds hidden partitions.
    return [Reply("scontrol show nodes", target.run(["scontrol", "--all", "show", "nodes"]).stdout)]


PROVIDER = Provider(SlurmOptions, parse, fetch, detect, recorded=frozenset({"topologies"}))

"""Slurm: a topology.conf or topology.yaml that a site already has, or the node list as a roster."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from pydantic import Field

from topoform.clients.remote import Remote, targets
from topoform.formats.terminal import after_noise
from topoform.model.errors import bad_input
from topoform.model.finding import Finding
from topoform.model.hostlist import fold
from topoform.model.imported import Imported
from topoform.model.node import Node
from topoform.model.topology import SwitchPath
from topoform.providers.base import Context, Discovery, Provider, Reply
from topoform.providers.common.hostlists import Hostlists
from topoform.providers.common.options import Words
from topoform.providers.common.records import HEAD, has_key
from topoform.providers.slurm import roster, topology_conf, topology_yaml
from topoform.providers.slurm.layout import Layout


class SlurmOptions(Remote):
    topologies: Words = Field((), description="What to read of a topology.yaml. Default: all that agree.")


def detect(text: str) -> bool:
    head = text[:HEAD]
    if _is_object(head):
        return has_key(head, "nodes") and has_key(head, "gres", "gres_used", "slurm", "Slurm")
    signs = (topology_yaml.SIGN, roster.NODE_LINE, roster.SLURM_CONF, roster.SINFO_HEADER)
    return topology_conf.is_topology_conf(head) or any(sign.search(head) for sign in signs)


def _is_object(text: str) -> bool:
    return text.startswith("{", after_noise(text))


def parse(replies: Sequence[Reply], options: SlurmOptions, context: Context) -> Discovery:
    reading = _Reading(options)
    for reply in replies:
        reading.add(reply)
    paths: dict[str, SwitchPath] = {}
    domains: dict[str, str] = {}
    for layout in reversed(reading.layouts):
        paths |= layout.paths
        domains |= layout.domains
    known = reading.roster.nodes.records
    nodes = [
        replace(known.get(name) or Node(name), path=paths.get(name, ()), domain=domains.get(name))
        for name in sorted({*known, *paths, *domains})
    ]
    if not nodes:
        hint = f"give a tree or block topology that has nodes, or {roster.FORMAT.hint}"
        raise bad_input("no node is listed", hint, file=replies[0].name if replies else None)
    imported = tuple(_imported(reading.layouts, {*paths, *domains}, set(domains)))
    findings = [*reading.findings, *(finding for layout in reading.layouts for finding in layout.findings)]
    return Discovery(nodes, findings=findings, imported=imported)


class _Reading:
    """What the files have said so far. All topology.conf files make one layout, as if one included the others."""

    def __init__(self, options: SlurmOptions) -> None:
        self._options = options
        self._hostlists = Hostlists()
        self.roster = roster.Roster(self._hostlists)
        self.layouts = [Layout(self._hostlists)]
        self.findings: list[Finding] = []

    def add(self, reply: Reply) -> None:
        if _is_object(reply.text):
            for document, file in roster.FORMAT.documents([reply]):
                self.roster.read_json(document, file)
        elif topology_conf.is_topology_conf(reply.text):
            topology_conf.read(reply, self.layouts[0])
        elif roster.is_scontrol(reply.text):
            self.roster.read_scontrol(reply)
        elif roster.NODE_LINE.search(reply.text) or roster.SLURM_CONF.search(reply.text):
            self.findings += self.roster.read_slurm_conf(reply)
        elif topology_yaml.SIGN.search(reply.text):
            for document, file in topology_yaml.FORMAT.documents([reply]):
                layouts, findings = topology_yaml.read(document, file, self._options.topologies, self._hostlists)
                self.layouts += layouts
                self.findings += findings
        else:
            self.roster.read_sinfo(reply)


def _imported(layouts: Sequence[Layout], placed: set[str], in_blocks: set[str]) -> Iterator[Imported]:
    """Left to itself, a rendered tree takes every node, and a block topology every domain."""
    for layout in layouts:
        for topology in layout.imported():
            own, whole = (layout.paths, placed) if topology.kind == "tree" else (layout.domains, in_blocks)
            yield replace(topology, nodes=fold(own)) if layout.name and 0 < len(own) < len(whole) else topology


def fetch(options: SlurmOptions, context: Context) -> list[Reply]:
    """The roster. Any one host can give it, so only the first is asked."""
    target = targets(options)[0]
    context.progress(f"scontrol on {target.host}")
    # Unlike --json, this needs no plugin and is the same in every release. --all adds hidden partitions.
    return [Reply("scontrol show nodes", target.run(["scontrol", "--all", "show", "nodes"]).stdout)]


PROVIDER = Provider(SlurmOptions, parse, fetch, detect, recorded=frozenset({"topologies"}))

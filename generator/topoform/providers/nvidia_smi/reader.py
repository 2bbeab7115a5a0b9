"""From nvidia-smi's captures to hosts and their NVLink domains."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from topoform.model.codes import Code
from topoform.model.errors import Problem, bad_input
from topoform.model.finding import Finding, count
from topoform.model.names import host_key, is_node_name
from topoform.model.node import Node
from topoform.providers.base import Context, Discovery, Reply
from topoform.providers.common.instances import UniqueRecords
from topoform.providers.common.pdsh import by_prefix
from topoform.providers.common.records import HEAD
from topoform.providers.nvidia_smi.capture import BARE_ROW, HINT, Capture, Gpu, Run
from topoform.providers.nvidia_smi.live import NvidiaSmiOptions

_SIGN = re.compile(
    rf"NVSMI LOG|(?i:fabric[. _]cluster[ _]?uuid)|^(?:\S+: )?(?:[ \t]*ClusterUUID +:|{BARE_ROW}[ \t]*$)", re.MULTILINE
)
_SUFFIXES = re.compile(r"(?:\.(?:txt|csv|log|out|gz))+$", re.IGNORECASE)
_NAME_HINT = "run nvidia-smi through pdsh, which puts `HOST: ` before each line, or set the option host"
_FINDINGS = {
    Code.HOST_FROM_FILE_NAME: ("named after the file, as the capture gives no host name", _NAME_HINT),
    Code.FABRIC_NOT_READY: ("whose NVLink fabric is not ready", "check the fabric manager"),
    Code.CLIQUES_DIFFER: ("whose GPUs disagree on the NVLink domain", "check the NVLink partitions and cables"),
}


@dataclass
class Host:
    gpus: list[Gpu] = field(default_factory=list)
    count: int = 0
    is_guessed: bool = False


def detect(text: str) -> bool:
    return _SIGN.search(text, 0, HEAD) is not None


def parse(replies: Sequence[Reply], options: NvidiaSmiOptions, context: Context) -> Discovery:
    nodes = UniqueRecords[Node]("host")
    faults = defaultdict(list)
    silent: dict[str, Problem] = {}
    for reply in replies:
        hosts, failed = _read(reply, options)
        silent |= failed
        for name, host in hosts.items():
            domain, fault = _domain(host.gpus)
            nodes.add(host_key(name), Node(name, domain=domain, gpus=host.count or None), reply.name)
            faults[fault].append(name)
            if host.is_guessed:
                faults[Code.HOST_FROM_FILE_NAME].append(name)
    findings = [
        Finding(code, f"{count(len(names), 'host')} {what}", tuple(sorted(names)), hint=hint)
        for code, (what, hint) in _FINDINGS.items()
        if (names := faults[code])
    ]
    if names := faults[Code.NO_FABRIC]:
        message = f"{count(len(names), 'host')} in no multi-node NVLink domain"
        findings.append(Finding(Code.NO_FABRIC, message, tuple(sorted(names)), "note"))
    return Discovery(list(nodes.records.values()), findings=findings, incomplete=list(silent.values()), silent=silent)


def _read(reply: Reply, options: NvidiaSmiOptions) -> tuple[dict[str, Host], dict[str, Problem]]:
    lines, failures = by_prefix(reply.text)
    runs = {prefix: Capture(own, reply.name).runs for prefix, own in lines.items()}
    if not any(runs.values()):
        raise bad_input("this holds no fabric data from nvidia-smi", HINT, file=reply.name)
    hosts: dict[str, Host] = defaultdict(Host)
    for prefix, own in runs.items():
        for run in own:
            _add(hosts, run, prefix, options.host, reply.name)
    if any(own for prefix, own in runs.items() if prefix):  # otherwise a `word: ` is no host
        failures = {prefix: lines[prefix][-1] for prefix, own in runs.items() if prefix and not own} | failures
    hint = "repair the host, or leave it out"
    return hosts, {
        host: Problem(f"{host} gave no whole answer: {text[:300]}", hint, file=reply.name, line=number)
        for host, (number, text) in failures.items()
    }


def _add(hosts: dict[str, Host], run: Run, prefix: str, option: str | None, file: str) -> None:
    rows: Counter[str] = Counter()
    for gpu in run.gpus or [Gpu("", "", "", "", "")]:  # an old driver's -q has no Fabric section
        given = ("" if prefix.isdigit() else prefix) or gpu.hostname or option  # srun --label prints ranks
        name = given or _SUFFIXES.sub("", PurePath(file).name)
        if gpu.hostname and name == gpu.hostname and not is_node_name(name):
            hint = "name each host with letters, digits, dots and dashes"
            raise bad_input(f"{name!r} cannot be the name of a host", hint, file=file)
        if not is_node_name(name) or (prefix.isdigit() and not gpu.hostname):
            raise bad_input("the capture gives no usable host name", _NAME_HINT, file=file)
        rows[name] += 1
        host = hosts[name]
        host.gpus.append(gpu)
        host.is_guessed |= not given
        host.count = max(host.count, rows[name] if run.is_table else run.count or 0)


def _domain(gpus: Sequence[Gpu]) -> tuple[str | None, str]:
    """The domain, or why there is none. The rule is that of NVIDIA's own labeller."""
    if any(gpu.state.lower() not in ("", "completed") for gpu in gpus):
        return None, Code.FABRIC_NOT_READY
    if any(gpu.status.lower() not in ("", "success") for gpu in gpus):
        return None, Code.FABRIC_NOT_READY
    # Single machines all report a zero UUID, and clique ids recur from rack to rack.
    cliques = {
        f"{gpu.cluster.lower()}.{gpu.clique}" if gpu.cluster.strip("0-") and gpu.clique else None for gpu in gpus
    }
    if len(cliques) > 1:
        return None, Code.CLIQUES_DIFFER
    domain = cliques.pop()
    return domain, "" if domain else Code.NO_FABRIC

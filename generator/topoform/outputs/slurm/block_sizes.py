"""The block topology as a whole: its sizes, what the release can load, and what jobs it would strand."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from topoform.model.codes import Code
from topoform.model.errors import Key
from topoform.model.finding import Finding, about
from topoform.model.hostlist import brief
from topoform.model.topology import Topology
from topoform.outputs.slurm.blocks import cut_blocks, find_units, vanished_blocks
from topoform.outputs.slurm.imported import blocks_as_imported, find_imported
from topoform.outputs.slurm.layout import BLOCK, Block, SlurmTopology, require_release
from topoform.outputs.slurm.padding import arrange, infer_spans
from topoform.outputs.slurm.settings import Layout

_EMPTY_BLOCKS = "25.05"


def plan_blocks(topology: Topology, layout: Layout, name: str, version: str, key: Key, dynamic: bool) -> SlurmTopology:
    """It has no blocks if no node has what blocks are made of."""
    require_release(version, "23.11", "topology/block", (*key, "plugin"), "use topology/tree")
    units = find_units(topology, layout, key)
    imported = find_imported(topology, "block", name) if layout.blocks_from == "accelerator" else None
    sizes = layout.block_sizes or (imported.block_sizes if imported else ())
    largest = max((len(unit.nodes) for unit in units), default=1)
    base = sizes[0] if sizes else largest
    limit = max(base, largest) if imported and imported.oversized and imported.block_sizes[:1] == (base,) else base
    blocks = cut_blocks(units, limit, key)
    blocks += vanished_blocks(topology, layout, name, blocks) if dynamic else []
    if not blocks:
        return SlurmTopology(name, BLOCK)
    divided = len({unit.domain for unit in units}) < len(units)
    spans = [size // base for size in sizes] or infer_spans(blocks, divided, version >= _EMPTY_BLOCKS)
    arranged = arrange(blocks, spans, divided)
    if imported:
        arranged = blocks_as_imported(arranged, imported, version >= _EMPTY_BLOCKS, dynamic)
    if short := [block.name for block in blocks if len(block.nodes) < base]:
        what = f"a block with fewer than {base} nodes ({brief(short)})"
        require_release(version, _EMPTY_BLOCKS, what, ("slurm", "version"), "complete it or leave its nodes out")
    if len(arranged) > len(blocks):
        what = "padding with empty blocks, which keeps a larger size within one switch,"
        require_release(version, _EMPTY_BLOCKS, what, (*key, "blockSizes"), "list only the base size")
    findings = [*_coverage(topology, blocks), *_stranded_jobs(arranged, spans, base)]
    if oversized := [unit.name for unit in units if len(unit.nodes) > limit]:
        findings.append(
            Finding(Code.BLOCK_SPLIT, f"cut into blocks of {base} nodes: {brief(oversized)}", severity="note")
        )
    if limit > base:
        message = f"blocks hold up to {limit} nodes and the base size is {base}, so Slurm may split a job needlessly"
        findings.append(Finding(Code.BLOCK_SIZES, message, hint=f"set slurm.blockSizes to [{limit}]"))
    return SlurmTopology(
        name, BLOCK, blocks=arranged, block_sizes=tuple(base * span for span in spans), findings=findings
    )


def _coverage(topology: Topology, blocks: Sequence[Block]) -> Iterator[Finding]:
    if sum(len(block.nodes) for block in blocks) < len(topology.nodes):
        inside = {name for block in blocks for name in block.nodes}
        outside = [node.name for node in topology.nodes if node.name not in inside]
        yield from about(Code.NO_BLOCK, outside, "no block holds {}; they share jobs only with each other")
    if len(roots := {path[0] for path in topology.leaves}) > 1:
        message = f"blocks cannot keep the fabrics {brief(roots)} apart: a large job may span them"
        yield Finding(Code.BLOCKS_SPAN_FABRICS, message, hint="give each fabric a partition and a topology of its own")


def _stranded_jobs(blocks: Sequence[Block], spans: Sequence[int], base: int) -> Iterator[Finding]:
    """A job must fit in one group of the smallest size that is not below its own."""
    counts = [len(block.nodes) for block in blocks]
    for smaller, span in pairwise([0, *spans]):
        groups = (counts[start : start + span] for start in range(0, len(counts), span))
        most = max(_largest_job(group, smaller, base) for group in groups) if smaller else max(counts)
        low, high = max(most, smaller * base) + 1, min(span * base, sum(counts))
        if low <= high:
            jobs = f"{low} to {high}" if low < high else str(low)
            message = f"a job of {jobs} nodes cannot start: no group of size {span * base} takes more than {most}"
            yield Finding(Code.STRANDED_JOB_SIZE, message, hint="submit it with --segment, or change blockSizes")


def _largest_job(counts: Sequence[int], smaller: int, base: int) -> int:
    """Within its group, a job may use no more of the next smaller groups than it would if they were full."""
    parts = sorted((sum(counts[start : start + smaller]) for start in range(0, len(counts), smaller)), reverse=True)
    return max((total for used, total in enumerate(accumulate(parts)) if total > used * smaller * base), default=0)

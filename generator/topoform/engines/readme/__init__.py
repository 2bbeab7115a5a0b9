"""The cluster's README: what it looks like, what is wrong with it, and where things are placed."""

from collections import Counter
from collections.abc import Iterator

from topoform.engines.readme.svg_map import draw_map
from topoform.engines.serving.router import address
from topoform.formats.markdown import escape, table
from topoform.model.artifact import Artifact
from topoform.model.finding import count
from topoform.plan import Plan
from topoform.plan.choices import automatic_choices
from topoform.plan.serving import ServingPlan
from topoform.plan.serving.report import room, transfer_estimate

_MAX_FINDINGS_A_KIND = 25
_MAX_DOMAINS = 100


def render(plan: Plan) -> Iterator[Artifact]:
    lines = [
        f"# {plan.name}",
        "",
        f"Written by Topoform from `inventory/{plan.name}/`. {plan.topology.description}.",
        "",
        "![Map of the cluster](map.svg)",
        *_findings(plan),
        *_schedulers(plan),
        *(line for entry in plan.serving for line in _serving(entry)),
    ]
    if automatic_choices(plan):
        lines += ["", f"Some choices still follow the topology. `topoform pin {plan.name}` fixes them."]
    yield Artifact("README.md", "\n".join(lines) + "\n")
    yield Artifact("map.svg", draw_map(plan))


def _findings(plan: Plan) -> Iterator[str]:
    yield from ("", "## Findings", "")
    if not plan.findings:
        yield "None."
    shown: Counter[str] = Counter()
    hints = set()
    for finding in plan.findings:
        shown[finding.code] += 1
        if shown[finding.code] <= _MAX_FINDINGS_A_KIND:
            hint = f" Hint: {escape(finding.hint)}." if finding.hint and finding.hint not in hints else ""
            hints.add(finding.hint)
            yield f"- **{finding.severity}** ({escape(finding.code)}): {escape(finding.message)}.{hint}"
    if more := sum(max(number - _MAX_FINDINGS_A_KIND, 0) for number in shown.values()):
        yield f"- and {more:,} more, in `topology.json`"


def _schedulers(plan: Plan) -> Iterator[str]:
    rows = []
    for one in plan.slurm.topologies if plan.slurm else ():
        blocks = count(sum(not block.padding for block in one.blocks), "block")
        detail = (
            f"{blocks}, sizes {', '.join(map(str, one.block_sizes))}"
            if one.blocks
            else count(len(one.switches), "switch", "switches")
        )
        rows.append((f"Slurm, topology {one.name}", f"{one.plugin}: {detail}"))
    if plan.slinky:
        rows.append(("Slinky", f"{plan.slinky.config.mode}, {count(len(plan.slinky.workers), 'worker')}"))
    if plan.nodes:
        rows.append(
            (
                "Node labels",
                (
                    f"by {plan.nodes.config.delivery}, "
                    f"on {count(sum(bool(m.labels) for m in plan.nodes.marks.values()), 'Node')}"
                ),
            )
        )
    if plan.kueue:
        rows.append((f"Kueue, queue {plan.kueue.config.queue}", f"levels {', '.join(plan.kueue.levels)}"))
        rows += [
            (f"Kueue, flavor {name}", ", ".join(f"{amount} {resource}" for resource, amount in quota.items()))
            for name, quota in plan.quotas.items()
        ]
    if rows:
        yield from ("", "## Outputs", "", *table(("Consumer", "Gets"), rows))


def _serving(entry: ServingPlan) -> Iterator[str]:
    workload, config, option = entry.workload, entry.workload.config, entry.option
    yield from ("", f"## Serving: {workload.name}", "")
    yield (
        f"{count(config.slices, 'slice')} of {escape(config.model)} on {config.engine}, at `{address(workload)}`. "
        f"Placement is {config.placement.mode}, at {option.level.name} (`{option.level.key}`). "
        f"Transport is {option.transport.kind}."
    )
    claims = [(one, claim) for one in entry.sets for claim in one.claims]
    rows = []
    for one, claim in claims[:_MAX_DOMAINS]:
        left = room(claim)
        absorbed = left.failures if claim.holds else "does not fit"
        rows.append(
            (
                one.name if workload.set_a_slice else "any",
                claim.domain or "any",
                len(claim.nodes),
                left.gpus,
                left.spare_gpus,
                absorbed,
            )
        )
    yield from ("", *table(("Slice", "Can run in", "Nodes", "GPUs", "GPUs left", "Node failures absorbed"), rows))
    if len(claims) > _MAX_DOMAINS:
        yield from ("", f"And {len(claims) - _MAX_DOMAINS:,} more domains, in `topology.json`.")
    if (spare := sum(claim.holds for _, claim in claims) - config.slices) > 0:
        yield from ("", f"There is room for a slice in {count(spare, 'more domain')} than the slices need.")
    if estimate := transfer_estimate(option):
        yield from ("", f"Estimate, a lower bound and not a measurement: {estimate}.")

"""The commands that record where nodes sit: `init` and `snapshot`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from topoform.cli.common import (
    check_patterns,
    complete_cluster,
    directory_option,
    from_option,
    incomplete_option,
    repository,
)
from topoform.cli.console import progress, report, report_findings, say, tell
from topoform.model.errors import TopoformError, bad_input
from topoform.model.finding import count
from topoform.model.hostlist import brief

if TYPE_CHECKING:
    from topoform.workspace.scaffold import Pipelines


@click.command(short_help="Start a cluster from provider files or a live source.")
@click.argument("cluster", required=False)
@from_option
@click.option(
    "--provider",
    "providers",
    metavar="NAME",
    multiple=True,
    help="A source to ask live, such as aws. With --from, how to read files that are not recognised. Repeatable.",
)
@click.option(
    "--include",
    metavar="PATTERN",
    multiple=True,
    callback=check_patterns,
    help="The nodes to cover: a hostlist, with * as a wildcard. Repeatable.",
)
@click.option(
    "--level", "levels", metavar="KEY", multiple=True, help="A Node label to use as a level. Repeat it, widest first."
)
@incomplete_option
@click.option("--github", is_flag=True, help="Write GitHub workflows that review and refresh. Needs no CLUSTER.")
@click.option("--gitlab", is_flag=True, help="Write a GitLab pipeline that reviews and refreshes. Needs no CLUSTER.")
@click.option(
    "--runner",
    "runners",
    metavar="LABEL",
    multiple=True,
    help="With --github or --gitlab, the runner that refreshes. Repeatable.",
)
@directory_option
def init(
    cluster: str | None,
    files: tuple[str, ...],
    providers: tuple[str, ...],
    include: tuple[str, ...],
    levels: tuple[str, ...],
    allow_incomplete: bool,
    github: bool,
    gitlab: bool,
    runners: tuple[str, ...],
) -> None:
    """Write a commented cluster.yaml, the snapshots and the overlay of CLUSTER. Nothing is overwritten.

    CLUSTER is a name of your choice.

    \b
    From a saved file, or with a made-up cluster:
      topoform init prod --from fabric.txt --include 'gpu*'
      topoform init demo --provider test
    """
    from topoform.snapshot.take import Allowances
    from topoform.workspace import scaffold
    from topoform.workspace.init import Request, init_cluster

    hosts = [host for host, asked in ((scaffold.github, github), (scaffold.gitlab, gitlab)) if asked]
    labels = [label for runner in runners for label in runner.split(",")]
    if not cluster and (files or providers or not hosts):
        raise click.UsageError("Missing argument 'CLUSTER'.")
    if runners and (not hosts or not all(re.fullmatch(r"\w[\w.-]*", label) for label in labels)):
        raise click.UsageError("--runner takes plain labels, such as self-hosted, and goes with --github or --gitlab.")
    pipelines = [host(labels) for host in hosts]
    started = None
    if cluster and (files or providers or not hosts):
        started = init_cluster(
            repository(),
            cluster,
            Request(files, providers, include, levels, Allowances(incomplete=allow_incomplete), _files_of(pipelines)),
            progress,
        )
        for path in started.written:
            say(f"wrote {path}")
    elif include or levels or allow_incomplete or (cluster and cluster not in repository().clusters()):
        tell("warning", "no cluster was started; for that, give CLUSTER with --from or --provider")
    if hosts:
        _write_pipelines(pipelines, bool(labels), started.written if started else [])
    if cluster and started and started.topology:
        report_findings(cluster, started.topology.findings, f"`topoform findings {cluster}`")
        say(f"{cluster}: {started.topology.description}\nNext: topoform generate")
    elif started and started.failure:
        report(started.failure)
        progress(f"No snapshot yet. Complete the source in its cluster.yaml, then run: topoform snapshot {cluster}")
        click.get_current_context().exit(started.failure.exit_status)


def _files_of(all_pipelines: Sequence["Pipelines"]) -> dict[str, str]:
    return {name: text for pipelines in all_pipelines for name, text in pipelines.files.items()}


def _write_pipelines(all_pipelines: Sequence["Pipelines"], runner_given: bool, announced: Sequence[Path]) -> None:
    from topoform.workspace import scaffold
    from topoform.workspace.init import write_new

    files = _files_of(all_pipelines)
    files["Makefile"] = scaffold.makefile()
    written = [*announced, *write_new(repository(), files)]
    for path in (repository().root / name for name in files):
        if path not in announced:
            say(f"wrote {path}" if path in written else f"kept {path}")
    for pipelines in all_pipelines:
        _warn_of_edits(pipelines, written, runner_given)
    if not re.search(rb"^generate\b", (repository().root / "Makefile").read_bytes(), re.MULTILINE):
        tell(
            "warning", "the workflows run `make generate`; add that target to the Makefile, to run `topoform generate`"
        )


def _warn_of_edits(pipelines: "Pipelines", written: Sequence[Path], runner_given: bool) -> None:
    """What the user must still do by hand for these to run."""
    from topoform.workspace import scaffold

    if repository().root / pipelines.requirements in written and not scaffold.requirement():
        tell("warning", f"say in {pipelines.requirements} where the workflows get Topoform")
    if runner_given and repository().root / pipelines.refresh not in written:
        tell("warning", f"--runner changed nothing; edit {pipelines.runner_key} in {pipelines.refresh}")
    if b"topoform" not in (repository().root / pipelines.refresh).read_bytes().lower():
        hint = "run this command in an empty folder, and `include:` the file that it writes there"
        tell("warning", f"{pipelines.refresh} is yours and does not run Topoform; {hint}")


@click.command(short_help="Refresh snapshots, live or from saved output.")
@click.argument("cluster", required=False, shell_complete=complete_cluster)
@click.option("--source", metavar="NAME", help="Only this source of cluster.yaml.")
@from_option
@click.option("--force", is_flag=True, help="Accept that many nodes vanish, move or are absent.")
@incomplete_option
@click.option(
    "--forget",
    metavar="NAME",
    multiple=True,
    callback=check_patterns,
    help="Drop what snapshots remember: an absent host, a vanished domain or root, a lost rail's adapter, or "
    "`uplinks`. Without --from, no source is asked. Repeatable.",
)
@directory_option
def snapshot(
    cluster: str | None,
    source: str | None,
    files: tuple[str, ...],
    force: bool,
    allow_incomplete: bool,
    forget: tuple[str, ...],
) -> None:
    """Refresh the snapshots of CLUSTER, or of every cluster. If one of a cluster's sources fails, none is written."""
    from topoform.snapshot.take import Allowances
    from topoform.workspace.refresh import Request, refresh

    clusters = repository().choose([cluster] if cluster else [])
    if len(clusters) > 1 and (files or forget):
        raise bad_input("--from and --forget are for one cluster", f"name it: {', '.join(clusters)}")
    status = 0
    for name in clusters:
        try:
            results = refresh(
                repository(), name, Request(source, files, Allowances(force, allow_incomplete), forget), progress
            )
        except TopoformError as error:
            report(error)
            status = max(status, error.exit_status)
            continue
        for result in results:
            nodes = result.snapshot.nodes
            report_findings(name, result.findings, result.path)
            if result.cables:
                say(f"wrote {result.cables}")
            absent = [node.name for node in nodes if node.absent]
            off = f", {len(absent):,} absent ({brief(absent)})" if absent else ""
            say(f"{'wrote' if result.changed else 'unchanged:'} {result.path}: {count(len(nodes), 'node')}{off}")
    click.get_current_context().exit(status)

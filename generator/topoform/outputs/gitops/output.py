"""The GitOps output."""

from collections.abc import Iterator

from msgspec import Struct

from topoform.outputs.base import Output
from topoform.outputs.change import Change, Effect, Risk
from topoform.outputs.gitops.files import files
from topoform.outputs.gitops.settings import GitOps


class GitOpsSummary(Struct, frozen=True):
    tool: str
    destination: str | None


def _review(change: Change[GitOpsSummary]) -> Iterator[Risk | Effect]:
    if change.before and change.after and change.before != change.after:
        yield Risk("destination-changed", "another tool or cluster gets the outputs, and the old one keeps what it has")
    if change.touched("gitops"):
        yield Effect("GitOps", "changes what it syncs, or how")


OUTPUT: Output[GitOps, GitOps, GitOpsSummary] = Output(
    decide=lambda section, plan: section,
    files=files,
    summarize=lambda gitops, plan: GitOpsSummary(gitops.tool, gitops.destination),
    summary_type=GitOpsSummary,
    review=_review,
)

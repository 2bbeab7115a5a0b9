"""The `findings` section: faults that are known, and are to be listed apart."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from pydantic import Field

from topoform.formats.settings import Hostlists, Settings
from topoform.formats.validation import suggest
from topoform.model.codes import Code
from topoform.model.finding import Finding
from topoform.model.hostlist import brief
from topoform.model.selection import Patterns


class Acceptance(Settings):
    code: str = Field(min_length=1, description="The finding's code, such as missing-cable.")
    about: Hostlists = Field((), description="Hosts or switches, with * as a wildcard. Default: all with the code.")
    reason: str = Field(pattern=r"\S", description="Why it may stay. It is listed beside the finding.")


class Findings(Settings):
    accept: tuple[Acceptance, ...] = Field((), max_length=10_000)


def sort_out(findings: Sequence[Finding], entries: Sequence[Acceptance]) -> tuple[list[Finding], list[Finding]]:
    """The findings that stand, and the accepted ones, each with its `reason`."""
    of_code: dict[str, list[tuple[Acceptance, Patterns]]] = {}
    for entry in entries:
        of_code.setdefault(entry.code.lower(), []).append((entry, Patterns(entry.about)))
    standing, accepted = [], []
    for finding in findings:
        if accepting := _accepting(finding, of_code.get(finding.code.lower(), ())):
            accepted.append(replace(finding, reason="; ".join(dict.fromkeys(entry.reason for entry in accepting))))
        else:
            standing.append(finding)
    return standing, accepted


def unused(findings: Sequence[Finding], entries: Sequence[Acceptance]) -> Iterator[Finding]:
    """A note for each entry that accepts none of `findings`."""
    used: set[Acceptance] = set()
    for code in {entry.code.lower() for entry in entries}:
        own = [(entry, Patterns(entry.about)) for entry in entries if entry.code.lower() == code]
        for finding in findings:
            if finding.code.lower() == code:
                used.update(_accepting(finding, own))
    for entry in entries:
        if entry not in used:
            about = f" about {','.join(entry.about)}" if entry.about else ""
            message = f"findings.accept has an entry that matches nothing: {entry.code}{about}"
            yield Finding(Code.UNUSED_ACCEPT, message, severity="note", hint=_hint(entry, findings))


def _accepting(finding: Finding, entries: Sequence[tuple[Acceptance, Patterns]]) -> list[Acceptance]:
    """An entry must name one of its switches, or the entries together all of its hosts: a new host is news."""
    whole = [entry for entry, about in entries if not entry.about or any(map(about.matches, finding.switches))]
    by_host = [(entry, about) for entry, about in entries if any(map(about.matches, finding.nodes))]
    if all(any(about.matches(node) for _, about in by_host) for node in finding.nodes):
        return whole + [entry for entry, _ in by_host]
    return whole


def _hint(entry: Acceptance, findings: Sequence[Finding]) -> str:
    own = [finding for finding in findings if finding.code.lower() == entry.code.lower()]
    if not own and entry.code.lower() not in list(Code):
        return f"there is no such code; {suggest(entry.code, [code.value for code in Code])}"
    matches = Patterns(entry.about).matches
    for finding in own:
        if any(map(matches, finding.nodes)):
            return f"its finding is also about {brief(node for node in finding.nodes if not matches(node))}"
    return "if the fault is mended, remove the entry"

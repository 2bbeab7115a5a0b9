"""Verdicts as text, JSON, or Markdown that fits beside a diff in one GitHub comment."""

import json
from collections import Counter
from collections.abc import Sequence

from topoform.formats.markdown import escape
from topoform.model.finding import count
from topoform.review.check.run import Result

_MAX_COMMENT = 5_000  # bytes; the diff may take 60,000 of a comment's 65,536
_MAX_LINE = 900


def as_json(results: Sequence[Result], fleet: bool) -> str:
    workloads = []
    for result in results:
        manifest = result.manifest
        workloads.append(
            {
                **({"cluster": result.cluster} if fleet else {}),
                "kind": manifest.kind,
                "namespace": manifest.namespace,
                "name": manifest.name,
                "verdict": result.judgement.verdict,
                "reason": result.reason,
                "hint": result.hint,
            }
        )
    return json.dumps({"workloads": workloads}, indent=2)


def as_text(results: Sequence[Result], fleet: bool) -> str:
    lines = []
    for result in results:
        lines += [f"{result.judgement.verdict}: {_title(result, fleet)}", f"  {result.reason}"]
        if result.hint:
            lines.append(f"  hint: {result.hint}")
    return "\n".join(lines if len(results) == 1 else [*lines, _summary(results)])


def as_markdown(results: Sequence[Result], fleet: bool) -> str:
    """What does not fit comes first, and what there is no room for is left to the summary."""
    text = f"## Placement\n\n{_summary(results)}\n"
    for index, result in enumerate(sorted(results, key=lambda result: result.judgement.verdict == "fits")):
        item = (
            f"\n- **{result.judgement.verdict}** {escape(_title(result, fleet))}: {escape(result.reason[:_MAX_LINE])}"
        )
        if result.hint:
            item += f"\n  - Hint: {escape(result.hint[:_MAX_LINE])}"
        if len((text + item).encode()) > _MAX_COMMENT:
            return f"{text}\n- and {len(results) - index:,} more: run `topoform check`"
        text += item
    return text


def _title(result: Result, fleet: bool) -> str:
    return f"{result.manifest} on {result.cluster}" if fleet else str(result.manifest)


def _summary(results: Sequence[Result]) -> str:
    if not results:
        return "No workload to check. Give your own manifests with -f."
    verdicts = Counter(result.judgement.verdict for result in results)
    return (
        f"{count(len(results), 'workload')}: {', '.join(f'{n:,} {verdict}' for verdict, n in verdicts.most_common())}"
    )

"""What comes along when a tool's output is copied from a terminal, or saved with its standard error."""

import re

_PROMPT = (
    r"(?:\([\w.-]++\) )?"  # a virtual environment
    r"(?:\[[\w.-]++@[^\]\n]*+\]|[\w.-]++@[^\s$#%>]++(?: [^\s$#%>]++)? ?|[\w.~/-]*+)[$#%>\u276f](?![^ \n])"
    r"|(?:PS (?:/|[A-Z]:)|[A-Z]:\\)[^>\n]*+>"
)
_KUBECTL = r"Warning: |[IW][0-9]{4} [0-9]{2}:[0-9]{2}:"
_NOISE = re.compile(rf"(?:\s++|(?:#|```|{_KUBECTL}).*+|(?:{_PROMPT})(?:\\\n|.)*+)*+")


def after_noise(text: str, offset: int = 0) -> int:
    """Skips spaces, comments, Markdown's fences, prompts with their commands, and kubectl's warnings.

    Any other message stays, since it may say that a page or a zone is missing.
    """
    match = _NOISE.match(text, offset)
    return match.end() if match else offset


def without_leading_noise(text: str) -> str:
    """Its lines are left empty, so that the others keep their numbers."""
    start = text.rfind("\n", 0, after_noise(text)) + 1
    return "\n" * text.count("\n", 0, start) + text[start:]

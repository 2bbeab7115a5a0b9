"""What a source gave, before it is read."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reply:
    """A saved file or a live answer. `name` is what error messages call it, and never reaches a snapshot."""

    name: str
    text: str = field(repr=False)

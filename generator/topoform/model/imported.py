"""What a site's own Slurm file says besides where nodes sit. Slurm places jobs by all of it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_DOUBLINGS = 15
DEFAULT_LEVELS = range(5)
"""The doublings of the base size that Slurm takes if a file gives no sizes."""


class Imported(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, rename="camel"):
    """One topology of the site's file."""

    kind: Literal["tree", "block", "flat"]
    name: str = ""
    """Empty for that of a topology.conf."""
    cluster_default: bool = False
    nodes: str = ""
    """A hostlist, if the file keeps this topology to some of its nodes."""
    block_sizes: tuple[Annotated[int, Meta(ge=1)], ...] = ()
    oversized: bool = False
    """Whether a block has more nodes than the base size."""
    order: tuple[str, ...] = ()
    """The switches or blocks, as the file lists them."""


def loaded_sizes(sizes: Sequence[int]) -> tuple[int, ...]:
    """Block sizes as Slurm takes them: the first is the base, and repeats and order do not count. () if it cannot."""
    doublings = {sizes[0] << power for power in range(MAX_DOUBLINGS + 1)} if sizes and sizes[0] > 0 else set()
    return tuple(sorted(set(sizes))) if doublings.issuperset(sizes) else ()

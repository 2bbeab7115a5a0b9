"""Saves a run that is about to end the time of freeing its memory."""


def leave_to_the_collector(value: object) -> None:
    """Freeing a large cluster node by node is a tenth of a run. A cycle puts that off, and the run ends first."""
    cycle = [value]
    cycle.append(cycle)

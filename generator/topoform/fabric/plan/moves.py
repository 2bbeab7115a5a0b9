"""Miswired cables, and which of them must be mended together.

A planned and a real cable that share an end are one cable, whose other end was moved. Hosts' ends are paired first,
since a host's cable stays in its adapter. A move must wait for the move whose cable is in its port, so the moves that
are linked in that way are one job. Two that are in each other's ports are a swap.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from topoform.fabric.components import connected_components
from topoform.fabric.plan.job import Job, finding_about
from topoform.model.cabling import End, Link, place
from topoform.model.codes import Code
from topoform.model.finding import PortFault

_MAX_STEPS_NAMED = 4


class Move(NamedTuple):
    stays: End
    found: End
    planned: End


def find_moves(planned: Sequence[Link], real: Sequence[Link]) -> tuple[list[Move], list[Link], list[Link]]:
    """The moves, and the planned and real cables that are in none. A link that has a host starts at it."""
    real_at = {end: link for link in real for end in link.ends()}
    paired: set[Link] = set()
    moves = []
    for side in (0, 1):
        unpaired = []
        for link in planned:
            stays, goes_to = link.ends()[side], link.ends()[1 - side]
            found = real_at.get(stays) if stays[1] else None
            if found and found not in paired:
                paired.add(found)
                near, far = found.ends()
                moves.append(Move(stays, far if near == stays else near, goes_to))
            else:
                unpaired.append(link)
        planned = unpaired
    return moves, list(planned), [link for link in real if link not in paired]


def miswired(moves: Sequence[Move], hosts: Container[str]) -> Iterator[Job]:
    waits = [(place(*move.found), place(*move.planned)) for move in moves]
    job_of = connected_components((port for pair in waits for port in pair), waits)
    jobs: dict[str, list[Move]] = defaultdict(list)
    for move in sorted(moves):
        jobs[job_of[place(*move.found)]].append(move)
    for steps in jobs.values():
        ports = [PortFault(*move.stays, place(*move.found), place(*move.planned)) for move in steps]
        devices = [end[0] for move in steps for end in move]
        is_one_host = len(steps) > 1 and len({move.stays[0] for move in steps}) == 1 and steps[0].stays[0] in hosts
        code = Code.RAIL_SWAP if is_one_host else Code.MISWIRED
        yield Job("miswired", finding_about(code, _instruction(steps), devices, hosts, ports))


def _instruction(steps: Sequence[Move]) -> str:
    first, last = steps[0], steps[-1]
    if len(steps) == 2 and (first.found, first.planned) == (last.planned, last.found):
        return (
            f"swap {place(*first.stays)} with {place(*last.stays)}: "
            f"they are on {place(*first.found)} and {place(*last.found)}, each where the other is planned"
        )
    named = [
        f"the cable of {place(*move.stays)} from {place(*move.found)} to {place(*move.planned)}"
        for move in steps[:_MAX_STEPS_NAMED]
    ]
    more = f", and {len(steps) - len(named):,} more" if len(steps) > len(named) else ""
    return f"move {', '.join(named)}{more}, as planned"

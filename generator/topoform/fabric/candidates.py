"""Finds the switches that serve the same members, and so stand in a vote as one candidate.

The rails of a unit serve the same hosts, and the spines of a pod the same leaves, but on a damaged fabric only nearly
so. We therefore measure how far two switches overlap. Each member holds a share of a switch's votes; the overlap is
the sum, over the members, of the smaller of their two shares. Switches that overlap by more than half are one
candidate. So are two that overlap less, if the previous snapshot had all their members in one group.

A large fabric has few patterns of cabling. So members that are cabled the same are handled together, as a `Cohort`,
and of switches that are cabled the same only one is compared with the others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from topoform.fabric.components import connected_components
from topoform.model.majority import commonest

Uplinks = Mapping[str, Mapping[str, int]]
"""For each member, the number of its cables on each switch."""
_Votes = Mapping[str, Mapping[str, int]]
"""For each switch, the number of votes that each member has for it."""


class Cohort(Struct, frozen=True):
    """Members that are cabled the same. Each has these `cables` and these `votes`, by switch."""

    members: list[str]
    cables: Mapping[str, int]
    votes: Mapping[str, int]


class Candidates:
    """The candidates of one tier. Each is known by its lowest switch id."""

    def __init__(self, cohorts: Sequence[Cohort], previous: Mapping[str, str], are_leaves: bool) -> None:
        twin_of, votes = _fold_twins(cohorts)
        pairs = [*twin_of.items(), *_pairs_to_merge(votes, previous, are_leaves)]
        self.of_switch = connected_components(twin_of, pairs)
        self.served: dict[str, set[str]] = defaultdict(set)
        """The members that have a cable to each candidate, whether it wins them or not."""
        for switch, by_member in votes.items():
            self.served[self.of_switch[switch]].update(by_member)
        self._previous = previous
        self._previous_groups: dict[str, str | None] = {}

    def tally(self, by_switch: Mapping[str, int]) -> dict[str, int]:
        """Adds up votes or cables by candidate."""
        totals: dict[str, int] = defaultdict(int)
        for switch, number in by_switch.items():
            totals[self.of_switch[switch]] += number
        return totals

    def previous_group(self, candidate: str) -> str | None:
        """The group of the previous snapshot that had over half of the candidate's known members."""
        if candidate not in self._previous_groups:
            groups = [self._previous[member] for member in self.served[candidate] if member in self._previous]
            usual = commonest(groups)
            has_majority = usual is not None and groups.count(usual) * 2 > len(groups)
            self._previous_groups[candidate] = usual if has_majority else None
        return self._previous_groups[candidate]


def _fold_twins(cohorts: Sequence[Cohort]) -> tuple[dict[str, str], _Votes]:
    """Twins are switches with the same voters. Gives the first twin of every switch, and the votes for those."""
    voters: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, cohort in enumerate(cohorts):
        for switch, number in cohort.votes.items():
            voters[switch].append((index, number))

    first_with: dict[tuple[tuple[int, int], ...], str] = {}
    twin_of = {}
    for switch, pattern in voters.items():
        twin_of[switch] = first_with.setdefault(tuple(pattern), switch)

    votes: dict[str, dict[str, int]] = {}
    for switch in first_with.values():
        by_member = votes[switch] = {}
        for index, number in voters[switch]:
            for member in cohorts[index].members:
                by_member[member] = number
    return twin_of, votes


def _pairs_to_merge(votes: _Votes, previous: Mapping[str, str], are_leaves: bool) -> Iterator[tuple[str, str]]:
    totals = {switch: sum(by_member.values()) for switch, by_member in votes.items()}
    switches_of: dict[str, list[str]] = defaultdict(list)
    for switch in sorted(votes):
        for member in votes[switch]:
            switches_of[member].append(switch)
    previous_sizes = Counter(map(previous.get, switches_of))

    for (first, second), overlap in _overlaps(votes, totals, switches_of).items():
        whole = totals[first] * totals[second]
        if overlap * 2 > whole:
            yield first, second
            continue
        # Damage can leave the switches of a small group with little in common.
        members = {*votes[first], *votes[second]}
        group = _shared_group(members, previous)
        if group is None:
            continue
        # Above the leaves, `previous` may be of a higher tier. So it only settles a tie, and only for a whole group.
        is_tie = overlap * 2 == whole
        is_whole_group = len(members) == previous_sizes[group]
        if are_leaves or (is_tie and is_whole_group):
            yield first, second


def _overlaps(
    votes: _Votes, totals: Mapping[str, int], switches_of: Mapping[str, Sequence[str]]
) -> dict[tuple[str, str], int]:
    """For switches that share a member, their overlap times both their totals, which keeps it a whole number."""
    overlaps: dict[tuple[str, str], int] = defaultdict(int)
    for member, switches in switches_of.items():
        for first, second in combinations(switches, 2):
            share_of_first = votes[first][member] * totals[second]
            share_of_second = votes[second][member] * totals[first]
            overlaps[first, second] += min(share_of_first, share_of_second)
    return overlaps


def _shared_group(members: set[str], previous: Mapping[str, str]) -> str | None:
    groups = {previous.get(member) for member in members}
    return groups.pop() if len(groups) == 1 else None

"""Groups the members of one tier, by the majority of the switches that they are cabled to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

Uplinks = Mapping[str, Mapping[str, int]]
"""For each member, the number of its cables on each switch."""


@dataclass
class Group:
    """Switches that serve the same members. Its `id` is its lowest switch's."""

    id: str
    switches: list[str]
    members: list[str]


@dataclass(frozen=True)
class Outcome:
    groups: list[Group]
    doubtful: dict[str, list[str]]
    """For each member whose place a tie decided, the switches that lost."""


def vote(uplinks: Uplinks, previous: Mapping[str, str], by_cables: bool) -> Outcome:
    """`previous` gives members' earlier groups. A member has a vote for each switch, or else for each cable."""
    alike: dict[frozenset[tuple[str, int]], list[str]] = defaultdict(list)  # members that are cabled the same
    for member, switches in uplinks.items():
        alike[frozenset(switches.items())].append(member)
    candidates = _Candidates(alike, previous, by_cables)
    chosen: dict[str, str] = {}
    doubtful: dict[str, list[str]] = {}
    for cables, members in alike.items():
        tied = candidates.leaders(cables, by_cables)
        for member in members:
            chosen[member] = tied[0] if len(tied) == 1 else candidates.break_tie(tied, cables, previous.get(member))
            if len(tied) > 1:
                least = candidates.cables_to(chosen[member], cables)
                rivals = {one for one in tied if one != chosen[member] and candidates.cables_to(one, cables) >= least}
                doubtful[member] = [switch for switch, _ in cables if candidates.of[switch] in rivals]
    chosen |= {} if by_cables else _cut_off(chosen, candidates)
    return Outcome(_groups(chosen, candidates), doubtful)


def commonest(items: Iterable[str]) -> str | None:
    counts = Counter(items)
    return min(counts, key=lambda item: (-counts[item], item), default=None)


def connected(items: Iterable[str], pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each item, the lowest item that pairs lead to."""
    parent = {item: item for item in items}

    def find(item: str) -> str:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for pair in pairs:
        low, high = sorted(map(find, pair))
        parent[high] = low
    return {item: find(item) for item in parent}


class _Candidates:
    """Switches are one candidate when over half of the votes that each could get come from the same members."""

    def __init__(
        self, alike: Mapping[frozenset[tuple[str, int]], list[str]], previous: Mapping[str, str], by_cables: bool
    ) -> None:
        self.previous = previous
        cabled, twins = _distinct_switches(alike, by_cables)
        self.of = connected(twins, [*twins.items(), *_similar(cabled, previous, by_cables)])
        self.members: dict[str, set[str]] = defaultdict(set)
        for switch, members in cabled.items():
            self.members[self.of[switch]].update(members)
        self._earlier: dict[str, str | None] = {}

    def leaders(self, cables: Iterable[tuple[str, int]], by_cables: bool) -> list[str]:
        votes: dict[str, int] = defaultdict(int)
        for switch, number in cables:
            votes[self.of[switch]] += number if by_cables else 1
        most = max(votes.values())
        return [candidate for candidate, number in votes.items() if number == most]

    def cables_to(self, candidate: str, cables: Iterable[tuple[str, int]]) -> int:
        return sum(number for switch, number in cables if self.of[switch] == candidate)

    def break_tie(self, tied: list[str], cables: Iterable[tuple[str, int]], earlier: str | None) -> str:
        def rank(candidate: str) -> tuple[bool, bool, bool, int, int, str]:
            members = self.members[candidate]
            # A switch that serves a whole group and more is a storage or management switch, however many cables it has.
            wider = any(len(self.members[other]) > 1 and self.members[other] < members for other in tied)
            return (
                bool(earlier) and self.earlier(candidate) != earlier,
                len(members) < 2,
                wider,
                -self.cables_to(candidate, cables),
                len(members),
                candidate,
            )

        return min(tied, key=rank)

    def earlier(self, candidate: str) -> str | None:
        """The group that most of a candidate's members were in."""
        if candidate not in self._earlier:
            known = [self.previous[member] for member in self.members[candidate] if member in self.previous]
            name = commonest(known)
            self._earlier[candidate] = name if name and known.count(name) * 2 > len(known) else None
        return self._earlier[candidate]


def _distinct_switches(
    alike: Mapping[frozenset[tuple[str, int]], list[str]], by_cables: bool
) -> tuple[Uplinks, dict[str, str]]:
    """The members' votes for one switch of each set that is cabled the same, and for every switch, that one."""
    kinds: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, cables in enumerate(alike):
        for switch, number in cables:
            kinds[switch].append((index, number if by_cables else 1))
    first: dict[tuple[tuple[int, int], ...], str] = {}
    twins = {switch: first.setdefault(tuple(kind), switch) for switch, kind in kinds.items()}
    members = list(alike.values())
    return {
        switch: {member: votes for index, votes in kind for member in members[index]} for kind, switch in first.items()
    }, twins


def _similar(cabled: Uplinks, previous: Mapping[str, str], by_cables: bool) -> Iterator[tuple[str, str]]:
    total = {switch: sum(votes.values()) for switch, votes in cabled.items()}
    around: dict[str, list[str]] = defaultdict(list)
    for switch in sorted(total):
        for member in cabled[switch]:
            around[member].append(switch)
    shared: dict[tuple[str, str], int] = defaultdict(int)  # in parts of the product of the two totals
    for member, switches in around.items():
        for one, other in combinations(switches, 2):
            shared[one, other] += min(cabled[one][member] * total[other], cabled[other][member] * total[one])
    sizes = Counter(map(previous.get, around))

    def by_history(members: set[str], tied: bool) -> bool:
        # Above the leaves, `previous` may be of a higher tier. So it only settles a tie, and only for a whole group.
        return _were_one(members, previous) and (
            not by_cables or (tied and len(members) == sizes[previous[min(members)]])
        )

    for (one, other), parts in shared.items():
        lead = parts * 2 - total[one] * total[other]
        if lead > 0 or by_history({*cabled[one], *cabled[other]}, tied=not lead):
            yield one, other


def _cut_off(chosen: Mapping[str, str], candidates: _Candidates) -> dict[str, str]:
    """The earlier groups of hosts that are left only with a switch whose hosts mostly belong elsewhere, as storage."""
    won = Counter(chosen.values())
    minor = {candidate for candidate, number in won.items() if number * 2 < len(candidates.members[candidate])}
    heirs = (
        {candidates.earlier(one): one for one in sorted(won.keys() - minor, key=lambda one: (won[one], one))}
        if minor
        else {}
    )
    earlier = {member: candidates.previous.get(member) for member, candidate in chosen.items() if candidate in minor}
    return {member: heirs[name] for member, name in earlier.items() if name and name in heirs}


def _were_one(members: set[str], previous: Mapping[str, str]) -> bool:
    """Damage can leave the rails of a small group with little in common."""
    names = {previous.get(member) for member in members}
    return len(names) == 1 and None not in names


def _groups(chosen: Mapping[str, str], candidates: _Candidates) -> list[Group]:
    groups: dict[str, Group] = {}
    for member in sorted(chosen):
        groups.setdefault(chosen[member], Group(chosen[member], [], [])).members.append(member)
    owner = {candidate: candidate for candidate in groups}
    for candidate, members in candidates.members.items():
        # A switch that won no member is a damaged rail of a group if it serves that group alone.
        if candidate not in groups and len(served := {chosen[member] for member in members}) == 1:
            owner[candidate] = served.pop()
    for switch in sorted(candidates.of):
        if candidates.of[switch] in owner:
            groups[owner[candidates.of[switch]]].switches.append(switch)
    return [groups[candidate] for candidate in sorted(groups)]

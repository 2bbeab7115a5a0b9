"""The third pass: gives each workload its verdict, with the one reason that matters most.

`fits` and `never` each rest on a proof. `can-strand` rests on an order that was played out, or on a rule that lets
another workload take the room. Whatever has none of these is `unknown`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from topoform.kube.objects import Manifest, ObjectIndex
from topoform.placement.counterexample import Counterexample
from topoform.placement.demand import Demand, total_load
from topoform.placement.guarantee import Prover
from topoform.placement.nodes import Domain, slots
from topoform.scheduling import conclusions, explain, neighbours
from topoform.scheduling.admission import Admission
from topoform.scheduling.admit import Admitter
from topoform.scheduling.cluster import KnownNodes
from topoform.scheduling.competition import Competition, Competitors
from topoform.scheduling.decide import Decider, Question, competing_with
from topoform.scheduling.pod_selectors import tells_revisions_apart
from topoform.scheduling.quota import outlook, over_quota
from topoform.scheduling.standing import Admitted
from topoform.scheduling.updates import Update
from topoform.workloads.model import Workload
from topoform.workloads.read import read_workload
from topoform.workloads.reasons import Reason, ReasonCode

VERDICTS = ("never", "can-strand", "waits", "unknown", "fits")
"""The worst first."""
_FOR_LACK_OF_ROOM = (
    ReasonCode.BAD_ORDER,
    ReasonCode.NO_ROOM,
    ReasonCode.POD_TOO_LARGE,
    ReasonCode.UNDECIDED,
    ReasonCode.UPDATE_HANGS,
    ReasonCode.UPDATE_MAY_HANG,
)


@dataclass(frozen=True)
class Result:
    reason: Reason
    counterexample: Counterexample | None = None
    failures: int = 0
    """How many nodes may fail, if it fits."""

    @property
    def verdict(self) -> str:
        return self.reason.verdict


class Evaluation:
    """The verdicts of some workloads that share a cluster. None depends on the order in which they are given."""

    def __init__(
        self,
        workloads: Sequence[Workload],
        objects: ObjectIndex,
        known: KnownNodes,
        previous: Mapping[Workload, Workload],
    ) -> None:
        """`previous` has the revision that runs now, for each workload of which that is known and differs."""
        workloads = sorted(workloads, key=lambda workload: workload.manifest.identity)
        old = dict(previous)
        for workload in workloads:
            if workload not in old and workload.is_sized and any(map(tells_revisions_apart, workload.templates)):
                old[workload] = read_workload(workload.manifest, objects, is_old=True) or workload
        self._objects, self._previous = objects, previous
        self._jobs_in_the_way: dict[object, str] = {}
        self._admitter = Admitter(workloads, list(old.values()), objects, known)
        self.context = self._admitter.context
        self._prover = Prover(self.context.state.nodes)
        self._admitted = {admitted.workload: admitted for admitted in self._admitter.admit(workloads)}
        self.quota_in_use = self._admitter.quota_in_use()
        in_use = [charge for _, charge in self.quota_in_use]
        self._competition = Competition(list(self._admitted.values()), in_use, self.context, self._prover)
        self._decider = Decider(self.context.state.nodes, self._prover, is_exact=not self._admitter.daemons.unsure)
        updates = {new: Update(last, new, self.context) for new, last in old.items() if not new.on_each_node}
        self._updates = {new: update for new, update in updates.items() if update.changes_pods()}
        self._lingering = {new: update.old_pods(0) for new, update in self._updates.items() if update.frees_room()}
        own = {workload: self._result(admitted) for workload, admitted in self._admitted.items()}
        own |= self._with_daemons_evicted(own)
        found = neighbours.spoilt_fits(self._admitted, {w: result.reason for w, result in own.items()}, self.context)
        self.results = own | {workload: Result(reason) for workload, reason in found.items()}

    def admitted(self, workload: Workload) -> Admitted:
        return self._admitted[workload]

    def nodes_of(self, daemon: Workload) -> int:
        return self._admitter.daemons.count_nodes(daemon)

    def would_fit(self, workload: Workload, edited: Manifest) -> bool:
        """Return whether the counts prove that `edited` fits in the workload's place."""
        original, changed = self._admitted[workload], self._readmitted(workload, edited)
        others = self._competition.competitors_of(original)
        if changed.reasons or changed.peak.reasons:
            return False
        found = outlook(changed.peak.demands, changed.peak.charges, others.held_quota.without(original))
        question = Question(changed.peak.demands, found.demands)
        return not found.unsure and self._decider.prove(original, question, others) is not None

    def safe_domains(self, workload: Workload, edited: Manifest) -> Iterator[tuple[Demand, dict[Domain, bool]]]:
        """Yield each group of `edited` that is held by affinity, with whether each domain is sure to hold a replica."""
        original, demands = self._admitted[workload], self._readmitted(workload, edited).peak.demands
        others = self._competition.competitors_of(original)
        competing = self._decider.competing(original, Question(demands, demands), others)
        for demand in demands:
            if demand.by_affinity:
                siblings = [other for other in demands if other is not demand]
                yield demand, self._prover.safe_domains(demand, [*competing, *siblings])

    def _readmitted(self, workload: Workload, edited: Manifest) -> Admitted:
        return self._admitter.admit([read_workload(edited, self._objects) or workload])[0]

    def _result(self, admitted: Admitted) -> Result:
        """A workload that may need less is refuted only by what it needs to start."""
        result, workload = self._at_its_largest(admitted), admitted.workload
        if result.verdict == "fits" or not workload.may_need_less or not workload.least or not workload.is_sized:
            return result
        (least,) = self._admitter.at_their_size([workload.least]).values()
        if refusal := next((reason for reason in least.reasons if reason.verdict == "never"), None):
            return Result(refusal)
        start = self._at_once(admitted, least, self._competition.competitors_of(admitted))
        if start.verdict == "never" or (start.verdict == "can-strand" and not least.reasons):
            return start
        return (
            result
            if result.verdict == "unknown"
            else Result(conclusions.at_worst(workload.may_need_less, result.reason))
        )

    def _at_its_largest(self, admitted: Admitted) -> Result:
        """A rule or a count that refutes it comes first. What is not modelled hides any weaker finding."""
        workload = admitted.workload
        reasons = [*admitted.reasons, *self._admitter.about_change(self._previous.get(workload), workload)]
        by_rule = min(reasons, key=lambda reason: VERDICTS.index(reason.verdict), default=None)
        if by_rule and (by_rule.verdict == "never" or by_rule.code is ReasonCode.KIND_NOT_MODELLED):
            return Result(by_rule)
        others = self._competition.competitors_of(admitted)
        result = self._first_deployment(admitted, others)
        if result.verdict != "fits" and workload.overstated:
            return Result(conclusions.at_worst(workload.overstated, result.reason))
        if result.verdict in ("fits", "unknown") and not workload.overstated:
            result = self._with_updates(admitted, others, result, runs=result.verdict == "fits" and not by_rule)
        if by_rule and result.verdict != "never":
            return Result(by_rule)
        if result.verdict != "fits":
            return result
        if workload.on_each_node:
            return Result(conclusions.placed_on_each_node(self.nodes_of(workload)))
        return replace(
            result, reason=conclusions.placed(admitted, result.failures, list(self._notes(admitted, others)))
        )

    def _first_deployment(self, admitted: Admitted, others: Competitors) -> Result:
        """Return whether all pods run at once. If not, a Job whose pods need not may still run in waves."""
        admission = admitted.admission
        result = self._at_once(admitted, admission, others)
        if result.verdict == "fits" or not (first_wave := _first_wave(admitted.workload, admission)):
            return result
        least = self._at_once(admitted, first_wave, others)
        if least.verdict == "fits" and result.reason.code is not ReasonCode.PREEMPTED:
            return Result(conclusions.in_waves(admitted.workload, result.reason))
        return result if least.verdict in ("fits", result.verdict) else least

    def _with_updates(self, admitted: Admitted, others: Competitors, first: Result, runs: bool) -> Result:
        """Return the worst of the first deployment and of each moment at which an update may be stuck."""
        workload, moments = admitted.workload, []
        if admitted.peak is not admitted.admission and not any(map(tells_revisions_apart, workload.templates)):
            by_rule = [reason for reason in admitted.peak.reasons if reason not in admitted.admission.reasons]
            moments += [Result(reason) for reason in by_rule if reason.verdict != "unknown"]
            moments.append(self._at_once(admitted, admitted.peak, others))
        if update := self._updates.get(workload):
            moments.append(self._steps(admitted, update, others, 0, update.steps - 1))
        worst = min([first, *moments], key=lambda result: (VERDICTS.index(result.verdict), result.failures))
        if worst is first or worst.verdict == "fits":
            return worst
        return replace(worst, reason=conclusions.in_an_update(worst.reason, runs))

    def _steps(self, admitted: Admitted, update: Update, others: Competitors, first: int, last: int) -> Result:
        """Prove a range of steps at once, with the most new and the most old pods. If that fails, try each half."""
        (admission,) = self._admitter.at_their_size([update.new_replicas(last)]).values()
        lingering = [d for other, demands in self._lingering.items() if other is not admitted.workload for d in demands]
        question = Question(admission.demands, admission.demands, update.old_pods(first), lingering)
        refusal = None
        if admission.charges:
            (old,) = self._admitter.at_their_size([update.old_replicas(first)]).values()
            refusal = over_quota([*admission.charges, *old.charges], others.steady_quota.without(admitted))
        if first == last or (not refusal and self._decider.prove(admitted, question, others) is not None):
            return Result(refusal) if refusal else self._on_the_nodes(admitted, question, others)
        middle = (first + last) // 2
        result = self._steps(admitted, update, others, first, middle)
        return self._steps(admitted, update, others, middle + 1, last) if result.verdict == "fits" else result

    def _at_once(self, admitted: Admitted, admission: Admission, others: Competitors) -> Result:
        """Return whether the pods of `admission` get their quota and their nodes, all at the same time."""
        if admission.charges and (refusal := over_quota(admission.charges, others.steady_quota.without(admitted))):
            return Result(refusal)
        quota = outlook(admission.demands, admission.charges, others.held_quota.without(admitted))
        result = self._on_the_nodes(admitted, Question(admission.demands, quota.demands), others)
        if quota.unsure and result.verdict != "never":
            return Result(conclusions.quota_taken(admitted, quota.unsure, others))
        if quota.borrowing and result.verdict == "fits" and admitted.workload.long_running:
            return Result(conclusions.on_borrowed_quota(quota.borrowing))
        return result

    def _on_the_nodes(self, admitted: Admitted, question: Question, others: Competitors) -> Result:
        decision = self._decider.decide(admitted, question, others)
        if decision.verdict == "fits":
            return Result(Reason(ReasonCode.PLACED, ""), failures=decision.failures)
        if decision.verdict == "unknown" and (daemon := self._admitter.daemons.unsure):
            return Result(conclusions.depends_on_daemon(admitted.workload, daemon))
        reason = conclusions.not_placed(admitted.workload, question, decision, self.context)
        return Result(reason, decision.counterexample)

    def _notes(self, admitted: Admitted, others: Competitors) -> Iterator[str]:
        """Yield what a fit does not promise."""
        yield from (*admitted.admission.notes, *neighbours.notes(admitted, self.context))
        demands = admitted.admission.demands
        if any(charge.capacity for charge in admitted.admission.charges) and self._competition.can_be_raced(admitted):
            yield "if a pod outside Kueue takes a node just after Kueue has picked it, it waits until it is requeued"
        if not admitted.workload.long_running or not others.jobs.by_workload:
            return
        if self._decider.prove(admitted, Question(demands, demands), others, with_jobs=True) is None:
            # Without rules of their own, all pods on the same hosts meet the same Jobs.
            has_rules = any(demand.has_rules or demand.level or demand.subgroups for demand in demands)
            key = admitted if has_rules else (others, frozenset(demand.hosts for demand in demands))
            if key not in self._jobs_in_the_way:
                self._jobs_in_the_way[key] = explain.some([*competing_with(admitted, demands, others.jobs.by_workload)])
            yield from [f"it may have to wait for {jobs} to end"] if (jobs := self._jobs_in_the_way[key]) else ()

    def _with_daemons_evicted(self, results: Mapping[Workload, Result]) -> dict[Workload, Result]:
        """Return the verdicts that change because a workload that lacks room can evict the pods of a DaemonSet."""
        daemons = [admitted for admitted in self._admitted.values() if admitted.workload.on_each_node]
        lacking: dict[tuple[Workload, ...], list[Workload]] = defaultdict(list)
        for workload, result in results.items():
            standing = self._admitted[workload].standing
            if result.reason.code in _FOR_LACK_OF_ROOM and not workload.on_each_node:
                lower = tuple(daemon.workload for daemon in daemons if standing.evicts_for_room(daemon.standing))
                lacking[lower].append(workload)
        found: dict[Workload, Result] = {}
        for lower, workloads in lacking.items():
            rest = [workload for workload in results if workload not in lower]
            again = Evaluation(rest, self._objects, self.context.state.known, self._previous) if lower else self
            for workload in workloads if lower else ():
                is_better = VERDICTS.index(again.results[workload].verdict) > VERDICTS.index(results[workload].verdict)
                found |= {workload: again.results[workload]} if is_better else {}
                if is_better or again._most_pods(workload) > self._most_pods(workload):
                    evicted = [daemon for daemon in lower if neighbours.compete(daemon, workload, self.context)]
                    fitting = [daemon for daemon in evicted if results[daemon].verdict == "fits"]
                    found |= dict.fromkeys(fitting, Result(conclusions.daemon_evicted(workload)))
        return found

    def _most_pods(self, workload: Workload) -> int:
        """Return the room for the workload's pods, each kind alone. A pod evicts even if the rest will find no node."""
        nodes = self.context.state.nodes
        pods = total_load(self._admitted[workload].admission.demands)
        return sum(
            slots(nodes.free[host], pod.request) * len(nodes.members[host]) for pod in pods for host in pod.hosts
        )


def _first_wave(workload: Workload, admission: Admission) -> Admission | None:
    """Return a Job with only the pods that must start together, if those are fewer than all."""
    demands, number = admission.demands, admission.min_available
    in_waves = workload.may_run_in_waves and all(demand.is_loose and not demand.gang for demand in demands)
    if not in_waves or total_load(demands).total() <= number:
        return None
    first = demands[0]
    least = replace(first, pods=((first.pods[0][0], 1),), replicas=min(number, total_load([first]).total()))
    charges = []
    for charge in admission.charges:  # Kueue still charges for all pods, which are one replica
        demand = least if charge.demand is first else None
        charges.append(replace(charge, replicas=min(charge.replicas, number), demand=demand))
    return replace(admission, demands=(least,), charges=tuple(charges))

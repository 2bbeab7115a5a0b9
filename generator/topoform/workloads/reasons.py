"""Why a workload gets its verdict. Users' programs match on these codes, so none may change."""

from dataclasses import dataclass
from enum import Enum, StrEnum

from topoform.model.errors import Key


class Consequence(Enum):
    """What a reason means for the workload's pods."""

    REJECTED = "the API server or a controller refuses them"
    UNSCHEDULABLE = "they cannot all be placed"
    MAY_STRAND = "they can be left without a node"
    WAITS = "they are placed once running pods have made room"
    NOT_MODELLED = "they depend on something that is not modelled"
    PLACED = "they are placed"

    @property
    def verdict(self) -> str:
        return _VERDICTS[self]


_VERDICTS = {
    Consequence.REJECTED: "never",
    Consequence.UNSCHEDULABLE: "never",
    Consequence.MAY_STRAND: "can-strand",
    Consequence.WAITS: "waits",
    Consequence.NOT_MODELLED: "unknown",
    Consequence.PLACED: "fits",
}
_REJECTED, _UNSCHEDULABLE, _MAY_STRAND, _WAITS, _NOT_MODELLED, _PLACED = Consequence


class ReasonCode(StrEnum):
    """Each code has its consequence, and a sentence that says what it means."""

    consequence: Consequence
    meaning: str

    def __new__(cls, code: str, consequence: Consequence, meaning: str) -> "ReasonCode":
        member = str.__new__(cls, code)
        member._value_, member.consequence, member.meaning = code, consequence, meaning
        return member

    INVALID_OBJECT = "invalid-object", _REJECTED, "The API server or a webhook refuses the object or its pods."
    LIMIT_RANGE = "limit-range", _REJECTED, "A pod is outside a LimitRange of its namespace."
    NAME_TOO_LONG = "name-too-long", _REJECTED, "A name or label that is built from the object's name is too long."
    POD_SECURITY = "pod-security", _REJECTED, "The Pod Security level of the namespace forbids a pod."
    PRIORITY_CLASS_MISSING = "priority-class-missing", _REJECTED, "Its priority class is not among the objects."
    ROLE_ERASED = "role-erased", _REJECTED, "A patch of the overlay erases a role of a DisaggregatedSet."

    AFFINITY_UNMET = "affinity-unmet", _UNSCHEDULABLE, "A pod must be near another pod, and no workload has one."
    DOMAIN_TOO_SMALL = "domain-too-small", _UNSCHEDULABLE, "Its first pod sits in a domain that cannot hold the rest."
    KUEUE_LEADER = "kueue-leader", _UNSCHEDULABLE, "Kueue gives the leader a node that the leader's own rules forbid."
    NO_MATCHING_NODE = "no-matching-node", _UNSCHEDULABLE, "No node meets a pod's selector, affinity and volumes."
    NO_ROOM = "no-room", _UNSCHEDULABLE, "The nodes or domains hold fewer pods than it needs."
    NO_SUCH_LEVEL = "no-such-level", _UNSCHEDULABLE, "It asks for a level that the nodes or its queue do not have."
    OVER_QUOTA = "over-quota", _UNSCHEDULABLE, "It needs more than its queue or a ResourceQuota allows."
    POD_TOO_LARGE = "pod-too-large", _UNSCHEDULABLE, "A pod needs more than any of its nodes has."
    QUEUE_CLOSED = "queue-closed", _UNSCHEDULABLE, "Its queue is stopped, or does not admit its namespace."
    UNTOLERATED_TAINT = "untolerated-taint", _UNSCHEDULABLE, "Each node for a pod has a taint that keeps it off."
    UPDATE_HANGS = "update-hangs", _UNSCHEDULABLE, "It runs, but an update of it has no room or no way to finish."
    VOLUME_IN_USE = "volume-in-use", _UNSCHEDULABLE, "More pods or nodes need a volume than its access mode allows."

    BAD_ORDER = "bad-order", _MAY_STRAND, "There is room, but some order of scheduling leaves a pod without a node."
    BORROWED_QUOTA = "borrowed-quota", _MAY_STRAND, "It runs for good on quota that another queue can take back."
    KUEUE_BLIND_SPOT = "kueue-blind-spot", _MAY_STRAND, "Kueue can give a pod a node on which it cannot run."
    PREEMPTED = "preempted", _MAY_STRAND, "A workload of higher priority can evict it, and leave it no room."
    QUEUE_BLOCKED = "queue-blocked", _MAY_STRAND, "A workload that is never admitted can block its StrictFIFO queue."
    UPDATE_MAY_HANG = "update-may-hang", _MAY_STRAND, "It runs, but some order leaves an update of it without room."
    VOLUME_ON_ONE_NODE = "volume-on-one-node", _MAY_STRAND, "Pods that share a one-node volume can land on several."

    NO_FREE_DOMAIN = "no-free-domain", _WAITS, "Its Pending pods must share a domain, and none has room for them now."
    QUOTA_IN_USE = "quota-in-use", _WAITS, "Its quota would hold it, but running workloads use that now."
    ROOM_IN_USE = "room-in-use", _WAITS, "The nodes would hold it, but running pods take their room now."
    SCATTERED = "scattered", _WAITS, "Enough is free for its Pending pods in all, but in pieces that are too small."

    AFFINITY_NOT_MODELLED = "affinity-not-modelled", _NOT_MODELLED, "A rule between pods is of a form that we skip."
    CLAIM_NOT_MODELLED = "claim-not-modelled", _NOT_MODELLED, "A pod claims devices that no snapshot shows."
    FIELD_UNKNOWN = "field-unknown", _NOT_MODELLED, "It has a field that is misspelt, or of a newer Kubernetes."
    KIND_NOT_MODELLED = "kind-not-modelled", _NOT_MODELLED, "We do not know which pods an object of this kind makes."
    LABEL_NOT_KEPT = "label-not-kept", _NOT_MODELLED, "It depends on a Node label that the snapshot did not keep."
    MAY_RUN_IN_WAVES = "may-run-in-waves", _NOT_MODELLED, "A Job's pods do not fit at once, but may run in turn."
    MAY_OUTGROW = "may-outgrow", _NOT_MODELLED, "It starts, but may lack room as it scales up or is updated."
    NEIGHBOUR_NOT_EXAMINED = "neighbour-not-examined", _NOT_MODELLED, "An object that we cannot size may take its room."
    QUEUE_NOT_MODELLED = "queue-not-modelled", _NOT_MODELLED, "Its queue has a setting that we do not model."
    QUEUE_NOT_SHOWN = "queue-not-shown", _NOT_MODELLED, "Its queue, or what that names, is not among the objects."
    RESOURCE_NOT_STATED = "resource-not-stated", _NOT_MODELLED, "No source says how much of a resource the nodes have."
    RUNTIME_CLASS_NOT_SHOWN = "runtime-class-not-shown", _NOT_MODELLED, "Its RuntimeClass is not among the objects."
    SCHEDULER_NOT_MODELLED = "scheduler-not-modelled", _NOT_MODELLED, "Another scheduler or a gate decides on its pods."
    SIZE_NOT_KNOWN = "size-not-known", _NOT_MODELLED, "The manifest does not say how many of its pods run at once."
    SOURCE_NOT_READ = "source-not-read", _NOT_MODELLED, "It applies a chart or folder that is not in this repository."
    TEMPLATE_NOT_SHOWN = "template-not-shown", _NOT_MODELLED, "The object that holds its pod template is not shown."
    TOPOLOGY_IGNORED = "topology-ignored", _NOT_MODELLED, "It asks for a topology in a way that its scheduler ignores."
    UNDECIDED = "undecided", _NOT_MODELLED, "We found no proof that it fits, and no order in which it does not."
    VOLUME_NOT_SHOWN = "volume-not-shown", _NOT_MODELLED, "The objects do not show which volume a claim will get."

    PLACED = "placed", _PLACED, "Every pod is sure to find a node."


@dataclass(frozen=True)
class Reason:
    """One thing to say of a workload. `location` is the key, in its manifest, of the part that it is about."""

    code: ReasonCode
    message: str
    hint: str = ""
    location: Key = ()

    @property
    def verdict(self) -> str:
        return self.code.consequence.verdict

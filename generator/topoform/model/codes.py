"""The code of every finding that Topoform makes. Users' programs match on these values, so none may change."""

from enum import StrEnum


class Code(StrEnum):
    # What a source says of itself
    BLOCK_SIZES = "block-sizes"
    CLIQUES_DIFFER = "cliques-differ"
    FABRIC_NOT_READY = "fabric-not-ready"
    HOST_FROM_FILE_NAME = "host-from-file-name"
    IGNORED_CABLE = "ignored-cable"
    IGNORED_COLUMN = "ignored-column"
    INSTANCE_MISSING = "instance-missing"
    LISTED_TWICE = "listed-twice"
    NAME_INVALID = "name-invalid"
    NAME_MISSING = "name-missing"
    NAME_NOT_UNIQUE = "name-not-unique"
    NMX_NOT_IN_GRAPH = "nmx-not-in-graph"
    NMX_UNNAMED = "nmx-unnamed"
    NO_FABRIC = "no-fabric"
    PORT_USED_TWICE = "port-used-twice"
    ODD_ENTRY = "odd-entry"
    RACK_SPLIT = "rack-split"
    SEVERAL_PARENTS = "several-parents"
    SWITCH_CYCLE = "switch-cycle"
    SWITCH_UNUSED = "switch-unused"
    TOPOLOGY_SKIPPED = "topology-skipped"
    UNNAMED_ADAPTER = "unnamed-adapter"

    # Cables
    DOUBTFUL_GROUP = "doubtful-group"
    HOST_ON_SPINE = "host-on-spine"
    MISSING_CABLE = "missing-cable"
    MISSING_RAIL = "missing-rail"
    MISSING_UPLINK = "missing-uplink"
    RAIL_SWAP = "rail-swap"
    SLOW_LINK = "slow-link"
    STRAY_CABLE = "stray-cable"
    STRAY_UPLINK = "stray-uplink"

    # Snapshots
    INCOMPLETE = "incomplete"
    STALE_SNAPSHOT = "stale-snapshot"

    # Joining the sources
    ABSENT = "absent"
    DISAGREEMENT = "disagreement"
    NOT_SELECTED = "not-selected"
    PATH_CUT = "path-cut"
    PATH_EXTENDED = "path-extended"
    PLACED_BY_NEIGHBOURS = "placed-by-neighbours"
    POWERED_DOWN = "powered-down"
    SWITCH_RENAMED = "switch-renamed"
    UNKNOWN_LEAF = "unknown-leaf"
    UNKNOWN_NODE = "unknown-node"
    UNKNOWN_PARENT = "unknown-parent"
    UNMATCHED_EXCLUDE = "unmatched-exclude"
    UNNAMED = "unnamed"
    UNPLACED = "unplaced"

    # Slurm's topologies
    BLOCK_SPLIT = "block-split"
    BLOCKS_SPAN_FABRICS = "blocks-span-fabrics"
    EXTRA_LEAF_PLACED = "extra-leaf-placed"
    EXTRA_LEAVES_UNUSED = "extra-leaves-unused"
    NO_BLOCK = "no-block"
    NO_TOPOLOGY = "no-topology"
    SEVERAL_ROOTS = "several-roots"
    SLINKY_UNPLACED = "slinky-unplaced"
    STRANDED_JOB_SIZE = "stranded-job-size"

    # Node labels
    FENCE_BY_NAME = "fence-by-name"
    LABELLED_BY_NAME = "labelled-by-name"
    LABELS_MAY_REMAIN = "labels-may-remain"
    LARGE_SYNC_UNIT = "large-sync-unit"
    NO_NODE_LIST = "no-node-list"
    NOT_IN_KUBERNETES = "not-in-kubernetes"

    # Schedulers and queues
    KUEUE_LACKS_LEVEL = "kueue-lacks-level"
    KUEUE_LACKS_TYPE = "kueue-lacks-type"
    KUEUE_SHARES_NODES = "kueue-shares-nodes"
    KUEUE_TAKES_SLINKY = "kueue-takes-slinky"
    KUEUE_UNSELECTED = "kueue-unselected"
    LACKS_LEVEL = "lacks-level"
    NEWER_RELEASE = "newer-release"
    TEAM_BORROWS = "team-borrows"

    # Model servers
    ABSENT_CAPACITY = "absent-capacity"
    DOMAIN_GONE = "domain-gone"
    DOMAIN_LOST = "domain-lost"
    IMAGES_DIFFER = "images-differ"
    KUEUE_DRA = "kueue-dra"
    ROLES_APART = "roles-apart"
    ROLLOUT_DOWNTIME = "rollout-downtime"
    SHARED_WITH_SLINKY = "shared-with-slinky"
    SHORTFALL = "shortfall"
    TCP_FALLBACK = "tcp-fallback"
    UNEQUAL_TP = "unequal-tp"
    UNFENCED = "unfenced"

    # The repository
    EMPTY_FLEET = "empty-fleet"
    FLEET_SKIPPED = "fleet-skipped"
    NO_OVERLAY = "no-overlay"
    SAME_DESTINATION = "same-destination"
    WRONG_OVERLAY = "wrong-overlay"

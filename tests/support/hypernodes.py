"""Reads HyperNodes by Volcano's rules."""

from collections import Counter


def check_tree(hypernodes):
    """Names are unique, and each HyperNode has members, at most one parent, and children of the tier below."""
    tiers = {hypernode["metadata"]["name"]: hypernode["spec"]["tier"] for hypernode in hypernodes}
    assert len(tiers) == len(hypernodes)
    parents = Counter()
    for hypernode in hypernodes:
        assert hypernode["spec"]["members"]
        for member in hypernode["spec"]["members"]:
            assert (member["type"] == "Node") == (hypernode["spec"]["tier"] == 1)
            if member["type"] == "HyperNode":
                child = member["selector"]["exactMatch"]["name"]
                assert tiers[child] == hypernode["spec"]["tier"] - 1
                parents[child] += 1
    assert parents == Counter(name for name, tier in tiers.items() if tier < max(tiers.values()))


def selectors(hypernodes):
    """The labels that each lowest HyperNode selects."""
    return {
        hypernode["metadata"]["name"]: hypernode["spec"]["members"][0]["selector"]["labelMatch"]["matchLabels"]
        for hypernode in hypernodes
        if hypernode["spec"]["tier"] == 1
    }


def holders(hypernodes, labels):
    return [name for name, wanted in selectors(hypernodes).items() if wanted.items() <= labels.items()]

"""A pod and strategic merge patches for it, for our merge and for kubectl's."""


def _env(*items):
    return {"spec": {"containers": [{"name": "main", "env": list(items)}]}}


ORIGINAL = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "p"},
    "spec": {
        "nodeSelector": {"a": "1", "b": "2"},
        "tolerations": [{"key": "old"}],
        "containers": [{"name": "main", "image": "i", "env": [{"name": name, "value": "1"} for name in "ABC"]}],
    },
}
PATCHES = {
    "new item": _env({"name": "N", "value": "2"}),
    "changed and new items": _env({"name": "B", "value": "2"}, {"name": "N"}),
    "reordered items": _env({"name": "C"}, {"name": "A"}),
    "deleted item": _env({"name": "B", "$patch": "delete"}),
    "replaced list": _env({"$patch": "replace"}, {"name": "N"}),
    "null and plain list": {"spec": {"nodeSelector": {"a": None, "c": "3"}, "tolerations": [{"key": "new"}]}},
    "replaced mapping": {"spec": {"nodeSelector": {"$patch": "replace", "c": "3"}}},
    "deleted mapping": {"spec": {"nodeSelector": {"$patch": "delete"}}},
    "new container": {"spec": {"containers": [{"name": "side", "image": "s"}], "initContainers": [{"name": "init"}]}},
}

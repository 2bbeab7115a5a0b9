"""EC2's query API."""

from urllib.parse import parse_qsl

from tests.support.fakes.server import SECRET, Fake, domain_of, path_of, require

_CODES = {429: "RequestLimitExceeded", 403: "UnauthorizedOperation", 401: "AuthFailure"}


def _element(name, value):
    if isinstance(value, dict):
        value = "".join(_element(*pair) for pair in value.items() if pair[1] is not None)
    elif isinstance(value, list | tuple):
        value = "".join(_element("item", item) for item in value)
    return f"<{name}>{value}</{name}>"


def _listed(form, prefix):
    return [value for key, value in form.items() if key.startswith(prefix)]


class Aws(Fake):
    """Even instances are tagged pool=gpu."""

    provider = "aws"

    def options(self):
        return {"endpoint": self.url, "regions": "us-east-1"}

    def credentials(self):
        return {"accessKeyId": "AKIAFAKE", "secretAccessKey": SECRET}

    def id_of(self, number):
        return f"i-{number:017x}"

    def forms(self, action):
        forms = [dict(parse_qsl(request.body.decode())) for request in self.requests]
        return [form for form in forms if form["Action"] == action]

    def answer(self, request):
        require("Credential=AKIAFAKE/" in request.headers["Authorization"], "unknown key", 401)
        form = dict(parse_qsl(request.body.decode()))
        names = {key.removesuffix("Name"): value for key, value in form.items() if key.endswith(".Name")}
        filters = {name: _listed(form, f"{prefix}Value.") for prefix, name in names.items()}
        action = self._topology if form["Action"] == "DescribeInstanceTopology" else self._instances
        return _element("Response", action(form, filters)), {}

    def refusal(self, error):
        fault = {"Code": _CODES.get(error.status, "InvalidParameterValue"), "Message": str(error)}
        return _element("Response", {"Errors": {"Error": fault}})

    def _topology(self, form, filters):
        ids, size = _listed(form, "InstanceId."), int(form.get("MaxResults", 20))
        require(len(ids) <= 100 and 1 <= size <= 100, "over the limit")
        require(not (ids and "MaxResults" in form), "MaxResults cannot go with ids")
        require(filters.keys() <= {"availability-zone", "instance-type", "zone-id"}, "unknown filter")
        numbers = [n for n in range(self.size) if not ids or self.id_of(n) in ids]
        page, token = self.page(numbers, form.get("NextToken"), size)
        items = [
            {
                "instanceId": self.id_of(n),
                "instanceType": "p6e-gb200.36xlarge",
                "networkNodeSet": path_of(n),
                "capacityBlockId": domain_of(n),
            }
            for n in page
        ]
        return {"instanceSet": items or None, "nextToken": token}

    def _instances(self, form, filters):
        size = int(form["MaxResults"])
        require(5 <= size <= 1000 and all(len(values) <= 200 for values in filters.values()), "over the limit")
        numbers = [
            n
            for n in range(self.size)
            if self.id_of(n) in filters.get("instance-id", [self.id_of(n)])
            and self._pool(n) in filters.get("tag:pool", [self._pool(n)])
        ]
        page, token = self.page(numbers, form.get("NextToken"), size)
        return {"reservationSet": [{"instancesSet": [self._details(n)]} for n in page] or None, "nextToken": token}

    def _pool(self, number):
        return "cpu" if number % 2 else "gpu"

    def _details(self, number):
        return {
            "instanceId": self.id_of(number),
            "launchTime": "2026-01-01T00:00:00.000Z",
            "privateIpAddress": f"10.0.0.{number}",
            "instanceState": {"name": "running"},
            "tagSet": [{"key": "Name", "value": f"gpu{number}"}, {"key": "pool", "value": self._pool(number)}],
        }

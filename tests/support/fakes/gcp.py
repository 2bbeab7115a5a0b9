"""Compute Engine's instance listings."""

from dataclasses import dataclass

from tests.support.fakes.server import SECRET, Fake, path_of, require


def instance(number, shape="a4x-highgpu-4g", zone="us-central1-a"):
    return {
        "kind": "compute#instance",
        "id": str(2**63 + number),
        "name": f"gpu{number}",
        "zone": f"https://www.googleapis.com/compute/v1/projects/p/zones/{zone}",
        "machineType": f"zones/{zone}/machineTypes/{shape}",
        "networkInterfaces": [{"networkIP": f"10.0.0.{number}"}, {"networkIP": "192.168.0.1"}],
        "guestAccelerators": [{"acceleratorCount": 4}],
        "metadata": {"items": [{"key": "startup-script", "value": SECRET}]},
        "resourceStatus": {
            "physicalHostTopology": dict(zip(("cluster", "block", "subblock"), path_of(number), strict=True), host="h")
        },
    }


@dataclass
class Gcp(Fake):
    unreachable: tuple = ()
    throttles_with_403: bool = False
    provider = "gcp"

    def options(self):
        return {"endpoint": self.url, "project": "p"}

    def credentials(self):
        return {"token": SECRET}

    def id_of(self, number):
        return str(2**63 + number)

    def answer(self, request):
        require(request.headers["Authorization"] == f"Bearer {SECRET}", "unknown token", 401)
        size = int(request.query.get("maxResults", 500))
        require(size <= 500, "over the limit")
        numbers, token = self.page(range(self.size), request.query.get("pageToken"), size)
        document, items = {"nextPageToken": token} if token else {}, [instance(n) for n in numbers]
        if request.path == "/compute/v1/projects/p/zones/us-central1-a/instances":
            return document | ({"items": items} if items else {}), {}
        require(request.path == "/compute/v1/projects/p/aggregated/instances", "no such listing", 404)
        empty = {"warning": {"code": "NO_RESULTS_ON_PAGE"}}
        scopes = {"zones/us-central1-a": {"instances": items} if items else empty, "zones/us-east1-b": empty}
        return document | {"items": scopes, "unreachables": self.unreachable}, {}

    def refusal(self, error):
        reason = "rateLimitExceeded" if self.throttles_with_403 else "refused"
        return {"error": {"code": error.status, "message": str(error), "errors": [{"reason": reason}]}}

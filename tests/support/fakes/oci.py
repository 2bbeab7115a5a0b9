"""OCI's Core Services."""

from tests.support.fakes.server import Fake, domain_of, path_of, private_pem, require

TENANCY, USER, FINGERPRINT = "ocid1.tenancy.oc1..fake", "ocid1.user.oc1..fake", ":".join(["ab"] * 16)


def host(number):
    return {
        "id": f"ocid1.computebaremetalhost.oc1..{number}",
        "instanceId": f"ocid1.instance.oc1..{number}",
        "shape": "BM.GPU.GB200.4",
        "gpuMemoryFabricId": domain_of(number),
        **dict(zip(("hpcIslandId", "networkBlockId", "localBlockId"), path_of(number), strict=True)),
    }


def bare_metal_host(number):
    keys = ("computeHpcIslandId", "computeNetworkBlockId", "computeLocalBlockId")
    return {key: host(number)[key] for key in ("id", "instanceId")} | dict(zip(keys, path_of(number), strict=True))


class Oci(Fake):
    provider = "oci"

    def options(self):
        return {"endpoint": self.url, "racks": False}

    def credentials(self):
        ids = {"tenancyId": TENANCY, "userId": USER, "fingerprint": FINGERPRINT}
        return ids | {"region": "us-ashburn-1", "privateKey": private_pem()}

    def id_of(self, number):
        return f"ocid1.instance.oc1..{number}"

    def answer(self, request):
        require(f'keyId="{TENANCY}/{USER}/{FINGERPRINT}"' in request.headers["Authorization"], "unknown key", 401)
        path, numbers = request.path.removeprefix("/20160918/"), range(self.size)
        if path.startswith("computeHosts/"):
            number = int(path.rpartition(".")[2])
            return host(number) | {"additionalData": {"locationDetails": {"rack": f"r{number % 2}"}}}, {}
        listings = {
            "computeHosts": [*map(host, numbers), {"id": "spare", "gpuMemoryFabricId": "nvl0"}],
            "computeCapacityTopologies": [{"id": "t1"}],
            "computeCapacityTopologies/t1/computeBareMetalHosts": list(map(bare_metal_host, numbers)),
            "instances": [{"id": self.id_of(n), "displayName": f"gpu{n}"} for n in numbers],
        }
        require(path in listings and ("/" in path or "compartmentId" in request.query), "not found", 404)
        items, token = self.page(listings[path], request.query.get("page"), int(request.query.get("limit", 100)))
        return items if path == "instances" else {"items": items}, {"opc-next-page": token} if token else {}

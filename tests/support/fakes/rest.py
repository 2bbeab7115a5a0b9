"""The APIs that have no SDK: Nscale, Lambda, Firebird and NetQ."""

import base64
import json
from dataclasses import dataclass

from tests.support.fakes.server import SECRET, Fake, domain_of, path_of, require


@dataclass
class Nscale(Fake):
    """It gives at most 4 results a page, whatever the limit."""

    versions: tuple = ("v1", "v2")
    provider = "nscale"

    def options(self):
        return {"radarApiUrl": self.url}

    def credentials(self):
        return {"org": "org1", "region": "no1", "token": SECRET}

    def id_of(self, number):
        return f"id-{number}"

    def answer(self, request):
        require(request.headers["Authorization"] == f"Bearer {SECRET}", "unknown token", 401)
        if request.path == "/v2/instances":
            require(request.query == {"organizationID": "org1", "regionID": "no1"}, "wrong scope")
            return [{"metadata": {"id": self.id_of(n), "name": f"gpu{n}"}} for n in range(self.size)], {}
        require((request.headers["X-Organization"], request.headers["X-Region"]) == ("org1", "no1"), "wrong scope")
        version = request.path.split("/")[1]
        require(version in self.versions, "not found", 404)
        key = "instance_id" if version == "v1" else "server_id"
        start = 0 if self.stuck else int(request.query["offset"])
        numbers = range(self.size)[start : start + min(4, int(request.query["limit"]))]
        results = [{key: self.id_of(n), "network_node_path": path_of(n), "block_id": domain_of(n)} for n in numbers]
        return {"results": results}, {}


class Lambda(Fake):
    provider = "lambda"

    def options(self):
        return {"url": self.url, "regions": "us-east-3", "workspaceId": "w1"}

    def credentials(self):
        return {"token": SECRET}

    def id_of(self, number):
        return f"id-{number}"

    def answer(self, request):
        if request.path == "/api/v1/oidc/token":
            require(json.loads(request.body) == {"token": "proof", "identity_lrn": "lrn:1"}, "untrusted", 401)
            return {"data": {"access_token": SECRET, "expires_in": 60}}, {}
        require(request.headers["Authorization"] == f"Bearer {SECRET}", "unknown token", 401)
        require((request.query["workspace_id"], request.query["region"]) == ("w1", "us-east-3"), "wrong scope")
        numbers, token = self.page(range(self.size), request.query.get("page_token"), int(request.query["page_size"]))
        data = [{"id": self.id_of(n), "networkPath": [{"id": hop} for hop in path_of(n)[::-1]]} for n in numbers]
        return {"data": data, "page_token": token}, {}


class Firebird(Fake):
    provider = "firebird"

    def options(self):
        return {"apiUrl": self.url}

    def credentials(self):
        return {"clientId": "c1", "clientSecret": SECRET}

    def id_of(self, number):
        return f"id-{number}"

    def answer(self, request):
        if request.path == "/auth/token":
            require(json.loads(request.body) == {"grantType": "client_credentials"} | self.credentials(), "who?", 401)
            return {"accessToken": "signed-in"}, {}
        require(request.path == "/topology/nodes", "not found", 404)
        require(request.headers["Authorization"] == "Bearer signed-in", "unknown token", 401)
        numbers, token = self.page(range(self.size), request.query.get("pageToken"), int(request.query["pageSize"]))
        nodes = [{"nodeId": self.id_of(n), "networkPath": path_of(n)[::-1]} for n in numbers]
        return {"nodes": nodes, "nextPageToken": token or ""}, {}


def netq_graph(cables, hosts=()):
    """`cables` are pairs of `device:port`. Devices called gpu… are hosts."""
    ends = [[end.split(":") for end in cable] for cable in cables]
    names = sorted({name for pair in ends for name, _ in pair} | set(hosts))
    ids = {name: f"node{index}" for index, name in enumerate(names)}
    devices = [{"id": ids[name], "name": name, "tier": -1 if name.startswith("gpu") else 1} for name in names]
    links = [
        {"compounded_links": [{"interfaces": [{"node": ids[name], "interface": port} for name, port in pair]}]}
        for pair in ends
    ]
    return [{"nodes": [{"id": "tier-1", "node_type": "tier", "compounded_nodes": devices}], "links": links}]


@dataclass
class Netq(Fake):
    """Premises `a` and `b` each have a leaf and a host; `new` is not set up."""

    has_nmx: bool = True
    provider = "netq"

    def options(self):
        return {"apiUrl": self.url}

    def credentials(self):
        return {"username": "ro-user", "password": SECRET}

    def answer(self, request):
        path, authorization = request.path, request.headers["Authorization"]
        if path == "/api/netq/auth/v1/login":
            require(json.loads(request.body) == self.credentials(), "wrong password", 401)
            names = enumerate(("a", "b", "new"))
            premises = [{"opid": opid, "name": name, "config_key_viewed": name != "new"} for opid, name in names]
            return {"access_token": "login", "premises": premises}, {}
        if path.startswith("/api/netq/auth/v1/select/opid/"):
            require(authorization == "Bearer login", "not signed in", 401)
            return {"access_token": f"opid-{path[-1]}"}, {}
        if path == "/api/netq/telemetry/v1/object/topologygraph/fetch-topology":
            require(authorization in ("Bearer opid-0", "Bearer opid-1"), "no premises selected", 401)
            require(json.loads(request.body) == {"filters": [], "subgroupNestingDepth": 2}, "wrong body")
            return netq_graph([(f"leaf{authorization[-1]}:swp1", f"gpu{authorization[-1]}:eth0")]), {}
        require(self.has_nmx and path == "/nmx/v1/compute-nodes", "not found", 404)
        require(authorization == f"Basic {base64.b64encode(f'ro-user:{SECRET}'.encode()).decode()}", "refused", 401)
        return [{"ID": str(n), "Name": f"gpu{n}", "DomainUUID": "d1"} for n in range(2)], {}

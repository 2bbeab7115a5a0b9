"""Nebius's gRPC instance service, and the exchange of a service account's key for a token."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from nebius.api.nebius.compute import v1 as compute
from nebius.api.nebius.iam import v1 as iam

from tests.support.fakes.server import SECRET, Fake, RefusalError, domain_of, path_of, require

_CODES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}


class Nebius(Fake):
    provider = "nebius"

    def __enter__(self):
        self.stopping = threading.Event()
        self.server = grpc.server(ThreadPoolExecutor(8))
        for service, method, handler in (
            ("nebius.compute.v1.InstanceService", "List", self._list),
            ("nebius.iam.v1.TokenExchangeService", "Exchange", self._exchange),
        ):
            methods = {method: grpc.unary_unary_rpc_method_handler(handler)}
            self.server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, methods)])
        if self.certificate:
            pair = (self.certificate.with_suffix(".key").read_bytes(), self.certificate.read_bytes())
            self.set_port(self.server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair])))
        else:
            self.set_port(self.server.add_insecure_port("127.0.0.1:0"))
        self.server.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.server.stop(0).wait()

    def options(self):
        return {"endpoint": self.url, "project": "project-1"}

    def credentials(self):
        return {"token": SECRET}

    def id_of(self, number):
        return f"computeinstance-{number}"

    def _exchange(self, data, call):
        return iam.CreateTokenResponse(access_token=SECRET, token_type="Bearer", expires_in=3600).SerializeToString()

    def _list(self, data, call):
        request = compute.ListInstancesRequest.FromString(data)
        try:
            self.admit(request)
            require(dict(call.invocation_metadata())["authorization"] == f"Bearer {SECRET}", "unknown token", 401)
            require(request.parent_id == "project-1", "another project", 403)
        except RefusalError as error:
            call.abort(grpc.StatusCode[_CODES[error.status]], str(error))
        numbers, token = self.page(range(self.size), request.page_token, request.page_size)
        items = [self._instance(number) for number in numbers]
        return compute.ListInstancesResponse(items=items, next_page_token=token or "").SerializeToString()

    def _instance(self, number):
        instance = compute.Instance()
        instance.metadata.id = self.id_of(number)
        instance.spec = compute.InstanceSpec(hostname=f"gpu{number}", nvl_instance_group_id=domain_of(number))
        instance.status = compute.InstanceStatus(
            infiniband_topology_path=compute.InstanceStatusInfinibandTopologyPath(path=list(path_of(number)))
        )
        return instance

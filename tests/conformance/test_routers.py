"""The real routers, with our arguments and our Role, against a real API server and mock engines."""

import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import httpx
import pytest

from tests.support.lws import pods_of
from tests.support.outside import ROOT, free_port, missing, running, wait_for
from tests.support.repo import entry, racks
from tests.support.serving import ONE, aggregated

PROGRAMS = ROOT / ".tools/routers/bin"
PODS = "/api/v1/namespaces/serving/pods"
ENGINES = pytest.mark.parametrize("engine", ["vllm", "sglang"])


class Servers:
    """Pods with a mock engine each, and the routers before them. An engine refuses a transfer from another model."""

    def __init__(self, stack, kube, repo):
        self.stack, self.kube, self.repo = stack, kube, repo
        self.port, self.numbers = free_port(), count(2)
        self.served, self.refused, self.models = [], [], {}

    def generate(self, model):
        self.repo.generate(serving={"m": model})
        self.kube.apply(self.repo.text("serving/m/rbac.yaml"))

    def start(self, pod, model="example/model"):
        name, address = pod["metadata"]["name"], f"127.0.0.{next(self.numbers)}"
        self.models[address] = model
        server = self.stack.enter_context(ThreadingHTTPServer((address, self.port), self._engine(name, address)))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.stack.callback(server.shutdown)
        self.kube.call("POST", PODS, pod | {"spec": pod["spec"] | {"nodeName": "n"}})
        status = {"phase": "Running", "podIP": address, "conditions": [{"type": "Ready", "status": "True"}]}
        self.kube.call("PATCH", f"{PODS}/{name}/status", {"status": status})

    def router(self, index=0):
        """A client of the slice's router as it is now rendered, once that answers."""
        deployment = self.repo.documents("serving/m/routers.yaml")[index]
        container, port = deployment["spec"]["template"]["spec"]["containers"][0], free_port()
        # Only addresses change, to free ports on loopback.
        args = ["127.0.0.1" if arg == "0.0.0.0" else arg for arg in container["args"]]
        ports = {"--port": port, "--prometheus-port": free_port(), "--service-discovery-port": self.port}
        for flag, value in ports.items():
            args[args.index(flag) + 1] = value
        token = self.kube.kubectl("create", "token", "-n", "serving", "m-router").stdout.strip()
        env = {
            "KUBECONFIG": str(self.kube.kubeconfig_for(f"router-{port}", token)),
            "PATH": str(PROGRAMS),
            "HF_HUB_OFFLINE": "1",
            "HF_ENDPOINT": "http://127.0.0.1:1",
        }
        self.stack.enter_context(running(*container["command"], *args, log=self.repo.root / f"{port}.log", env=env))
        client = self.stack.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False)
        )
        wait_for(lambda: answers(client, "/liveness"), "the router")
        return client

    def reached(self, client, expected):
        """The pods that get requests, once there were 80 and some reached each expected pod."""
        wait_for(lambda: answers(client, "/readiness"), "a ready router")
        self.served.clear()

        def enough():
            ask(client)
            return len(self.served) >= 80 and {name for name, _ in self.served} >= expected

        wait_for(enough, "requests to every server")
        return {name for name, _ in self.served}

    def _engine(self, name, address):
        servers = self

        class Engine(BaseHTTPRequestHandler):
            def do_GET(self):
                self.reply({"model_path": "m", "served_model_name": "m", "is_generation": True, "data": [{"id": "m"}]})

            def do_POST(self):
                body, model = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), servers.models[address]
                servers.served.append((name, body))
                peer = body.get("bootstrap_host") or (body.get("kv_transfer_params") or {}).get("remote_host")
                if peer and servers.models[peer] != model:
                    servers.refused.append(name)
                    self.reply({"error": "another model"}, 400)
                else:
                    self.reply(
                        {"choices": [{"index": 0, "text": model}], "kv_transfer_params": {"remote_host": address}}
                    )

            def reply(self, body, status=200):
                data = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *arguments):
                pass

        return Engine


@pytest.fixture
def servers(kube, repo):
    if not PROGRAMS.exists():
        missing("the routers' environment")
    repo.start({"nodeLabels": {}}, table=racks(4, 4))
    with ExitStack() as stack:
        yield Servers(stack, kube, repo)


def answers(client, path):
    with suppress(httpx.TransportError):
        return client.get(path).is_success


def ask(client):
    """The model that answered, or None."""
    reply = client.post("/v1/completions", json={"model": "m", "prompt": "hello", "max_tokens": 2})
    return reply.json()["choices"][0]["text"] if reply.is_success else None


@ENGINES
def test_no_request_crosses_slices_or_reaches_a_worker_pod(servers, repo, engine):
    servers.generate(entry(engine=engine, router={"policy": "random"}))
    for pod in pods_of(repo.sets()[0]):
        servers.start(pod)
    for index in range(2):
        leaders = {f"m-{index}-{pod}-0" for pod in ("prefill-0", "prefill-1", "decode-0")}
        assert servers.reached(servers.router(index), leaders) == leaders
        bodies = [body for name, body in servers.served if "decode" in name]
        assert all(body.get("kv_transfer_params") or body.get("bootstrap_port") for body in bodies)


@ENGINES
def test_plain_replicas_get_whole_requests_at_their_leaders(servers, repo, engine):
    servers.generate(aggregated({"replicas": 2, "nodes": 2, "gpus": 8}, engine=engine, router={"policy": "random"}))
    (groups,) = repo.documents("serving/m/leaderworkersets.yaml")
    template = groups["spec"]["leaderWorkerTemplate"]["workerTemplate"]
    for group, worker in ("00", "01", "10", "11"):
        labels = template["metadata"]["labels"] | {"leaderworkerset.sigs.k8s.io/worker-index": worker}
        servers.start({"metadata": {"name": f"m-{group}-{worker}", "labels": labels}, "spec": template["spec"]})
    assert servers.reached(servers.router(), {"m-0-0", "m-1-0"}) == {"m-0-0", "m-1-0"}
    assert not [body for _, body in servers.served if body.get("kv_transfer_params") or body.get("bootstrap_host")]


@ENGINES
def test_a_request_waits_for_the_group_that_replaces_the_only_one(servers, kube, repo, engine):
    servers.generate(aggregated({"nodes": 2, "gpus": 8}, engine=engine))
    (groups,) = repo.documents("serving/m/leaderworkersets.yaml")
    template = groups["spec"]["leaderWorkerTemplate"]["workerTemplate"]
    labels = template["metadata"]["labels"] | {"leaderworkerset.sigs.k8s.io/worker-index": "0"}
    old, new = ({"metadata": {"name": name, "labels": labels}, "spec": template["spec"]} for name in ("old", "new"))
    servers.start(old)
    router = servers.router()
    servers.reached(router, {"old"})
    kube.call("DELETE", f"{PODS}/old")
    wait_for(lambda: not answers(router, "/readiness"), "the router to lose its server")
    late = threading.Timer(2, servers.start, (new, "example/other"))
    late.start()
    answer = ask(router)
    late.join()
    assert answer == "example/other"


@ENGINES
@pytest.mark.parametrize("by_revision", [True, False])
def test_no_request_fails_all_through_a_change_of_model(servers, kube, repo, engine, by_revision):
    """The test takes the steps of LWS. Where the new pods wear the old revision, transfers are refused."""
    model = entry(engine=engine, slices=1, prefill=ONE | {"replicas": 2}, decode=ONE, router={"policy": "random"})
    servers.generate(model)
    old_pods = list(pods_of(repo.sets()[0]))
    for pod in old_pods:
        servers.start(pod)
    old = servers.router()
    servers.reached(old, {pod["metadata"]["name"] for pod in old_pods})

    servers.generate(model | {"model": "example/other"})
    new, new_pods = servers.router(), list(pods_of(repo.sets()[0]))
    for pod, before in zip(new_pods, old_pods, strict=True):
        pod["metadata"]["name"] += "-new"
        pod["metadata"]["labels"] |= {} if by_revision else before["metadata"]["labels"]
    first_prefill, second_prefill, decode = new_pods
    servers.start(first_prefill, "example/other")
    if not by_revision:
        wait_for(lambda: [ask(old), servers.refused][1], "a refused transfer")
        return

    def served_by(*routers):
        assert [answers(router, "/readiness") for router in (old, new)] == [old in routers, new in routers]
        return {ask(router) for router in routers for _ in range(20)}

    assert served_by(old) == {"example/model"}
    servers.start(decode, "example/other")
    wait_for(lambda: ask(old) and answers(new, "/readiness"), "the new router")
    assert served_by(old, new) == {"example/model", "example/other"}
    servers.start(second_prefill, "example/other")
    for pod in old_pods:
        kube.call("DELETE", f"{PODS}/{pod['metadata']['name']}")
    wait_for(lambda: not answers(old, "/readiness"), "the old router to lose its servers")
    assert served_by(new) == {"example/other"}
    assert servers.refused == []

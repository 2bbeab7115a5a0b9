"""The real routers, with our arguments and our Role, against a real API server and mock engines."""

import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from tests.support.lws import pods_of
from tests.support.outside import ROOT, free_port, missing, running, wait_for
from tests.support.repo import entry, racks

PROGRAMS = ROOT / ".tools/routers/bin"


def mock_engine(stack, address, port, name, served):
    class Engine(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply({"model_path": "m", "served_model_name": "m", "is_generation": True, "data": [{"id": "m"}]})

        def do_POST(self):
            served.append((name, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.reply({"choices": [{"index": 0, "text": "ok"}], "kv_transfer_params": {"remote_host": address}})

        def reply(self, body):
            data = json.dumps(body).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    server = stack.enter_context(ThreadingHTTPServer((address, port), Engine))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    stack.callback(server.shutdown)


@pytest.mark.parametrize("engine", ["vllm", "sglang"])
def test_no_request_crosses_slices_or_reaches_a_worker_pod(kube, repo, engine):
    if not PROGRAMS.exists():
        missing("the routers' environment")
    repo.start(
        {"nodeLabels": {}, "serving": {"m": entry(engine=engine, router={"policy": "random"})}}, table=racks(4, 4)
    ).generate()
    kube.apply(repo.text("serving/m/rbac.yaml"))
    account = kube.kubeconfig_for("router", kube.kubectl("create", "token", "-n", "serving", "m-router").stdout.strip())
    engine_port, served = free_port(), []
    with ExitStack() as stack:
        for number, pod in enumerate(pods_of(repo.sets()[0]), 2):
            name, address = pod["metadata"]["name"], f"127.0.0.{number}"
            mock_engine(stack, address, engine_port, name, served)
            kube.call("POST", "/api/v1/namespaces/serving/pods", pod | {"spec": pod["spec"] | {"nodeName": "n"}})
            status = {"phase": "Running", "podIP": address, "conditions": [{"type": "Ready", "status": "True"}]}
            kube.call("PATCH", f"/api/v1/namespaces/serving/pods/{name}/status", {"status": status})
        for index, router in enumerate(repo.documents("serving/m/routers.yaml")):
            container, port = router["spec"]["template"]["spec"]["containers"][0], free_port()
            # Only addresses change, to free ports on loopback.
            args = ["127.0.0.1" if arg == "0.0.0.0" else arg for arg in container["args"]]
            for flag, value in (
                ("--port", port),
                ("--prometheus-port", free_port()),
                ("--service-discovery-port", engine_port),
            ):
                args[args.index(flag) + 1] = value
            env = {
                "KUBECONFIG": str(account),
                "PATH": str(PROGRAMS),
                "HF_HUB_OFFLINE": "1",
                "HF_ENDPOINT": "http://127.0.0.1:1",
            }
            stack.enter_context(running(*container["command"], *args, log=repo.root / f"router{index}.log", env=env))
            client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False))
            wait_for(
                lambda client=client, probe=container["readinessProbe"]: answers(client, probe["httpGet"]["path"]),
                "the router",
            )
            served.clear()
            leaders = {f"m-{index}-{pod}-0" for pod in ("prefill-0", "prefill-1", "decode-0")}

            def enough(client=client, leaders=leaders):
                client.post("/v1/completions", json={"model": "m", "prompt": "hello", "max_tokens": 2})
                return len(served) >= 80 and {name for name, _ in served} >= leaders

            wait_for(enough, "40 requests")
            assert {name for name, _ in served} == leaders
            handed_over = [
                body.get("kv_transfer_params") or body.get("bootstrap_port")
                for name, body in served
                if "decode" in name
            ]
            assert all(handed_over)


def answers(client, path):
    with suppress(httpx.TransportError):
        return client.get(path).is_success

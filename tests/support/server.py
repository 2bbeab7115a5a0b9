"""A real `topoform serve` process."""

import re
from contextlib import contextmanager

import httpx
import yaml

from tests.support.outside import running, wait_for
from tests.support.repo import COMMAND


class Server:
    def __init__(self, process, client, log):
        self.process, self.http, self.log = process, client, log

    def post(self, provider=None, engine=None, nodes=None, path="/v1/generate"):
        return self.http.post(
            path,
            json={"provider": provider, "engine": engine, "nodes": nodes and [{"region": "r", "instances": nodes}]},
        )

    def result(self, uid):
        return wait_for(
            lambda: (reply := self.http.get("/v1/topology", params={"uid": uid})).status_code != 202 and reply, uid
        )

    def ask(self, provider=None, engine=None, nodes=None):
        accepted = self.post(provider, engine, nodes)
        return self.result(accepted.text) if accepted.status_code == 202 else accepted


@contextmanager
def serving(folder, *flags, verify=True, **config):
    settings, log = folder / "config.yaml", folder / "server.log"
    settings.write_text(
        yaml.safe_dump({"provider": "test", "engine": "slurm", "requestAggregationDelay": "10ms", **config})
    )
    with running(*COMMAND, "serve", "--config", settings, "--port", "0", *flags, log=log) as process:
        address = wait_for(
            lambda: re.search(r"listening on (\S+)\n", log.read_text()) or process.poll() is not None, "the server"
        )
        assert process.poll() is None, log.read_text()
        with httpx.Client(base_url=address[1], timeout=60, verify=verify, trust_env=False) as client:
            yield Server(process, client, log)


def named(name, **params):
    return {"name": name, "params": params}

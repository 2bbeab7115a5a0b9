"""The Kubernetes API, as plain JSON."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import Field

from topoform.clients.extras import require
from topoform.formats.settings import Settings
from topoform.model.errors import Problem, ProviderError

_PAGE_SIZE = 500
_TIMEOUT = 60
_RESTARTS = 3
_RETRIED = (429, 500, 502, 503, 504)


class Access(Settings):
    kubeconfig: str | None = Field(None, description="Default: $KUBECONFIG, ~/.kube/config, or the pod's own account.")
    context: str | None = Field(None, description="A context of the kubeconfig. Default: the current one.")


class Kube:
    def __init__(self, access: Access) -> None:
        self.client = _connect(access)

    def request(self, method: str, path: str, body: Any = None, content_type: str = "", **query: Any) -> Any:
        config = self.client.configuration
        headers = {"Accept": "application/json", "Content-Type": content_type or "application/json"}
        headers |= {auth["key"]: auth["value"] for auth in config.auth_settings().values() if auth["value"]}
        urllib3 = require("urllib3", "kubernetes")
        from urllib.parse import urlencode

        url = f"{config.host}{path}?{urlencode({key: value for key, value in query.items() if value})}"
        retries = urllib3.Retry(
            4, connect=1, status_forcelist=_RETRIED, allowed_methods=None, backoff_factor=0.5, raise_on_status=False
        )
        data = None if body is None else json.dumps(body)
        # The client's own call path turns JSON into classes and differs between releases; its pool does neither.
        pool = self.client.rest_client.pool_manager
        with _failures(f"{method} {path}"):
            reply = pool.request(method, url, body=data, headers=headers, timeout=_TIMEOUT, retries=retries)
            if reply.status < 300:
                return json.loads(reply.data)
        message = f"Kubernetes answered {reply.status} to {method} {path}: {_reason(reply.data)}"
        raise ProviderError(Problem(message, "check the kubeconfig and its permissions"), status=reply.status)

    def get(self, path: str) -> Any:
        """The object at `path`, or None."""
        try:
            return self.request("GET", path)
        except ProviderError as error:
            if error.status == 404:
                return None
            raise

    def items(self, path: str, selector: str = "") -> list[Any]:
        for _ in range(_RESTARTS):
            try:
                return list(self._pages(path, selector))
            except ProviderError as error:
                if error.status != 410:  # the list expired while we paged
                    raise
        raise ProviderError(Problem(f"the list of {path} expired {_RESTARTS} times", "try again later"), status=503)

    def _pages(self, path: str, selector: str) -> Iterator[Any]:
        seen: set[str] = set()
        token = ""
        while True:
            page = self.request("GET", path, limit=_PAGE_SIZE, labelSelector=selector, **{"continue": token})
            yield from page.get("items") or ()
            if not (token := page.get("metadata", {}).get("continue")):
                return
            if token in seen:
                raise ProviderError(Problem(f"the list of {path} repeats a page token", "try again later"))
            seen.add(token)

    def execute(self, namespace: str, pod: str, container: str | None, command: list[str], timeout: int) -> Any:
        """The exit status, standard output and standard error of a command in a pod."""
        api = require("kubernetes.client", "kubernetes").CoreV1Api(self.client)
        streams = {"stdin": False, "stdout": True, "stderr": True, "tty": False, "_preload_content": False}
        with _failures(f"exec in pod {namespace}/{pod}"):
            session = require("kubernetes.stream", "kubernetes").stream(
                api.connect_get_namespaced_pod_exec, pod, namespace, container=container, command=command, **streams
            )
            try:
                session.run_forever(timeout=timeout)
                if session.is_open():
                    raise TimeoutError(f"no result within {timeout} s")
                output, errors = session.read_stdout(0), session.read_stderr(0)
                return session.returncode, output, errors
            finally:
                session.close()


def selector_text(selector: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(selector.items()))


def _connect(access: Access) -> Any:
    client, config = require("kubernetes.client", "kubernetes"), require("kubernetes.config", "kubernetes")
    path = access.kubeconfig or os.environ.get("KUBECONFIG")
    settings = client.Configuration()
    try:
        if not path and not access.context and "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(client_configuration=settings)
        else:
            config.load_kube_config(path, access.context, client_configuration=settings, persist_config=False)
    except Exception as error:  # noqa: BLE001
        # A YAML error would quote the file, and with it a token.
        cause = str(error) if isinstance(error, config.ConfigException) else type(error).__name__
        hint = "set KUBECONFIG, or name a kubeconfig and a context"
        raise ProviderError(Problem(f"cannot load the Kubernetes configuration: {cause}", hint)) from None
    return client.ApiClient(settings)


@contextmanager
def _failures(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001
        cause = str(getattr(error, "reason", None) or error).partition("\n")[0][:200]
        hint = "check that the API server can be reached, and that its certificate is trusted"
        raise ProviderError(Problem(f"Kubernetes failed at {action}: {cause}", hint), status=502) from None


def _reason(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])[:300]
    except (ValueError, KeyError, TypeError):
        return "no reason given"

"""What the fakes share: an HTTP server, a cluster to describe, paging, and faults to inject."""

import datetime
import ipaddress
import json
import ssl
import threading
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

SECRET = "s3cr3t-never-shown"


def path_of(number):
    """Where every fake puts its instance `number`, root first."""
    return ("root", f"spine{number // 8}", f"leaf{number // 4}")


def domain_of(number):
    return f"nvl{number // 2}"


@cache
def private_key():
    return rsa.generate_private_key(65537, 2048)


def private_pem():
    plain = serialization.NoEncryption()
    return private_key().private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain).decode()


def write_certificate(folder):
    """A self-signed certificate for 127.0.0.1, with its key beside it."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "fake")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, private_key().public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .add_extension(x509.BasicConstraints(True, None), True)
        .sign(private_key(), hashes.SHA256())
    )
    (folder / "ca.key").write_text(private_pem())
    (folder / "ca.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    return folder / "ca.pem"


class RefusalError(Exception):
    def __init__(self, status, message=""):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise RefusalError(status, message)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Fake:
    """A context manager. `failures` maps the number of a request, from 1, to the status that it gets."""

    size: int = 10
    failures: dict = field(default_factory=dict)
    empty_pages: bool = False
    stuck: bool = False
    silent: bool = False
    certificate: object = None
    requests: list = field(default_factory=list)

    def __enter__(self):
        self.stopping = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.fake = self
        if self.certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(self.certificate, self.certificate.with_suffix(".key"))
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.set_port(self.server.server_port)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.server.shutdown()
        self.server.server_close()

    def set_port(self, port):
        self.url = f"{'https' if self.certificate else 'http'}://127.0.0.1:{port}"

    def admit(self, request):
        self.requests.append(request)
        if self.silent:
            self.stopping.wait()
        if status := self.failures.get(len(self.requests)):
            raise RefusalError(status, f"injected, with {SECRET} echoed")

    def page(self, items, token, size):
        """A page and the next token. With `empty_pages`, an empty page that has a token comes before each."""
        if self.stuck:
            return items[:size], "same"
        start = int((token or "0").removesuffix("+"))
        if self.empty_pages and not (token or "").endswith("+"):
            return [], f"{start}+"
        return items[start : start + size], str(start + size) if start + size < len(items) else None

    def refusal(self, error):
        return {"code": "Refused", "message": str(error)}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, fake = urlsplit(self.path), self.server.fake
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        try:
            fake.admit(request)
            status, (document, headers) = 200, fake.answer(request)
        except RefusalError as error:
            status, document, headers = error.status, fake.refusal(error), {"Retry-After": "7"}
        if fake.stopping.is_set():
            return
        data = (document if isinstance(document, str) else json.dumps(document)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass

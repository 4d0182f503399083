"""Liveness, readiness and metrics over plain HTTP, since a kubelet cannot present a certificate."""

import hmac
import secrets
import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from wardwatch.runtime.files import folder_lock, write_whole
from wardwatch.runtime.settings import Settings
from wardwatch_models.errors import InputError


def serve_probes(listen: str, token: str, is_ready: Callable[[], bool]) -> ThreadingHTTPServer:
    """Starts answering `/healthz`, `/readyz` and, to the bearer of `token`, `/metrics`."""
    host, _, port = listen.rpartition(":")

    class Probe(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            if self.path == "/healthz":
                self._reply(HTTPStatus.OK)
            elif self.path == "/readyz":
                self._reply(HTTPStatus.OK if is_ready() else HTTPStatus.SERVICE_UNAVAILABLE)
            elif self.path != "/metrics":
                self._reply(HTTPStatus.NOT_FOUND)
            elif hmac.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()):
                self._reply(HTTPStatus.OK, generate_latest(), CONTENT_TYPE_LATEST)
            else:
                self._reply(HTTPStatus.UNAUTHORIZED)

        def _reply(self, status: HTTPStatus, body: bytes = b"", kind: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body or f"{status.phrase}\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            """A probe every few seconds is not worth a line."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host.strip("[]"), int(port)), Probe)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {listen} for probes: {error}") from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="probes", daemon=True).start()
    return server


def metrics_token(settings: Settings) -> str:
    """The configured token, or one made on first start and kept in the home folder."""
    if settings.metrics_token:
        return settings.metrics_token.get_secret_value()
    path = settings.home / "metrics.token"
    with folder_lock(settings.home):
        if not path.exists():
            write_whole(path, secrets.token_urlsafe().encode())
    return path.read_text().strip()

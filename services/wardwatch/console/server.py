"""The HTTP listener, on a thread of its own."""

import socket
import ssl
import threading
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from wardwatch.console.parts import Parts
from wardwatch.runtime.credentials import Credentials
from wardwatch_models.errors import InputError

MAX_CONNECTIONS = 1000  # past which a request gets 503


class Certificate:
    """Each new connection gets the certificate that was last found on disk."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._version = folder, (0, 0)
        self.refresh()
        self.context = self._latest
        self.context.sni_callback = lambda connection, *_: setattr(connection, "context", self._latest)

    def refresh(self) -> None:
        try:
            if (version := Credentials(self._folder).version()) != self._version:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.minimum_version = ssl.TLSVersion.TLSv1_2
                context.load_cert_chain(self._folder / "tls.crt", self._folder / "tls.key", password="")
                self._latest, self._version = context, version
        except OSError as error:
            raise InputError(f"{self._folder} holds no usable tls.crt and tls.key: {error.strerror}") from None


class WebServer:
    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        settings = parts.settings
        host, _, port = settings.console_listen.rpartition(":")
        self.certificate = certificate = Certificate(parts.certificates) if parts.certificates else None
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host.strip("[]"), int(port)), family=family)
        except (OSError, OverflowError):
            raise InputError(
                f"the console cannot listen on {settings.console_listen}: "
                "is Wardwatch running already? If not, name another place in WARDWATCH_CONSOLE_LISTEN"
            ) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reachable = "127.0.0.1" if host in ("0.0.0.0", "[::]") else host
        self.url = settings.console_url or f"http{'s' if certificate else ''}://{reachable}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=list(map(str, settings.console_proxies)),
            limit_concurrency=MAX_CONNECTIONS,
            timeout_keep_alive=75,  # longer than load balancers keep a connection
            timeout_graceful_shutdown=round(parts.runtime.settings.shutdown_seconds),
            ssl_context_factory=(lambda *_: certificate.context) if certificate else None,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), name="console", daemon=True)
        self._thread.start()

    @property
    def is_serving(self) -> bool:
        return self._server.started and self._thread.is_alive()

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join()

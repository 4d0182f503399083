"""The console, as `up` and `serve console` run it."""

from dataclasses import dataclass

from wardwatch.console.access.first_login import FirstLogin
from wardwatch.console.app import make_app
from wardwatch.console.parts import Parts
from wardwatch.console.server import WebServer
from wardwatch.console.settings import ConsoleSettings
from wardwatch.runtime import revisions
from wardwatch.runtime.errors import UnavailableError
from wardwatch.runtime.service import Job, Runtime, Service


@dataclass(frozen=True, kw_only=True)
class Console(Service):
    url: str
    parts: Parts


def _index(runtime: Runtime) -> None:
    indexed = 1
    while indexed and not runtime.stopping.wait(0.05):  # The pause lets alerts in.
        with runtime.database.write() as connection:
            indexed = revisions.index_older(connection)


def build(runtime: Runtime) -> Service:
    settings = ConsoleSettings.load().checked()
    if (runtime.settings.listen or "").endswith(":0") and "console_listen" not in settings.model_fields_set:
        settings = settings.model_copy(update={"console_listen": "127.0.0.1:0"})  # as the probes do
    parts = Parts(runtime, settings)
    first_login = FirstLogin(parts.users, runtime.settings.home, settings.console_first_password)
    server = WebServer(make_app(parts), parts)

    def check() -> None:
        """It is ready without the other services: incidents must stay in view when one of them fails."""
        first_login.keep()
        if not server.is_serving:
            raise UnavailableError("the console is not listening")

    def close() -> None:
        server.stop()
        parts.uploads.close()

    jobs = [Job("old sessions", 300, parts.sessions.forget), Job("incident index", 60, lambda: _index(runtime))]
    if server.certificate:
        jobs.append(Job("console certificate", 2, server.certificate.refresh))
    return Console(jobs=jobs, check=check, close=close, url=server.url, parts=parts)

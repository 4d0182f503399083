"""How a command reaches the ledger: through the running service or, if that is down, through its database."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from grpc_health.v1 import health_pb2

from wardwatch.client import Client
from wardwatch.ledger.api import DESCRIPTOR, LedgerApi
from wardwatch.ledger.settings import LedgerSettings, configured_backend, key_file, uses_fabric
from wardwatch.ledger.trail import Trail
from wardwatch.runtime.access import Call
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import NotFoundError
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.runtime.settings import Settings
from wardwatch_models.errors import InputError

HEALTH = health_pb2.DESCRIPTOR.services_by_name["Health"]
OWNER = Call(Identity(EVERY_SITE, Role.SERVICE, "owner"))  # Whoever can open the database can read all of it.


class _Direct:
    def __init__(self, servicer: LedgerApi) -> None:
        self._servicer = servicer

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda request, timeout=None: getattr(self._servicer, method)(request, OWNER)


@contextmanager
def ledger_service() -> Iterator[tuple[Any, str]]:
    """Yields a stub of LedgerService, and the site to ask about when the user names none."""
    settings = Settings.load()
    with ExitStack() as stack:
        try:
            reached = _running(stack.enter_context(Client.from_environment())), ""
        except InputError:
            if not settings.database_url and not (settings.home / "wardwatch.db").exists():
                raise
            reached = _stored(settings, stack), settings.site
        yield reached


def _running(client: Client) -> Any:
    try:
        client.stub(HEALTH, "ledger").Check(health_pb2.HealthCheckRequest(service=DESCRIPTOR.full_name), timeout=5)
    except NotFoundError:
        raise InputError(f"{client.address} does not serve the ledger: give its address in WARDWATCH_PEERS") from None
    return client.stub(DESCRIPTOR, "ledger")


def _stored(settings: Settings, stack: ExitStack) -> Any:
    own = LedgerSettings.load()
    if not uses_fabric() and not key_file(own, settings.home).exists():
        raise InputError(
            f"the ledger service is not running, and there is no key {key_file(own, settings.home)}: "
            "start it, or set WARDWATCH_LEDGER_KEY or WARDWATCH_FABRIC_* as it has them"
        )
    database = stack.enter_context(closing(Database(settings.database())))
    database.migrate()
    trail = Trail(database, configured_backend(own, database, settings.home), own.ledger_trail)
    return _Direct(stack.enter_context(closing(LedgerApi(trail))))

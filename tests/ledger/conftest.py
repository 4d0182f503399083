"""One suite for both back ends. The Fabric half runs under `make test-fabric`, which sets TEST_FABRIC."""

import os
import secrets
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.ledger.federation import Federation
from tests.ledger.gateways import Gateway
from tests.ledger.network.network import Network
from tests.outside.postgres import postgres
from tests.outside.waiting import until
from wardwatch.ledger.embedded import EmbeddedBackend
from wardwatch.ledger.trail import Trail
from wardwatch.runtime.database import Database

__all__ = ["postgres"]

BACKENDS = ["sqlite", "postgresql", "fabric"]


@pytest.fixture(scope="session")
def network(tmp_path_factory):
    if not os.environ.get("TEST_FABRIC"):
        pytest.skip("needs real Fabric: run `make test-fabric`")
    with Network(tmp_path_factory.mktemp("fabric")) as network:
        yield network


@pytest.fixture(scope="session")
def reused_url(postgres):
    """Emptying one database is much quicker than making one for each test."""
    return postgres.new_database()


@contextmanager
def empty_database(request, folder):
    on_postgres = request.param == "postgresql"
    url = request.getfixturevalue("reused_url") if on_postgres else f"sqlite:///{folder}/wardwatch.db"
    with closing(Database(url)) as database:
        if on_postgres:
            with database.write() as connection:
                connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        database.migrate()
        yield database


@pytest.fixture(params=BACKENDS[:2])
def database(request, tmp_path):
    with empty_database(request, tmp_path) as database:
        yield database


def keep_in_step(gateways):
    """Makes each write wait for the other organisation's peer too, so that a test may read it there at once."""
    for gateway in gateways:

        def submit(*arguments, unwrapped=gateway.backend.submit):
            result = unwrapped(*arguments)
            height = max(other.backend.height() for other in gateways)
            until(lambda: all(other.backend.height() >= height for other in gateways))
            return result

        gateway.backend.submit = submit


@pytest.fixture(scope="session", params=BACKENDS)
def gateways(request, tmp_path_factory):
    """Two organisations' services on one ledger."""
    folder, names = tmp_path_factory.mktemp("gateways"), ("Org1", "Org2")
    if request.param == "fabric":
        variables = {name: request.getfixturevalue("network").environment(name) for name in names}
    else:
        on_postgres = request.param == "postgresql"
        url = request.getfixturevalue("postgres").new_database() if on_postgres else f"sqlite:///{folder}/ledger.db"
        shared = {"WARDWATCH_DATABASE_URL": url, "WARDWATCH_LEDGER_KEY": f"{folder}/key.pem"}
        variables = {name: shared | {"WARDWATCH_LEDGER_ORGANISATION": name} for name in names}
    with ExitStack() as stack:
        started = [stack.enter_context(Gateway(folder / name, variables[name])) for name in names]
        if request.param == "fabric":
            keep_in_step(started)
        else:  # The two share a database, and so one trail, which is the first's to anchor.
            started[1].trail.anchor = lambda: None
        yield started


@pytest.fixture
def federation(gateways):
    return Federation(*gateways)


@pytest.fixture(params=BACKENDS)
def trail(request, tmp_path):
    """An installation with a database of its own, and no service running."""
    with empty_database(request, tmp_path) as database:
        if request.param == "fabric":
            settings = request.getfixturevalue("network").settings("Org1")
            from wardwatch.ledger.fabric.backend import FabricBackend

            backend = FabricBackend(settings)
        else:
            backend = EmbeddedBackend(database, tmp_path / "key.pem", "Org1")
        with closing(backend):
            yield Trail(database, backend, f"trail-{secrets.token_hex(4)}")

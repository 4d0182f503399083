import pytest

from tests.outside.installation import Embedded
from tests.outside.postgres import database, database_url, postgres

__all__ = ["database", "database_url", "postgres"]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def services(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with Embedded(tmp_path_factory.mktemp("home"), database_url=url, checkpoint_seconds=3600) as services:
        yield services


@pytest.fixture
def admin(services):
    return services.client()

import pytest

from tests.browser import chromium
from tests.console.consoles import Console
from tests.outside.postgres import database, database_url, postgres

__all__ = ["chromium", "database", "database_url", "postgres"]


@pytest.fixture(scope="module")
def console(request, tmp_path_factory):
    """On SQLite, unless the module is marked with `ON_BOTH_DATABASES`."""
    on_postgres = getattr(request, "param", "") == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    with Console(tmp_path_factory.mktemp("home"), url) as console:
        yield console


@pytest.fixture
def site(console):
    return console.site()

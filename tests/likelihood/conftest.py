from tests.ingest.conftest import admin, database, database_url, postgres, services

__all__ = ["admin", "database", "database_url", "postgres", "services"]

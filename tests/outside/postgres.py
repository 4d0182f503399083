"""A real PostgreSQL server on loopback, and fixtures that run a test on both databases."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.outside.waiting import free_port, until
from wardwatch.runtime.database import Database


def programs():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.skip("PostgreSQL's server programs are not installed")
    return Path(found[0]).parent


class Postgres:
    def __init__(self):
        self.programs = programs()
        self.folder = Path(tempfile.mkdtemp(prefix="wardwatch-postgres-"))
        self.port, self.password = free_port(), secrets.token_hex()
        # PostgreSQL refuses to run as root.
        self.prefix = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if os.geteuid() == 0 else []
        (self.folder / "password").write_text(self.password)
        if self.prefix:
            shutil.chown(self.folder, "nobody")
        initdb = [self.programs / "initdb", "-D", "data", "-U", "wardwatch", "-A", "scram-sha-256", "-E", "UTF8"]
        subprocess.run(
            [*self.prefix, *initdb, "--pwfile=password", "--no-sync"], check=True, capture_output=True, cwd=self.folder
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)  # without a last checkpoint
        self.process.wait()
        shutil.rmtree(self.folder)

    def start(self):
        command = [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen([*self.prefix, *command], stderr=subprocess.DEVNULL, cwd=self.folder)
        probe = [self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        until(lambda: subprocess.run(probe).returncode == 0)

    def kill(self):
        self.process.send_signal(signal.SIGSTOP)
        children = psutil.Process(self.process.pid).children()
        for process in [*children, self.process]:
            process.kill()
        self.process.wait()
        psutil.wait_procs(children, timeout=2)

    def url(self, name):
        return f"postgresql://wardwatch:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        import psycopg

        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    database.migrate()
    yield database
    database.close()

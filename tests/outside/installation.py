"""Wardwatch's services, in the test's own process or each in one of its own, and callers for them."""

import json
import os
import secrets
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack
from datetime import timedelta

from prometheus_client.parser import text_string_to_metric_families

from tests.outside.waiting import free_port, until
from wardwatch.client import Client
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.host import Host
from wardwatch.runtime.identity import Identity, Role
from wardwatch.runtime.settings import Settings

PIPELINE = ("detector", "knowledge", "likelihood", "ingest")
COMMAND = (sys.executable, "-m", "wardwatch")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(port, path, token=""):
    """The status and body of a probe, or None while nothing listens."""
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers={"Authorization": f"Bearer {token}"})
    try:
        with _DIRECT.open(request, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""
    except OSError:
        return None, ""


def environment(home, **settings):
    """The test's environment, with no setting of Wardwatch's or OpenTelemetry's but these."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("WARDWATCH_", "OTEL_"))}
    chosen = {name if name.isupper() else f"WARDWATCH_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | {"WARDWATCH_HOME": str(home), "WARDWATCH_CONSOLE_LISTEN": "127.0.0.1:0"} | chosen


class Installation(ExitStack):
    def __init__(self, home, address):
        super().__init__()
        self.home, self.address = home, address

    def credentials(self, site, role=Role.ADMIN, name="tester"):
        credentials = Credentials(self.home / "callers" / secrets.token_hex(4))
        authority = Authority.load_or_create(self.home / "authority")
        credentials.issue(authority, Identity(site, role, name), timedelta(days=1))
        credentials.remember(self.address)
        return credentials

    def client(self, site=None, role=Role.ADMIN, name="tester"):
        """By default for a site that no other test has."""
        site = site or f"site-{secrets.token_hex(4)}"
        client = self.enter_context(Client(self.credentials(site, role, name), self.address))
        client.site = site
        return client


class Embedded(Installation):
    """What `up` runs, in this process."""

    def __init__(self, home, **settings):
        super().__init__(home, f"127.0.0.1:{free_port()}")
        self.settings = Settings(
            home=home, listen=self.address, probe_listen="127.0.0.1:0", shutdown_seconds=0.5, **settings
        )
        self.host = None
        self.callback(self.stop)

    def __enter__(self):
        self.start()
        return self

    def start(self):
        self.host = Host(self.settings, PIPELINE).__enter__()
        until(self.host.ready.is_set, 300)

    def stop(self):
        if self.host:
            self.host.__exit__()
        self.host = None


class Process:
    """`wardwatch serve NAME` or `wardwatch up`."""

    def __init__(self, home, *arguments, **settings):
        self.home, self.arguments, self.probe = home, arguments, free_port()
        self.settings = {"listen": f"127.0.0.1:{free_port()}", "probe_listen": f"127.0.0.1:{self.probe}"} | settings
        self.address = self.settings["listen"]
        home.mkdir(exist_ok=True)
        self.out, self.log = (home / f"{arguments[-1]}-{self.probe}.{kind}" for kind in ("out", "log"))
        self.process = None

    def start(self):
        with self.out.open("w") as out, self.log.open("a") as log:
            variables = environment(self.home, **self.settings)
            self.process = subprocess.Popen([*COMMAND, *self.arguments], env=variables, stdout=out, stderr=log)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return fetch(self.probe, "/readyz")[0] == 200

    def wait_until_ready(self):
        until(lambda: self.is_ready() and " is ready" in self.out.read_text(), 300)

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def metric(self, name):
        _, text = fetch(self.probe, "/metrics", (self.home / "metrics.token").read_text())
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return sum(sample.value for sample in samples if sample.name == name)


class Cluster(Installation):
    """One process for each service, not yet started."""

    def __init__(self, home, **settings):
        self.services = {name: Process(home, "serve", name, **settings) for name in PIPELINE}
        super().__init__(home, self.services["ingest"].address)
        for service in self.services.values():
            service.settings["peers"] = json.dumps({name: peer.address for name, peer in self.services.items()})
            self.callback(service.kill)

    def start(self):
        for service in self.services.values():
            service.start()
        self.wait_until_ready()

    def wait_until_ready(self):
        for service in self.services.values():
            service.wait_until_ready()

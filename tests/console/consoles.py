"""A console in the test's own process, and sites that no other test has."""

import os
import secrets
from functools import cached_property
from unittest.mock import patch

import pytest

from tests.console.visitors import Visitor, signed_in
from tests.outside.installation import Installation, environment
from tests.outside.waiting import free_port, until
from wardwatch.runtime import revisions
from wardwatch.runtime.host import Host
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import installed
from wardwatch.runtime.settings import Settings
from wardwatch.v1.aggregator_pb2 import DESCRIPTOR, CreateFederationRequest
from wardwatch_models.federation.terms import Terms

AGGREGATOR = DESCRIPTOR.services_by_name["AggregatorService"]
ON_BOTH_DATABASES = pytest.mark.parametrize("console", ["sqlite", "postgresql"], indirect=True)


def incident(site, **fields):
    return {
        "id": secrets.token_hex(8),
        "site": site,
        "category": "recon",
        "severity": "medium",
        "likelihood": 0.99,
        "first_seen": "2026-03-01T10:00:00Z",
        "last_seen": "2026-03-01T10:00:09Z",
        "packets": 300,
        "sources": [{"ip": "10.0.0.66", "mac": "02:00:00:00:00:66"}],
        "source_count": 1,
        "targets": [{"ip": "10.0.0.20", "mac": None}],
        "target_count": 1,
        "ports": [22],
        "summary": "10.0.0.66 scanned 10.0.0.20.",
        "evidence": [{"feature": "probes_now", "value": 100, "usual": 2, "text": "Probed a lot."}],
        "techniques": ["T1046"],
        "model": f"sha256:{'0' * 64}",
    } | fields


class Console(Installation):
    """By default with all the services. One that is left out is sought at `peers`, or on a port where nothing is."""

    def __init__(self, home, database_url=None, names=None, peers=None, **variables):
        super().__init__(home, f"127.0.0.1:{free_port()}")
        self._names = names or installed()
        self._variables = environment(home, **{"ledger_anchor_seconds": 0.1} | variables)
        self._settings = Settings(
            home=home,
            listen=self.address,
            probe_listen="127.0.0.1:0",
            shutdown_seconds=0.5,
            database_url=database_url,
            peers=dict.fromkeys(installed(), peers or f"127.0.0.1:{free_port()}"),
        )

    def __enter__(self):
        with patch.dict(os.environ, self._variables, clear=True):
            self.host = self.enter_context(Host(self._settings, self._names))
        until(self.host.ready.is_set, 300)
        self.database = self.host.runtime.database
        if service := self.host.runtime.services.get("console"):
            self.url, self.parts = service.url, service.parts
        return self

    def replica(self, **options):
        """A console alone, which reaches this one's services over gRPC."""
        return Console(self.home, self._settings.database(), **{"names": ["console"], "peers": self.address} | options)

    def stranger(self, **options):
        visitor = Visitor(self.url, **options)
        self.callback(visitor.close)
        return visitor

    def person(self, grants):
        self.callback((visitor := signed_in(self.url, self.database, grants)).close)
        return visitor

    def site(self):
        return Site(self)


class Site:
    def __init__(self, console):
        self.console, self.name = console, f"site-{secrets.token_hex(4)}"

    @cached_property
    def viewer(self):
        return self.console.person({self.name: "viewer"})

    @cached_property
    def analyst(self):
        return self.console.person({self.name: "analyst"})

    @cached_property
    def admin(self):
        return self.console.person({self.name: "admin"})

    @cached_property
    def sensor(self):
        return self.console.client(self.name, Role.SENSOR, "icu")

    @cached_property
    def client(self):
        return self.console.client(self.name)

    def report(self, **fields):
        """Stores an incident as a sensor would, and gives its id."""
        content = incident(self.name, **fields)
        with self.console.database.write() as connection:
            revisions.revise(connection, content, "icu")
        return content["id"]

    def events(self):
        """Everything on the site's trail, newest first, once it is on the ledger."""
        until(lambda: not self.admin.api("GET", "/ledger")["waiting"])
        return self.admin.api("GET", "/ledger/events?page_size=1000")

    def federate(self):
        """Begins a federation with a site that never joins, and gives its name."""
        terms = Terms.of(method="elm", sites=2, rounds=1).model_dump_json()
        request = CreateFederationRequest(name=f"of-{self.name}", sites=[self.name, "absent"], terms_json=terms)
        return self.client.stub(AGGREGATOR, "aggregator").CreateFederation(request).federation.name

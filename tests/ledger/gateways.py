"""The ledger service in this process, behind real gRPC and mutual TLS, and a federation to try it with."""

import hashlib
import os
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from unittest.mock import patch

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch.ledger.api import DESCRIPTOR
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.channel import Channel, Stub
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.host import Host
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.runtime.settings import Settings
from wardwatch.runtime.signing import digest_of, sign_update
from wardwatch.v1 import ledger_pb2 as api

MODEL, NEXT_MODEL, TERMS = map(digest_of, (b"model", b"next model", b"terms"))


class Gateway:
    """One organisation's ledger service. `service` calls it in the role of the aggregator."""

    def __init__(self, home, variables):
        self.home, self.variables = home, variables
        self._stack = ExitStack()

    def __enter__(self):
        others = {name: value for name, value in os.environ.items() if not name.startswith("WARDWATCH_")}
        with patch.dict(os.environ, others | self.variables, clear=True):
            self.host = self._stack.enter_context(Host(Settings(home=self.home, listen="127.0.0.1:0"), ["ledger"]))
        assert self.host.ready.wait(90)
        self.trail = self.host.runtime.services["ledger"].apis[0].servicer.trail
        self.backend, self.database = self.trail.backend, self.trail.database
        self.organisation = self.backend.organisation
        self.service = self.caller(Role.SERVICE, EVERY_SITE)
        return self

    def __exit__(self, *_):
        self._stack.close()

    def credentials(self, role, site):
        credentials = Credentials(self.home / "callers" / f"{site}-{role}")
        credentials.issue(Authority.load(self.home / "authority"), Identity(site, role, "test"), timedelta(1))
        return credentials

    def caller(self, role, site):
        channel = Channel(self.host.runtime.address, self.credentials(role, site))
        return Stub(self._stack.enter_context(closing(channel)), DESCRIPTOR)


def key_of(site):
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(site.encode()).digest())


def site_key(site):
    return api.SiteKey(site=site, public_key=key_of(site).public_key().public_bytes_raw())


def signed(organisation, federation, round_, site, content=b"weights"):
    digest = digest_of(site.encode() + content)
    return sign_update(key_of(site), federation, round_, organisation, site, digest, samples=1200)


def join(gateway, federation, sites):
    gateway.service.RegisterSites(api.RegisterSitesRequest(sites=map(site_key, sites)))
    agreement = api.Agreement(federation=federation, terms=TERMS, until={"seconds": int(time.time()) + 86400})
    gateway.service.SignAgreement(api.SignAgreementRequest(sites=sites, agreement=agreement))

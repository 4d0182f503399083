"""The ledger gateway, as `up` and `serve ledger` run it."""

from wardwatch.ledger.api import DESCRIPTOR, LedgerApi
from wardwatch.ledger.settings import LedgerSettings, configured_backend
from wardwatch.ledger.trail import Trail
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.service import Job, Runtime, Service


def build(runtime: Runtime) -> Service:
    settings = LedgerSettings.load()
    backend = configured_backend(settings, runtime.database, runtime.settings.home)
    trail = Trail(runtime.database, backend, settings.ledger_trail)
    servicer = LedgerApi(trail)

    def check() -> None:
        """Services that share this process must stay ready without the ledger: alerts do not wait for it."""
        if list(runtime.names) == ["ledger"]:
            backend.open()
            backend.height()

    def anchor() -> None:
        trail.adopt()
        trail.anchor()

    jobs = [Job("seal", settings.ledger_anchor_seconds, trail.seal), Job("anchor", 0.25, anchor)]
    return Service([Api(DESCRIPTOR, servicer)], jobs, check, servicer.close)

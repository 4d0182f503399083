"""The credentials that `up` leaves for the commands on its own machine."""

import secrets
from datetime import timedelta

from wardwatch.ingest.members import record, signer
from wardwatch.runtime.certificates import is_due
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.identity import Identity, Role
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.tables import members


def leave_credentials(runtime: Runtime) -> None:
    """Issues them on first start, renews them when due, and replaces revoked ones, key and all."""
    settings = runtime.settings
    for role in (Role.ADMIN, Role.SENSOR):
        credentials = Credentials(settings.home / "credentials" / role)
        who = Identity(settings.site, role, f"local-{role}", secrets.token_hex(16))
        with runtime.database.write() as connection:
            if credentials.exists():
                held = credentials.identity()
                if held.name != who.name or not credentials.is_from(signer(settings)):
                    continue  # enrolled by someone, perhaps with another installation
                if held.site == who.site and connection.scalar(
                    members.select().filter_by(id=held.member, revoked_at=None)
                ):
                    who = held
                else:
                    credentials.forget()
            if not credentials.exists() or is_due(credentials.certificate()):
                credentials.issue(signer(settings), who, timedelta(settings.certificate_days))
                record(connection, who, credentials.certificate())
        credentials.remember(runtime.address)

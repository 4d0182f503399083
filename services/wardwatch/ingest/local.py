"""Ways in for whoever runs the services, and so holds the certificate authority."""

import secrets
from contextlib import closing
from datetime import timedelta

import sqlalchemy as sa

from wardwatch.ingest.members import TOKEN_LIFETIME, invite, record, signer
from wardwatch.runtime.certificates import is_due
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.database import Database
from wardwatch.runtime.identity import Identity, Role, checked_name
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.settings import Settings
from wardwatch.runtime.tables import members


def leave_credentials(runtime: Runtime, replace_revoked: bool = True) -> None:
    """For the commands on this machine: issued on first start, and renewed when due."""
    settings, authority = runtime.settings, signer(runtime.settings)
    for role in (Role.ADMIN, Role.SENSOR):
        credentials = Credentials(settings.home / "credentials" / role)
        who = Identity(settings.site, role, f"local-{role}", secrets.token_hex(16))
        held = credentials.identity() if credentials.exists() else None
        if held and not credentials.is_from(authority):
            continue  # enrolled with another installation
        with runtime.database.write() as connection:
            if held and held.name == who.name:
                valid = sa.select(members.c.id).filter_by(id=held.member, site=who.site, revoked_at=None)
                if connection.scalar(valid):
                    who = held
                elif replace_revoked:
                    credentials.forget()
            if not credentials.exists() or (held == who and is_due(credentials.certificate())):
                credentials.issue(authority, who, timedelta(settings.certificate_days))
                record(connection, who, credentials.certificate())
        credentials.remember(runtime.address)


def founding_token(site: str, name: str) -> str:
    """No site's administrator can make one for another site, so this goes straight to the database."""
    settings = Settings.load()
    who = Identity(checked_name("site", site), Role.ADMIN, checked_name("name", name))
    authority = signer(settings)
    local = Credentials(settings.home / "credentials" / Role.ADMIN)
    with closing(Database(settings.database())) as database:
        database.migrate()
        address = settings.address or local.address() or settings.peer("ingest")
        return invite(database, authority, address, who, TOKEN_LIFETIME).text()

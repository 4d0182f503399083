"""Enrolment, renewal and revocation."""

import hashlib
import secrets
from dataclasses import replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from wardwatch.runtime import outbox
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.certificates import Authority, certificate_pem, key_pem, new_key
from wardwatch.runtime.credentials import Pems
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import ExhaustedError, NotFoundError, PreconditionError, UnauthenticatedError
from wardwatch.runtime.identity import Identity, Role, checked_name
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.settings import Settings
from wardwatch.runtime.tables import members, now
from wardwatch.runtime.tokens import Token
from wardwatch.v1 import members_pb2 as pb
from wardwatch_models.errors import InputError

ROLES = (Role.ADMIN, Role.READER, Role.SENSOR, Role.SITE)
TOKEN_LIFETIME, MAX_TOKEN_LIFETIME = timedelta(days=1), timedelta(days=30)
MAX_MEMBERS = 10_000  # per site; retention removes those whose certificates have expired


def signer(settings: Settings) -> Authority:
    authority = Authority.load(settings.authority_folder())
    if authority is None:
        raise PreconditionError(f"{settings.authority_folder()} holds no certificate authority: start Wardwatch first")
    return authority


def invite(database: Database, authority: Authority, address: str, who: Identity, lifetime: timedelta) -> Token:
    """A name has one holder, since streams and the audit trail go by it. A new token replaces an unused one."""
    member, key = secrets.token_hex(16), new_key()
    with database.write() as connection:
        outbox.lock(connection)
        namesakes = (members.c.site == who.site) & (members.c.name == who.name) & members.c.revoked_at.is_(None)
        connection.execute(members.delete().where(namesakes, members.c.key_digest.is_(None)))
        if connection.scalar(sa.select(members.c.id).where(namesakes, members.c.expires_at > now())):
            raise PreconditionError(f"name: {who.name} is enrolled already; revoke it or choose another name")
        if connection.execute(sa.select(sa.func.count()).where(members.c.site == who.site)).scalar_one() >= MAX_MEMBERS:
            raise ExhaustedError(f"site {who.site} has {MAX_MEMBERS:,} members")
        connection.execute(members.insert().values(**_row(replace(who, member=member)), expires_at=now() + lifetime))
    certificate = authority.issue(replace(who, role=Role.TOKEN, member=member), key.public_key(), lifetime)
    return Token(
        address, who.role, Pems(certificate_pem(authority.certificate), key_pem(key), certificate_pem(certificate))
    )


def _row(who: Identity) -> dict[str, str]:
    return {"id": who.member, "site": who.site, "role": who.role, "name": who.name}


def record(connection: sa.Connection, who: Identity, certificate: x509.Certificate) -> None:
    """Notes a member's newest certificate, and its enrolment if this is the first."""
    outbox.lock(connection)
    facts = {"key_digest": _digest(certificate.public_key()), "expires_at": certificate.not_valid_after_utc}
    known = connection.execute(members.select().filter_by(id=who.member)).first()
    if known is None:
        connection.execute(members.insert().values(**_row(who), **facts))
    elif known.revoked_at:
        raise UnauthenticatedError(f"the certificate of {who.name} has been revoked")
    else:
        connection.execute(members.update().filter_by(id=who.member).values(facts))
    if known is None or known.key_digest is None:
        event = {"member": who.member, "role": who.role, "name": who.name}
        outbox.publish(connection, outbox.MEMBER_ENROLLED, who.site, event)


def _digest(key: Any) -> str:
    return hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).hexdigest()


def _requested_key(pem: bytes) -> ec.EllipticCurvePublicKey:
    try:
        request = x509.load_pem_x509_csr(pem)
        key = request.public_key()
        if request.is_signature_valid and isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == "secp256r1":
            return key
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        pass
    raise InputError("signing_request: not a signed PKCS #10 request in PEM for a P-256 key")


def _state(row: Any) -> str:
    if row.revoked_at:
        return "revoked"
    return "expired" if row.expires_at < now() else "enrolled" if row.key_digest else "invited"


class Members:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._database = runtime.database
        self._settings = runtime.settings

    def _issue(self, connection: sa.Connection, who: Identity, key: Any) -> bytes:
        certificate = signer(self._settings).issue(who, key, timedelta(self._settings.certificate_days))
        record(connection, who, certificate)
        return certificate_pem(certificate)

    @allow(Role.ADMIN, Role.SERVICE)
    def CreateToken(self, request: pb.CreateTokenRequest, call: Call) -> pb.CreateTokenResponse:
        site = call.site(request.site)
        if request.role not in ROLES:
            raise InputError(f"role: one of {', '.join(ROLES)}")
        lifetime = timedelta(seconds=request.valid_seconds) or TOKEN_LIFETIME
        if lifetime > MAX_TOKEN_LIFETIME:
            raise InputError(f"valid_seconds: at most {MAX_TOKEN_LIFETIME.days} days")
        who = Identity(site, Role(request.role), checked_name("name", request.name))
        address = self._settings.address or self._runtime.address
        return pb.CreateTokenResponse(
            token=invite(self._database, signer(self._settings), address, who, lifetime).text()
        )

    @allow(Role.TOKEN)
    def Enrol(self, request: pb.EnrolRequest, call: Call) -> pb.EnrolResponse:
        key = _requested_key(request.signing_request)
        with self._database.write() as connection:
            outbox.lock(connection)
            row = connection.execute(members.select().filter_by(id=call.caller.member)).first()
            if row is None or row.key_digest not in (None, _digest(key)):
                raise UnauthenticatedError("this token has been used or replaced")
            certificate = self._issue(connection, replace(call.caller, role=Role(row.role)), key)
        return pb.EnrolResponse(certificate=certificate, ports=self._settings.public_ports)

    @allow(*ROLES)
    def Renew(self, request: pb.RenewRequest, call: Call) -> pb.RenewResponse:
        if not (call.caller.member and call.certificate):
            raise PreconditionError("this certificate did not come from an enrolment; its issuer renews it")
        with self._database.write() as connection:
            return pb.RenewResponse(certificate=self._issue(connection, call.caller, call.certificate.public_key()))

    @allow(Role.ADMIN, Role.SERVICE)
    def ListMembers(self, request: pb.ListMembersRequest, call: Call) -> pb.ListMembersResponse:
        query = members.select().filter_by(site=call.site(request.site)).order_by(members.c.name, members.c.expires_at)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return pb.ListMembersResponse(
            members=[pb.Member(name=r.name, role=r.role, state=_state(r), expires_at=r.expires_at) for r in rows]
        )

    @allow(Role.ADMIN, Role.SERVICE)
    def Revoke(self, request: pb.RevokeRequest, call: Call) -> pb.RevokeResponse:
        site, name = call.site(request.site), checked_name("name", request.name)
        with self._database.write() as connection:
            outbox.lock(connection)
            rows = connection.execute(members.select().filter_by(site=site, name=name)).all()
            if not rows:
                raise NotFoundError(f"name: site {site} has no member {name}")
            for row in (row for row in rows if not row.revoked_at):
                connection.execute(members.update().filter_by(id=row.id).values(revoked_at=now()))
                event = {"member": row.id, "role": row.role, "name": name, "by": call.caller.name}
                outbox.publish(connection, outbox.MEMBER_REVOKED, site, event)
        self._runtime.door.refresh()
        return pb.RevokeResponse()

"""Exchanging a token for a certificate. The key never leaves this machine."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from wardwatch.runtime.certificates import identity_of, key_pem, load_key, new_key
from wardwatch.runtime.channel import Channel, Stub
from wardwatch.runtime.credentials import Credentials, Pems
from wardwatch.runtime.files import write_whole
from wardwatch.runtime.tokens import Token
from wardwatch.v1 import members_pb2 as pb
from wardwatch_models.errors import InputError

API = pb.DESCRIPTOR.services_by_name["MemberService"]


def enrol(text: str, home: Path, folder: Path | None = None, address: str | None = None) -> Credentials:
    """Stores the credentials in `folder`, by default `home`/credentials/ROLE. Safe to repeat if it is cut short."""
    token = Token.parse(text)
    credentials = Credentials(folder or home / "credentials" / token.role)
    try:
        invitation = x509.load_pem_x509_certificate(token.pems.certificate)
        who = identity_of(invitation)
        draft = credentials.folder / f".{int(who.member, 16):x}.key"
    except ValueError:
        raise InputError("this is not a whole enrolment token") from None
    if invitation.not_valid_after_utc < datetime.now(UTC):
        raise InputError(f"this token expired on {invitation.not_valid_after_utc:%Y-%m-%d at %H:%M} UTC")
    held = credentials.identity() if credentials.exists() else who
    if (held.site, held.name) != (who.site, who.name):
        raise InputError(
            f"{credentials.folder} holds the credentials of {held.name} of site {held.site}: "
            "remove them, or set WARDWATCH_CREDENTIALS to another folder"
        )
    if not draft.exists():
        write_whole(draft, key_pem(new_key()))
    request = x509.CertificateSigningRequestBuilder(x509.Name([])).sign(load_key(draft.read_bytes()), hashes.SHA256())
    with closing(Channel(address or token.address, token.pems)) as channel:
        reply = Stub(channel, API).Enrol(
            pb.EnrolRequest(signing_request=request.public_bytes(serialization.Encoding.PEM))
        )
    credentials.write(Pems(token.pems.authority, draft.read_bytes(), reply.certificate))
    credentials.remember(channel.address)
    credentials.remember_ports(reply.ports)
    draft.unlink()
    return credentials

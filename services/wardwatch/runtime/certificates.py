"""The certificate authority, and reading identities out of its certificates."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from wardwatch.runtime.files import folder_lock, write_whole
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role

SERVER_NAME = "wardwatch.internal"  # Only services' certificates carry it, so clients verify it at any address.
AUTHORITY_LIFETIME = timedelta(days=20 * 365)
CLOCK_SKEW = timedelta(minutes=5)


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def load_key(pem: bytes) -> Any:
    return serialization.load_pem_private_key(pem, None)


def certificate_pem(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(serialization.Encoding.PEM)


def identity_of(certificate: x509.Certificate) -> Identity:
    """Raises ValueError if the certificate does not name exactly one identity."""
    [names] = [e.value for e in certificate.extensions if isinstance(e.value, x509.SubjectAlternativeName)]
    uris = names.get_values_for_type(x509.UniformResourceIdentifier)
    if not uris and SERVER_NAME in names.get_values_for_type(x509.DNSName):  # Helm cannot put a URI in a certificate.
        [name] = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
        return Identity(EVERY_SITE, Role.SERVICE, str(name.value))
    [uri] = uris
    members = certificate.subject.get_attributes_for_oid(NameOID.SERIAL_NUMBER)
    return Identity.parse(uri, str(members[0].value) if members else "")


def is_due(certificate: x509.Certificate) -> bool:
    """Whether half of its life is over, or it was issued under a clock that ran ahead."""
    start = certificate.not_valid_before_utc
    issued = start + CLOCK_SKEW
    return not start <= datetime.now(UTC) <= issued + (certificate.not_valid_after_utc - issued) / 2


def _draft(subject: x509.Name, key: Any, lifetime: timedelta, signs: bool) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    usage = x509.KeyUsage(True, False, False, False, False, signs, signs, False, False)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.BasicConstraints(ca=signs, path_length=0 if signs else None), critical=True)
        .add_extension(usage, critical=True)
    )


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


@dataclass(frozen=True)
class Authority:
    certificate: x509.Certificate
    key: Any

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / "tls.crt").exists():
            return None
        certificate = x509.load_pem_x509_certificate((folder / "tls.crt").read_bytes())
        return cls(certificate, load_key((folder / "tls.key").read_bytes()))

    @classmethod
    def load_or_create(cls, folder: Path) -> Self:
        if existing := cls.load(folder):
            return existing
        with folder_lock(folder):
            if existing := cls.load(folder):
                return existing
            key = new_key()
            name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Wardwatch authority")])
            certificate = (
                _draft(name, key.public_key(), AUTHORITY_LIFETIME, signs=True)
                .issuer_name(name)
                .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
                .sign(key, hashes.SHA256())
            )
            write_whole(folder / "tls.key", key_pem(key))
            write_whole(folder / "tls.crt", certificate_pem(certificate))
            return cls(certificate, key)

    def issue(self, identity: Identity, key: Any, lifetime: timedelta, hosts: Iterable[str] = ()) -> x509.Certificate:
        """`hosts` are further names of a service, for clients that verify the address they dialled."""
        subject = [x509.NameAttribute(NameOID.COMMON_NAME, identity.name)]
        if identity.member:
            subject.append(x509.NameAttribute(NameOID.SERIAL_NUMBER, identity.member))
        names: list[x509.GeneralName] = [x509.UniformResourceIdentifier(identity.uri)]
        purposes = [ExtendedKeyUsageOID.CLIENT_AUTH]
        if identity.role is Role.SERVICE:
            names += map(_host_name, dict.fromkeys((SERVER_NAME, "localhost", "127.0.0.1", "::1", *hosts)))
            purposes.append(ExtendedKeyUsageOID.SERVER_AUTH)
        return (
            _draft(x509.Name(subject), key, lifetime, signs=False)
            .issuer_name(self.certificate.subject)
            .add_extension(self._key_identifier(), critical=False)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
            .sign(self.key, hashes.SHA256())
        )

    def _key_identifier(self) -> x509.AuthorityKeyIdentifier:
        """TLS finds the issuer by this, and the tools that make authorities derive it in different ways."""
        try:
            own = self.certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
        except x509.ExtensionNotFound:
            return x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
        return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(own)

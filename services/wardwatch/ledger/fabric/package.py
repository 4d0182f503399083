"""Packages the contract as chaincode-as-a-service, with the certificates for both ends of its connection."""

import hashlib
import io
import json
import re
import tarfile
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from wardwatch.runtime.certificates import Authority, certificate_pem, key_pem, new_key
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.files import write_whole
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch_models.errors import InputError

LABEL = "wardwatch"
PACKAGE = "wardwatch.tar.gz"  # For the peer. It holds the peer's private key for this connection.
SERVICE = "service"  # For the chaincode server.
PACKAGE_ID = "package-id"


def host_of(address: str) -> str:
    match = re.fullmatch(r"(?:\[([0-9A-Fa-f:]+)\]|([A-Za-z0-9.-]+)):([0-9]{1,5})", address)
    if match is None or not 0 < int(match[3]) < 1 << 16:
        raise InputError(f"{address!r} is not an address of the form HOST:PORT")
    return match[1] or match[2]


def write_package(folder: Path, address: str, lifetime: timedelta) -> str:
    """Returns the package id. The authority's key is not kept, so no third certificate can ever be issued."""
    host = host_of(address)
    if (folder / PACKAGE).exists():
        raise InputError(f"{folder} holds a package already, which a peer may be using: name another folder")
    with TemporaryDirectory() as scratch:
        authority = Authority.load_or_create(Path(scratch))
    Credentials(folder / SERVICE).issue(authority, Identity(EVERY_SITE, Role.SERVICE, "chaincode"), lifetime, [host])
    key = new_key()
    certificate = authority.issue(Identity(EVERY_SITE, Role.READER, "peer"), key.public_key(), lifetime)
    connection = {
        "address": address,
        "dial_timeout": "10s",
        "tls_required": True,
        "client_auth_required": True,
        "client_key": key_pem(key).decode(),
        "client_cert": certificate_pem(certificate).decode(),
        "root_cert": certificate_pem(authority.certificate).decode(),
    }
    code = _archive({"connection.json": json.dumps(connection).encode()})
    package = _archive({"metadata.json": json.dumps({"type": "ccaas", "label": LABEL}).encode(), "code.tar.gz": code})
    package_id = f"{LABEL}:{hashlib.sha256(package).hexdigest()}"
    write_whole(folder / SERVICE / PACKAGE_ID, package_id.encode())
    write_whole(folder / PACKAGE, package)
    return package_id


def _archive(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o600
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()

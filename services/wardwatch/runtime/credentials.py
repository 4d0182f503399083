"""One party's certificate, key and trusted authority, in a folder laid out like a Kubernetes TLS secret."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509

from wardwatch.runtime.certificates import Authority, certificate_pem, identity_of, key_pem, load_key, new_key
from wardwatch.runtime.files import folder_lock, write_whole
from wardwatch.runtime.identity import Identity


class Pems(NamedTuple):
    authority: bytes
    key: bytes
    certificate: bytes


@dataclass(frozen=True)
class Credentials:
    folder: Path

    def exists(self) -> bool:
        return (self.folder / "tls.crt").exists()

    def version(self) -> tuple[int, int]:
        """Changes whenever the certificate is replaced, by whomever."""
        status = (self.folder / "tls.crt").stat()
        return status.st_ino, status.st_mtime_ns

    def read(self) -> Pems:
        return Pems(*((self.folder / name).read_bytes() for name in ("ca.crt", "tls.key", "tls.crt")))

    def write(self, pems: Pems) -> None:
        for name, content in zip(("ca.crt", "tls.key", "tls.crt"), pems, strict=True):
            write_whole(self.folder / name, content)

    def certificate(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.read().certificate)

    def identity(self) -> Identity:
        return identity_of(self.certificate())

    def issue(self, authority: Authority, identity: Identity, lifetime: timedelta, hosts: Iterable[str] = ()) -> None:
        """Keeps an existing key, so that a reader never meets a certificate and a key that do not match."""
        with folder_lock(self.folder):
            key = load_key(self.read().key) if self.exists() else new_key()
            certificate = authority.issue(identity, key.public_key(), lifetime, hosts)
            self.write(Pems(certificate_pem(authority.certificate), key_pem(key), certificate_pem(certificate)))

    def is_from(self, authority: Authority) -> bool:
        return self.read().authority == certificate_pem(authority.certificate)

    def forget(self) -> None:
        (self.folder / "tls.crt").unlink()

    def address(self) -> str | None:
        path = self.folder / "address"
        return path.read_text().strip() if path.exists() else None

    def remember(self, address: str) -> None:
        write_whole(self.folder / "address", f"{address}\n".encode())

    def peers(self, address: str) -> dict[str, str]:
        """Where the services that have a port of their own are, given where ingest is."""
        path = self.folder / "ports"
        ports = json.loads(path.read_bytes()) if path.exists() else {}
        return {name: f"{address.rpartition(':')[0]}:{port}" for name, port in ports.items()}

    def remember_ports(self, ports: Mapping[str, int]) -> None:
        write_whole(self.folder / "ports", json.dumps(dict(ports), sort_keys=True).encode())

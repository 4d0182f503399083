"""How the embedded ledger signs its entries, and how anyone checks them."""

import hashlib
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from wardwatch.ledger.entry import ENTRY_FORMAT, Entry, TamperingError
from wardwatch_chaincode.fields import canonical

CONTEXT = b"wardwatch entry 1 "


def _hash_of(entry: Entry) -> str:
    content = {name: value for name, value in entry.items() if name not in ("hash", "signature")}
    return hashlib.sha256(canonical(content)).hexdigest()


def signed_entry(key: Ed25519PrivateKey, **content: Any) -> Entry:
    entry = {"format": ENTRY_FORMAT, "backend": "embedded", **content}
    digest = _hash_of(entry)
    return entry | {"hash": digest, "signature": key.sign(CONTEXT + digest.encode()).hex()}


def first_entry(key: Ed25519PrivateKey) -> Entry:
    """Depends on the key alone, so the key's holder can always tell its own ledger from another."""
    public_key = key.public_key().public_bytes_raw().hex()
    return signed_entry(key, index=0, previous=None, transactions=[], public_key=public_key)


class KeySeal:
    """Trusts the key that entry 0 names."""

    def __init__(self) -> None:
        self._key: Ed25519PublicKey | None = None

    def check(self, entry: Entry) -> None:
        if _hash_of(entry) != entry["hash"]:
            raise TamperingError("its content does not match its hash")
        self._key = self._key or Ed25519PublicKey.from_public_bytes(bytes.fromhex(entry["public_key"]))
        try:
            self._key.verify(bytes.fromhex(entry["signature"]), CONTEXT + entry["hash"].encode())
        except InvalidSignature:
            raise TamperingError("it is not signed with the ledger's key") from None

"""Ed25519 keys, and what a site does to its update before anyone submits it."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch.runtime.errors import PreconditionError
from wardwatch.runtime.files import folder_lock, write_whole
from wardwatch_chaincode.updates import statement


def own_key(path: Path) -> Ed25519PrivateKey:
    """The key in this file, which is made if there is none."""
    if not path.exists():
        encoding = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        with folder_lock(path.parent):
            if not path.exists():
                write_whole(path, Ed25519PrivateKey.generate().private_bytes(*encoding))
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except (TypeError, ValueError):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise PreconditionError(f"{path} is not an unencrypted Ed25519 key in PEM form")
    return key


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def sign_update(
    key: Ed25519PrivateKey, federation: str, round_: int, organisation: str, site: str, digest: str, samples: int
) -> dict[str, Any]:
    """An update as the contract and the API's `SignedUpdate` take it."""
    signature = base64.b64encode(key.sign(statement(federation, round_, organisation, site, digest, samples))).decode()
    return {"organisation": organisation, "site": site, "digest": digest, "samples": samples, "signature": signature}

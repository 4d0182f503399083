"""What a site does to its update before anyone submits it."""

import base64
import hashlib
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch_chaincode.updates import statement


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def sign_update(
    key: Ed25519PrivateKey, federation: str, round_: int, organisation: str, site: str, digest: str, samples: int
) -> dict[str, Any]:
    """An update as the contract and the API's `SignedUpdate` take it."""
    signature = base64.b64encode(key.sign(statement(federation, round_, organisation, site, digest, samples))).decode()
    return {"organisation": organisation, "site": site, "digest": digest, "samples": samples, "signature": signature}

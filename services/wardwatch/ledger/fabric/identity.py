"""A client's identity in a Fabric organisation, and the signed headers that it makes."""

import hashlib
import secrets
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature
from fabric_protos.common.common_pb2 import ChannelHeader, Header, SignatureHeader
from fabric_protos.msp.identities_pb2 import SerializedIdentity

from wardwatch_models.errors import InputError


def load_pair(certificate: Path, key: Path) -> tuple[x509.Certificate, ec.EllipticCurvePrivateKey]:
    try:
        private_key = serialization.load_pem_private_key(key.read_bytes(), password=None)
        loaded = x509.load_pem_x509_certificate(certificate.read_bytes())
    except (TypeError, ValueError):
        raise InputError(f"{certificate} and {key} must be a PEM certificate and its unencrypted key") from None
    if not isinstance(private_key, ec.EllipticCurvePrivateKey) or private_key.public_key() != loaded.public_key():
        raise InputError(f"{key} is not the ECDSA key of {certificate}")
    return loaded, private_key


class Identity:
    def __init__(self, msp_id: str, certificate: Path, key: Path) -> None:
        loaded, self._key = load_pair(certificate, key)
        # Encoded afresh: it goes into every transaction, and the file may hold more than the certificate.
        pem = loaded.public_bytes(serialization.Encoding.PEM)
        self.msp_id = msp_id
        self.creator: bytes = SerializedIdentity(mspid=msp_id, id_bytes=pem).SerializeToString()

    def sign(self, message: bytes) -> bytes:
        """Fabric accepts only the lower of the two values of S that make a valid signature."""
        r, s = decode_dss_signature(self._key.sign(message, ec.ECDSA(hashes.SHA256())))
        return encode_dss_signature(r, min(s, self._key.curve.group_order - s))

    def header(self, channel: ChannelHeader) -> tuple[str, Header]:
        """Completes a channel header with the time and a new transaction id, and returns that id too."""
        nonce = secrets.token_bytes(24)
        channel.tx_id = hashlib.sha256(nonce + self.creator).hexdigest()
        channel.timestamp.GetCurrentTime()
        signer = SignatureHeader(creator=self.creator, nonce=nonce)
        header = Header(channel_header=channel.SerializeToString(), signature_header=signer.SerializeToString())
        return channel.tx_id, header

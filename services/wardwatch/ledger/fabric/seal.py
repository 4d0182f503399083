"""Checks offline that an entry is a block signed by the channel's ordering service."""

import base64
import hashlib
from collections.abc import Iterable

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from fabric_protos.common import common_pb2 as common
from fabric_protos.common.configtx_pb2 import ConfigEnvelope
from fabric_protos.msp.msp_config_pb2 import FabricMSPConfig, MSPConfig
from google.protobuf.message import DecodeError

from wardwatch.ledger.entry import Entry, TamperingError
from wardwatch.ledger.fabric import blocks
from wardwatch_chaincode.fields import canonical


class OrdererSeal:
    """Trusts the orderer organisations that block 0 names, then those of each configuration that they sign."""

    def __init__(self) -> None:
        self._organisations: dict[str, FabricMSPConfig] = {}
        self._configuration = 0

    def check(self, entry: Entry) -> None:
        try:
            self._check(entry, common.Block.FromString(base64.b64decode(entry["block"], validate=True)))
        except DecodeError:
            raise TamperingError("its block cannot be decoded") from None

    def _check(self, entry: Entry, block: common.Block) -> None:
        if hashlib.sha256(b"".join(block.data.data)).digest() != block.header.data_hash:
            raise TamperingError("its transactions do not match the block's hash")
        # That hash covers the joined bytes, so it would not notice a transaction hidden inside its neighbour.
        if any(_rebuilt(envelope) != envelope for envelope in block.data.data):
            raise TamperingError("its transactions were cut apart differently")
        if canonical(blocks.entry_of(block) | {"block": entry["block"]}) != canonical(entry):
            raise TamperingError("it does not say what its block says")
        number = block.header.number
        if number and not any(self._genuine(block, signature) for signature in blocks.signatures_of(block).signatures):
            raise TamperingError("it is not signed by the channel's ordering service")
        configuration = blocks.last_configuration(block)
        if configuration == number:
            self._organisations = {msp.name: msp for msp in _orderer_organisations(block)}
            self._configuration = number
        elif configuration != self._configuration:
            raise TamperingError(f"the configuration that it was signed under, entry {configuration}, is missing")

    def _genuine(self, block: common.Block, signature: common.MetadataSignature) -> bool:
        signer = blocks.signer_of(signature.signature_header)
        certificate = x509.load_pem_x509_certificate(signer.id_bytes)
        key = certificate.public_key()
        msp = self._organisations.get(signer.mspid)
        if msp is None or not isinstance(key, ec.EllipticCurvePublicKey) or not _is_orderer(certificate, msp):
            return False
        signed = blocks.signatures_of(block).value + signature.signature_header + blocks.header_bytes(block.header)
        try:
            key.verify(signature.signature, signed, ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            return False
        return True


def _rebuilt(envelope: bytes) -> bytes | None:
    parsed = common.Envelope.FromString(envelope)
    whole = common.Envelope(payload=parsed.payload, signature=parsed.signature)
    return whole.SerializeToString() if parsed.payload else None


def _is_orderer(certificate: x509.Certificate, msp: FabricMSPConfig) -> bool:
    """Expiry is not checked: a block stays genuine after its signer's certificate has run out."""
    role = msp.fabric_node_ous.orderer_ou_identifier.organizational_unit_identifier
    units = [unit.value for unit in certificate.subject.get_attributes_for_oid(x509.NameOID.ORGANIZATIONAL_UNIT_NAME)]
    if msp.fabric_node_ous.enable and role and role not in units:
        return False
    for authority in (*msp.root_certs, *msp.intermediate_certs):
        try:
            certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(authority))
        except (InvalidSignature, ValueError):
            continue
        return True
    return False


def _orderer_organisations(block: common.Block) -> Iterable[FabricMSPConfig]:
    channel = ConfigEnvelope.FromString(blocks.payload_of(block.data.data[0]).data).config.channel_group
    for organisation in channel.groups["Orderer"].groups.values():
        yield FabricMSPConfig.FromString(MSPConfig.FromString(organisation.values["MSP"].value).config)

"""Checking an export from either back end, offline."""

import base64
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ledger.exports import each_edit, sample
from tests.ledger.gateways import key_of
from wardwatch.ledger.chain import Chain, Checkpoint
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.signatures import signed_entry


@pytest.fixture(scope="module", params=["embedded", "fabric"])
def lines(request):
    return sample(f"{request.param}.jsonl").splitlines()


def check(lines, checkpoint=None):
    chain = Chain(checkpoint)
    for line in lines:
        chain.append(line)
    return chain.finish()


def test_an_export_of_format_1_verifies_however_its_json_is_spaced(lines):
    last = Checkpoint(len(lines) - 1, json.loads(lines[-1])["hash"])
    assert check(lines) == check([json.dumps(json.loads(line), indent=2) for line in lines], last) == last


def test_an_edit_of_any_value_names_its_entry(lines):
    for index, line in enumerate(lines):
        for _, edited in each_edit(json.loads(line)):
            with pytest.raises(TamperingError, match=f"^entry {index}:"):
                check([*lines[:index], json.dumps(edited), *lines[index + 1 :]])


@pytest.mark.parametrize("start", ['{"note": "added",', '{"transactions": [],', "[", "[" * 100_000, "{\xff"])
def test_an_added_or_repeated_field_or_broken_json_names_its_entry(lines, start):
    with pytest.raises(TamperingError, match=r"^entry 4:"):
        check([*lines[:4], start + lines[4][1:], *lines[5:]])


@given(st.data())
def test_removing_repeating_or_reordering_names_the_first_entry_out_of_place(lines, data):
    order = data.draw(st.lists(st.integers(0, len(lines) - 1), max_size=3))
    order = [*range(data.draw(st.integers(0, len(lines) - 1))), *order]
    first_bad = next((place for place, index in enumerate(order) if place != index), len(order))
    if first_bad < len(lines):
        with pytest.raises(TamperingError, match=f"^entry {first_bad}: it is missing"):
            check([lines[index] for index in order], check(lines))


def test_a_cut_tail_shows_only_against_a_later_checkpoint(lines):
    earlier, last = check(lines[:3]), check(lines)
    assert check(lines, earlier) == last
    with pytest.raises(TamperingError, match=r"^entry 3: it is missing: the checkpoint"):
        check(lines[:3], last)
    with pytest.raises(TamperingError, match=r"^entry 2: it differs from the checkpoint"):
        check(lines, earlier._replace(hash=last.hash))


def test_an_embedded_entry_rehashed_and_signed_with_another_key_is_found():
    lines = sample("embedded.jsonl").splitlines()
    forger = key_of("forger")
    content = {"index": 1, "previous": json.loads(lines[0])["hash"], "transactions": []}
    forged = signed_entry(forger, **content, public_key=forger.public_key().public_bytes_raw().hex())
    with pytest.raises(TamperingError, match=r"^entry 1: it is not signed"):
        check([lines[0], json.dumps(forged)])


@pytest.fixture
def forge():
    """The last block of the Fabric sample, and a function that checks the export with that block as it then is."""
    *earlier, last = sample("fabric.jsonl").splitlines()
    from fabric_protos.common.common_pb2 import Block

    from wardwatch.ledger.fabric.blocks import entry_of

    block = Block.FromString(base64.b64decode(json.loads(last)["block"]))
    return block, lambda: check([*earlier, json.dumps(entry_of(block))])


def test_a_fabric_block_that_was_edited_and_rehashed_lacks_the_orderers_signature(forge):
    block, check_forged = forge
    block.data.data[0] = block.data.data[0].replace(b'"count":3', b'"count":2')
    with pytest.raises(TamperingError, match="do not match the block's hash"):
        check_forged()
    block.header.data_hash = hashlib.sha256(block.data.data[0]).digest()
    with pytest.raises(TamperingError, match="not signed by the channel's ordering service"):
        check_forged()


def test_a_fabric_block_signed_by_a_stranger_in_the_orderers_name_is_found(forge, tmp_path):
    from fabric_protos.common import common_pb2 as common

    from tests.ledger.stand_ins import identity_files
    from wardwatch.ledger.fabric import blocks
    from wardwatch.ledger.fabric.identity import Identity

    block, check_forged = forge
    stranger, metadata = Identity("Orderers", *identity_files(tmp_path, unit="orderer")), blocks.signatures_of(block)
    header = common.SignatureHeader(creator=stranger.creator).SerializeToString()
    metadata.signatures[0].signature_header = header
    metadata.signatures[0].signature = stranger.sign(metadata.value + header + blocks.header_bytes(block.header))
    block.metadata.metadata[common.SIGNATURES] = metadata.SerializeToString()
    with pytest.raises(TamperingError, match="not signed by the channel's ordering service"):
        check_forged()


def test_a_fabric_transaction_cannot_be_hidden_by_cutting_its_bytes_in_two(forge):
    block, check_forged = forge
    whole = block.data.data.pop()
    signature = len(whole) - next(size + 2 for size in range(60, 80) if whole[-size - 2 : -size] == bytes([0x12, size]))
    block.data.data.extend([whole[:signature], whole[signature:]])
    block.metadata.metadata[2] = bytes(2)
    with pytest.raises(TamperingError, match="cut apart differently"):
        check_forged()

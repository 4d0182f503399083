import random
from contextlib import suppress

import pytest
from google.protobuf.message import DecodeError

from wardwatch.runtime import wire
from wardwatch.runtime.errors import ExhaustedError
from wardwatch.v1.flows_pb2 import FlowBatch, SendFlowsRequest


def request(flows):
    batch = FlowBatch.FromString(b"\x12\x02\x28\x01" * flows)
    return SendFlowsRequest(batch=batch).SerializeToString()


def test_the_parts_of_a_request_at_and_past_the_limit():
    wire.check_parts(SendFlowsRequest.DESCRIPTOR, request(wire.MAX_PARTS - 1))
    with pytest.raises(ExhaustedError, match="250,000 parts"):
        wire.check_parts(SendFlowsRequest.DESCRIPTOR, request(wire.MAX_PARTS))


def test_nothing_that_passes_is_parsed_into_more_parts(monkeypatch):
    monkeypatch.setattr(wire, "MAX_PARTS", 12)
    rng, passed = random.Random(1), 0
    for _ in range(5000):
        raw = bytearray(request(rng.randrange(7, 16)))
        raw[rng.randrange(len(raw))] = rng.randrange(256)
        with suppress(DecodeError, ExhaustedError):
            wire.check_parts(SendFlowsRequest.DESCRIPTOR, bytes(raw))
            assert len(SendFlowsRequest.FromString(bytes(raw)).batch.flows) < 12
            passed += 1
    assert passed > 100

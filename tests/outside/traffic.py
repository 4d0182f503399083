"""A simulated ward under attack, what `scan` makes of it, and ways to hand it to the services."""

import io
import queue
from functools import cache

from wardwatch.client.uplink import API
from wardwatch.runtime.flow_columns import to_columns
from wardwatch.scanning import scan
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.readers.capture import read_capture
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, join
from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.timeline import metered
from wardwatch.v1 import flows_pb2 as pb

ATTACKS = ["port_scan", "distributed_flood", "password_guessing", "arp_spoofing", "mqtt_connect_flood"]


@cache
def simulation():
    return simulate(devices=12, minutes=3, attacks=ATTACKS, seed=4)


@cache
def ward():

    capture = io.BufferedReader(io.BytesIO(b"".join(simulation().pcap())))
    return join(list(metered(read_capture(capture, "ward", ReadStats()))), FLOW)


def cut(flows, parts):
    size = -(-len(flows) // parts)
    return [flows[start : start + size] for start in range(0, len(flows), size)]


def scanned(site, flows=None, model=None):
    incidents = scan([ward() if flows is None else flows], model or TrafficModel.load(), site)
    assert incidents, "a comparison with no incidents would prove nothing"
    return incidents


class Call:
    """One SendFlows call, driven a step at a time."""

    def __init__(self, client, stream="ward", **opening):
        self._requests = queue.Queue()
        self._responses = client.stub(API).SendFlows(iter(self._requests.get, None), timeout=300)
        self.opened = self.ask(open=pb.OpenStream(stream=stream, **{"ordered": True} | opening))

    def ask(self, **step):
        self._requests.put(pb.SendFlowsRequest(**step))
        try:
            return next(self._responses)
        except Exception:
            self._requests.put(None)
            raise

    def send(self, sequence, flows, **fields):
        return self.ask(batch=pb.FlowBatch(sequence=sequence, columns=to_columns(flows), **fields))

    def checkpoint(self):
        return self.ask(poll=pb.Poll(checkpoint=True))

    def send_rest(self, batches, start=0):
        for sequence, flows in enumerate(batches[start:], start + 1):
            status = self.send(sequence, flows, last=sequence == len(batches))
        self.close()
        return status

    def close(self):
        self._requests.put(None)
        assert list(self._responses) == []

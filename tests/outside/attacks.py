"""Small attacks as flows, built from frames in memory. None is ever sent on an interface."""

import time
from ipaddress import ip_address

import numpy as np

from tests.traffic.packets import SERVER, dialogue, flows_of, frame, tcp
from wardwatch.traffic.records import FLOW, SYN, join

OUTSIDER, INSIDER = "203.0.113.9", "10.0.0.66"
LOGIN = (False, b"SSH-2.0-server\r\n"), (True, b"SSH-2.0-client\r\n"), (True, bytes(1200)), (False, bytes(900))


def _spread(frames, seconds, end):
    end = int(time.time()) if end is None else end
    return flows_of(frames, end - seconds + seconds * np.arange(len(frames)) / len(frames))


def guessing(source=OUTSIDER, end=None, sessions=120):
    """SSH sessions, two a second, each with a whole handshake."""
    dialogues = (dialogue(*LOGIN, port=22, sport=40_000 + number, client=source) for number in range(sessions))
    return _spread([one for frames in dialogues for one in frames], sessions // 2, end)


def port_scan(source=INSIDER, target=SERVER, end=None):
    return _spread([frame(tcp(SYN, dport=port), 6, source, target) for port in range(1, 301)], 3, end)


def syn_flood(source=OUTSIDER, end=None, packets=6000):
    """From a new address for each packet, if `source` is None."""
    sources = (source or str(ip_address(0x0B000000 + 7919 * number)) for number in range(packets))
    frames = [frame(tcp(SYN, sport=1024 + n, dport=443, seq=7919 * n), 6, who) for n, who in enumerate(sources)]
    return _spread(frames, 3, end)


def together(*parts):
    flows = join(parts, FLOW)
    return flows.take(np.argsort(flows["time"], kind="stable"))

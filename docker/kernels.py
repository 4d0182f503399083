"""Fills Numba's cache by running the compiled loops once. One that is missed here is compiled on first use."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, Records, join
from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.timeline import read_flows
from wardwatch.traffic.watcher import Watcher


def ward() -> Records:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "ward.pcap")
        simulate(devices=6, minutes=1, attacks=["port_scan"], seed=0).write(capture)
        return join(list(read_flows([capture], ReadStats())), FLOW)


def traffic() -> None:
    watcher = Watcher()
    watcher.observe(ward(), TrafficModel.load().gate, close=True)
    Watcher.from_bytes(watcher.to_bytes())


def services() -> None:
    from wardwatch.knowledge.sightings import Sightings
    from wardwatch.scanning import scan

    flows, model = ward(), TrafficModel.load()
    model.bundle.likelihood.expect(np.iinfo(np.int32).max)
    scan([flows], model)
    Sightings([]).push(flows)


{"traffic": traffic, "services": services}[sys.argv[1]]()

"""`wardwatch scan` beside NFStream and Suricata, each as a whole process, on captures generated with a fresh seed.

It needs `suricata`, and Wireshark's `editcap` for the pcapng copies.
"""

import argparse
import os
import secrets
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import yaml

from bench.process import Command, in_turns, run, wardwatch
from wardwatch.traffic.simulator import captures
from wardwatch.traffic.simulator.script import Script
from wardwatch.traffic.simulator.sessions import knock
from wardwatch.traffic.simulator.ward import Ward

NFSTREAM = """
import sys, nfstream
print(sum(1 for _ in nfstream.NFStreamer(source=sys.argv[1], statistical_analysis=True, n_dissections=0)))
"""
STOCK = Path("/etc/suricata/suricata.yaml")
SILENT = {"stats": {"enabled": "no"}, "outputs": [], "logging": {}, "unix-command": {"enabled": "no"}}


def busy_ward(seed: int) -> captures.Simulation:
    """About 5 million packets from 3,000 medical devices, with desktops, servers and two attacks."""
    return captures.simulate(3000, 29, ["port_scan", "syn_flood"], seed)


def short_ward(seed: int) -> captures.Simulation:
    """The same ward for a tenth of the time."""
    return captures.simulate(3000, 2.9, ["port_scan", "syn_flood"], seed)


def sparse_chatter(seed: int) -> captures.Simulation:
    """5 million packets from 5,000 devices, so far apart that nearly each is a flow and a behaviour row."""
    script = Script(np.random.default_rng(seed), 3600)
    ward, count = Ward(script), 2_500_000
    devices, senders = ward.add(5000), script.rng.integers(5000, size=count)
    servers = ward.add(20)[senders % 20]
    script.ask(script.rng.uniform(0, 3599, count), devices[senders], servers, 5683, 80, 20, 40_000 + senders)
    return captures.Simulation(script, [])


def forged_syns(seed: int) -> captures.Simulation:
    script, count = Script(np.random.default_rng(seed), 60), 10_000_000
    ward = Ward(script)
    knock(script, np.linspace(0, 50, count), ward.outside(count), ward.broker, 1883)
    return captures.Simulation(script, [])


def small(seed: int) -> captures.Simulation:
    return captures.simulate(5, 1, ["port_scan"], seed)


def write(make: Callable[[int], captures.Simulation], seed: int, path: Path) -> int:
    simulation = make(seed)
    simulation.write(path, 256)
    subprocess.run(["editcap", "-F", "pcapng", path, path.with_suffix(".pcapng")], check=True)
    os.sync()
    return len(simulation.script.lines())


def suricata(capture: Path, name: str, settings: dict[str, object]) -> Command:
    """With no rules to match and no log to write."""
    file = capture.with_name(f"{name}.yaml")
    file.write_text(yaml.safe_dump(settings | SILENT, version=(1, 1), sort_keys=False))
    return ["suricata", "-c", file, "-r", capture, "-l", capture.parent, "-S", os.devnull, "-k", "none"]


def commands(capture: Path, nfstream: str) -> dict[str, Command]:
    return {
        "scan": wardwatch("scan", capture, "--format", "jsonl"),
        "scan of pcapng": wardwatch("scan", capture.with_suffix(".pcapng"), "--format", "jsonl"),
        "flows": wardwatch("flows", capture, "--out", capture.with_suffix(".parquet")),
        "Suricata as shipped": suricata(capture, "stock", yaml.load(STOCK.read_text(), yaml.BaseLoader)),
        "Suricata, stripped": suricata(capture, "bare", {"runmode": "single"}),  # its fastest form that we found
        "NFStream": [nfstream, "-c", NFSTREAM, capture],
    }


def main() -> None:
    shapes = {make.__name__: make for make in (small, short_ward, busy_ward, sparse_chatter, forged_syns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(shapes))
    parser.add_argument("--peer", required=True, help="a Python that has NFStream")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(f"seed {options.seed}; median of {options.runs} runs, taken in turns; the last figure is over scan's time")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "capture.pcap"
        for shape in ["", *options.shapes]:
            with ProcessPoolExecutor(1, get_context("spawn")) as writer:  # gives its memory back
                packets = writer.submit(write, shapes.get(shape, small), options.seed, path).result()
            rivals = commands(path, options.peer)
            if not shape:  # The first runs compile.
                for command in rivals.values():
                    run(command)
                continue
            if shapes[shape] is forged_syns:
                del rivals["NFStream"]  # It needs 3.4 GiB for a tenth of this flood.
            costs = in_turns(rivals, options.runs)
            print(f"{shape}, {packets:,} packets")
            for name, cost in costs.items():
                print(f"  {name:<22}{cost!s:>20}{cost.seconds / costs['scan'].seconds:>7.2f}", flush=True)


if __name__ == "__main__":
    main()

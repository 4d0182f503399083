"""`wardwatch scan` beside NFStream, each as a whole process, on captures generated with a fresh seed."""

import argparse
import contextlib
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from wardwatch.traffic.simulator import captures
from wardwatch.traffic.simulator.script import Script
from wardwatch.traffic.simulator.sessions import knock
from wardwatch.traffic.simulator.ward import Ward

NFSTREAM = """
import sys, nfstream
print(sum(1 for _ in nfstream.NFStreamer(source=sys.argv[1], statistical_analysis=True, n_dissections=0)))
"""


def busy_ward(seed: int) -> captures.Simulation:
    """About 5 million packets from 3,000 medical devices, with desktops, servers and two attacks."""
    return captures.simulate(3000, 29, ["port_scan", "syn_flood"], seed)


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
    os.sync()
    return len(simulation.script.lines())


def run(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak MiB of the process with its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        time.sleep(0.03)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python that has NFStream")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(f"seed {options.seed}; median of {options.runs} runs, taken in turns")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "capture.pcap"
        ours = {"wardwatch": [sys.executable, "-m", "wardwatch", "scan", str(path), "--format", "jsonl"]}
        both = ours | {"nfstream": [options.peer, "-c", NFSTREAM, str(path)]}
        # NFStream needs 3.4 GiB for a tenth of the forged flood, so it sits that one out.
        for make, commands in ((small, both), (busy_ward, both), (sparse_chatter, both), (forged_syns, ours)):
            with ProcessPoolExecutor(1, get_context("spawn")) as writer:  # gives its memory back
                packets = writer.submit(write, make, options.seed, path).result()
            if make is small:
                run(ours["wardwatch"])  # The first run compiles.
            turns = [[run(command) for command in commands.values()] for _ in range(options.runs)]
            line, medians = f"{make.__name__:15}{packets:11,} packets", []
            for name, results in zip(commands, zip(*turns, strict=True), strict=True):
                medians.append(statistics.median(seconds for seconds, _ in results))
                line += f"  {name} {medians[-1]:5.2f} s {max(memory for _, memory in results):5.0f} MiB"
            print(line + (f"  {medians[1] / medians[0]:.1f}x" if len(medians) > 1 else ""), flush=True)


if __name__ == "__main__":
    main()

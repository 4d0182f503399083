"""A simulated week of a ward through `wardwatch up`: its memory each day, and its false incidents.

One week has too few device-days to show a rate below 1 in 1,000, so several wards take their turns in the same process.
"""

import argparse
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from scipy.stats import chi2

from loadtest.target import isolated, services
from wardwatch.client import Client
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.incident import Incident, Severity
from wardwatch.runtime.credentials import Credentials
from wardwatch.traffic.records import FLOW, SECOND, Records, blank, join
from wardwatch.traffic.simulator.captures import START, simulate

DAY, BATCH = 86_400 * SECOND, 300 * SECOND
ATTACKS = ["port_scan", "syn_flood", "password_guessing"]  # on days 2, 3 and 5, to show that it is still looking
_NEAR = timedelta(minutes=5)


def batches(flows: Iterable[Records]) -> Iterator[Records]:
    """Five minutes each. A live sensor sends each second, which changes no verdict and would take a week."""
    held = blank(FLOW, 0)
    for more in flows:
        held = join([held, more], FLOW)
        *whole, held = np.split(held, np.flatnonzero(np.diff(held["time"] // BATCH)) + 1)
        yield from whole
    yield held


def senders(flows: Records) -> set[int]:
    """The hospital's addresses that hold a two-way conversation. The simulator keeps them in three private ranges."""
    talks = flows[flows["answered"] & (flows["src_payload"] + flows["dst_payload"] > 0)]
    addresses = np.unique([talks["src_lo"], talks["dst_lo"]]) & np.uint64(0xFFFFFFFF)
    return set(addresses[(addresses >> 24 == 10) | (addresses >> 20 == 0xAC1) | (addresses >> 16 == 0xC0A8)].tolist())


def is_of(incident: Incident, label: dict[str, Any]) -> bool:
    start, end = (datetime.fromisoformat(label[name]) for name in ("first_seen", "last_seen"))
    side = "targets" if label["category"] in ("dos", "ddos", "spoofing") else "sources"  # the end that is not forged
    shared = {party["ip"] for party in label[side]} & {party.ip for party in getattr(incident, side)}
    return bool(shared) and incident.first_seen <= end + _NEAR and start - _NEAR <= incident.last_seen


def week(client: Client, up: psutil.Process, devices: int, seed: int) -> tuple[list[Incident], int]:
    """The false incidents, and the device-days."""
    simulation, earlier = simulate(devices, 7 * 24 * 60, ATTACKS, seed), {one.id for one in client.incidents()}
    memory, device_days, sent = [], 0, 0
    with closing(Spool(limit=16 << 20)) as spool, Uplink(client, f"ward {seed}", spool, ordered=True) as uplink:
        for _, day in groupby(batches(simulation.flows()), lambda flows: (flows["time"][0] - START * SECOND) // DAY):
            active: set[int] = set()
            for flows in day:
                active |= senders(flows)
                sent += len(flows)
                uplink.send(flows)
            uplink.drain()
            memory.append(up.memory_info().rss >> 20)
            device_days += len(active)
        uplink.send(blank(FLOW, 0), last=True)
        uplink.drain()
    incidents, labels = [one for one in client.incidents() if one.id not in earlier], simulation.labels()
    found = sum(any(is_of(one, label) and one.severity != Severity.LOW for one in incidents) for label in labels)
    size = f"{len(simulation.script.lines()):,} packets, {sent:,} flows, {device_days:,} device-days"
    print(f"seed {seed}: {size}, {found} of {len(labels)} attacks found; MiB each day: {memory}", flush=True)
    return [one for one in incidents if not any(is_of(one, label) for label in labels)], device_days


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=36, help="monitors and pumps; other hosts come on top")
    parser.add_argument("--wards", type=int, default=4)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        credentials = Credentials(Path(folder, "credentials/admin"))
        with (
            services(Path(folder), isolated(folder) | {"WARDWATCH_CHECKPOINT_SECONDS": "2"}) as up,
            Client(credentials, credentials.address() or "") as client,
        ):
            weeks = [week(client, up, options.devices, options.seed + number) for number in range(options.wards)]
            print(f"the services used {sum(up.cpu_times()[:2]):.0f} s of CPU")
    false, days = [one for incidents, _ in weeks for one in incidents], sum(days for _, days in weeks)
    for incident in false:
        print(f"false, {incident.severity}: {incident.summary}")
    for name, count in (("alerting", sum(one.severity != Severity.LOW for one in false)), ("in all", len(false))):
        rate, most = (1000 * number / days for number in (count, chi2.ppf(0.95, 2 * count + 2) / 2))
        print(f"false, {name}: {count} in {days:,} device-days, or {rate:.2f} per 1,000 (below {most:.2f} at 95%)")


if __name__ == "__main__":
    main()

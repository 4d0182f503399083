"""A simulated week of one ward through `wardwatch up`: its memory each day, and its false incidents."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=24, help="monitors and pumps; other hosts come on top")
    parser.add_argument("--seed", type=int, default=101)
    options = parser.parse_args()
    simulation = simulate(options.devices, 7 * 24 * 60, ATTACKS, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        home, active = Path(folder), [set[int]() for _ in range(7)]
        credentials = Credentials(home / "credentials/admin")
        with (
            services(home, isolated(folder) | {"WARDWATCH_CHECKPOINT_SECONDS": "2"}) as up,
            Client(credentials, credentials.address() or "") as client,
            closing(Spool(home / "spool.db", 16 << 20)) as spool,
            Uplink(client, "ward", spool, ordered=True) as uplink,
        ):

            def report(day: int, flows: int) -> None:
                uplink.drain()
                disk = sum(path.stat().st_size for path in home.glob("wardwatch.db*")) >> 20
                memory = up.memory_info().rss >> 20
                seen = f"{flows:,} flows, {len(active[day])} devices"
                print(f"day {day + 1}: {seen}, {memory} MiB in memory, {disk} MiB on disk", flush=True)

            today = sent = 0
            for flows in batches(simulation.flows()):
                if (day := (int(flows["time"][0]) - START * SECOND) // DAY) > today:
                    report(today, sent)
                    today, sent = day, 0
                active[day] |= senders(flows)
                sent += len(flows)
                uplink.send(flows)
            report(today, sent)
            incidents, busy = list(client.incidents()), sum(up.cpu_times()[:2])
    labels, days = simulation.labels(), sum(map(len, active))
    found = sum(any(is_of(one, label) and one.severity != Severity.LOW for one in incidents) for label in labels)
    print(
        f"{len(simulation.script.lines()):,} packets; {busy:.0f} s of `up`'s CPU; {found} of {len(labels)} attacks found"
    )
    false = [one for one in incidents if not any(is_of(one, label) for label in labels)]
    for name, counted in (
        ("alerting", [one for one in false if one.severity != Severity.LOW]),
        ("of any severity", false),
    ):
        most = chi2.ppf(0.95, 2 * len(counted) + 2) / 2
        print(
            f"false incidents, {name}: {len(counted)} in {days:,} device-days,",
            f"or {1000 * len(counted) / days:.1f} per 1,000",
            f"(below {1000 * most / days:.1f} with 95% confidence) {dict(Counter(one.category for one in counted))}",
        )


if __name__ == "__main__":
    main()

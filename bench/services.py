"""What the services cost over `scan`, through the commands and the client. `make loadtest` measures them under load."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from loadtest.target import isolated, serve_table_bundle, services
from wardwatch.client import Client
from wardwatch.runtime import revisions
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.database import Database
from wardwatch.traffic.simulator.captures import simulate

CAPTURES = {"small": (20, 2), "large": (2000, 5)}  # devices and minutes
STORED = 5000  # incidents to list


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(runs))


def time_files(home: Path, command: Callable[..., float]) -> None:
    for name, (devices, minutes) in CAPTURES.items():
        path, simulation = home / f"{name}.pcap", simulate(devices, minutes, ["port_scan", "syn_flood"], seed=23)
        simulation.write(path, snap=256)
        scanned, sent, again = (command(*words, path) for words in (["scan"], *[["sensor", "--file"]] * 2))
        print(
            f"{name} capture, {len(simulation.script.lines()):,} packets:",
            f"scan {scanned:.1f} s, sensor --file {sent:.1f} s, sending it again {again:.1f} s",
        )


def time_calls(home: Path, client: Client) -> None:
    record = json.loads(serve_table_bundle(home))
    for count in (1, 10_000):
        columns = {name: [value] * count for name, value in record.items()}
        taken = seconds(partial(client.score, columns), runs=200 if count == 1 else 5)
        print(f"scoring {count:,} records of {len(record)} columns: {1000 * taken:.1f} ms")
    incident = next(client.incidents()).as_json()
    with Database(f"sqlite:///{home}/wardwatch.db").write() as connection:
        for number in range(STORED):
            revisions.revise(connection, incident | {"id": f"copy{number}"}, "bench")
    print(f"listing incidents: {STORED / seconds(lambda: list(client.incidents())):,.0f} a second")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, environment = Path(folder), isolated(folder)

        def command(*words: object) -> float:
            line = [sys.executable, "-m", "wardwatch", *map(str, words)]
            return seconds(lambda: subprocess.run(line, env=environment, check=True, capture_output=True))

        started = time.perf_counter()
        with services(home, environment):
            print(f"up: ready in {time.perf_counter() - started:.1f} s")
            time_files(home, command)
            print(f"incidents: {command('incidents'):.1f} s")
            credentials = Credentials(home / "credentials/admin")
            with Client(credentials, credentials.address() or "") as client:
                time_calls(home, client)


if __name__ == "__main__":
    main()

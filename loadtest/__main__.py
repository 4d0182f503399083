"""Starts `wardwatch up` in a temporary folder, runs each scenario, and exits with 1 if a target is missed."""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from loadtest.target import isolated, serve_table_bundle, services


class Scenario(NamedTuple):
    users: int
    classes: tuple[str, ...]
    flows_per_second: int = 0  # at least


SCENARIOS = {
    "throughput": Scenario(4, ("Bulk",), 100_000),
    "record": Scenario(1, ("Scorer",)),
    "flood": Scenario(1, ("Flood",)),
    "sensors": Scenario(201, ("Ward", "Flood")),
    "overload": Scenario(32, ("Bulk",)),
}
MILLISECONDS = {"one record": ("Median Response Time", 10), "flood to incident": ("Max Response Time", 3000)}  # at most


def run(name: str, seconds: int) -> bool:
    scenario = SCENARIOS[name]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        environment = isolated(folder) | {"WARDWATCH_STREAM_SECONDS": str(10 * seconds)}
        with services(home, environment) as up:
            if "Scorer" in scenario.classes:
                environment["LOADTEST_RECORD"] = serve_table_bundle(home)
            command = [sys.executable, "-m", "locust", "-f", str(Path(__file__).with_name("locustfile.py"))]
            command += ["--headless", "--only-summary", "--loglevel=ERROR", "--reset-stats", f"--csv={home / 'run'}"]
            command += [f"--users={scenario.users}", "--spawn-rate=50", f"--run-time={seconds}s", *scenario.classes]
            samples = []
            with (home / "locust").open("w") as log:
                locust = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
                while locust.poll() is None:
                    samples.append((up.memory_info().rss >> 20, sum(up.cpu_times()[:2])))
                    time.sleep(1)
        if locust.returncode:
            print((home / "locust").read_text()[-3000:], file=sys.stderr)
        with (home / "run_stats.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["Type"]]
    memory, cpu = np.array(samples[-seconds:]).T
    peaks = ", ".join(f"{part.max():,.0f}" for part in np.array_split(memory, 4))
    print(f"{name}: {(cpu[-1] - cpu[0]) / len(cpu):.2f} cores; peak MiB in each quarter of the run: {peaks}")
    return all([bool(rows), not locust.returncode, *(meets_targets(row, scenario) for row in rows)])


def meets_targets(row: dict[str, str], scenario: Scenario) -> bool:
    rate = float(row["Requests/s"]) * float(row["Average Content Size"])
    column, most = MILLISECONDS.get(row["Name"], ("Max Response Time", np.inf))
    met = rate >= scenario.flows_per_second and float(row[column]) <= most and row["Failure Count"] == "0"
    median, high, worst = (float(row[column]) for column in ("Median Response Time", "95%", "Max Response Time"))
    print(
        f"  {row['Name']}: {int(row['Request Count']):,} done, {row['Failure Count']} failed;",
        f"median {median:,.0f} ms, 95% {high:,.0f} ms, worst {worst:,.0f} ms"
        + (f"; {rate:,.0f} flows a second" if row["Name"].endswith("batch") else "")
        + ("" if met else "  MISSED"),
        flush=True,
    )
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SCENARIOS, action="append")
    parser.add_argument("--seconds", type=int, default=60, help="for each scenario")
    options = parser.parse_args()
    results = [run(name, max(options.seconds, 10)) for name in options.only or SCENARIOS]
    sys.exit(not all(results))

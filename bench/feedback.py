"""Whether one verdict removes a false alarm, and what it costs in true attacks. It runs `adapt` at its default size."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.week import is_of
from loadtest.target import isolated, services
from tests.likelihood.test_feedback import close
from tests.outside.attacks import guessing
from tests.scanning.test_adapt import habit
from tests.traffic.packets import EPOCH, flows_of
from wardwatch.client import Client
from wardwatch.incident import Incident, Severity
from wardwatch.runtime.credentials import Credentials
from wardwatch.scanning import scan
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import Records
from wardwatch.traffic.simulator.captures import simulate

SEEDS = range(200, 210)


def alerts(flows: list[Records], model: TrafficModel) -> list[Incident]:
    return [incident for incident in scan(flows, model) if incident.severity != Severity.LOW]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, environment = Path(folder), isolated(folder)
        credentials = Credentials(home / "credentials/admin")

        def run(*words: str) -> None:
            subprocess.run([sys.executable, "-m", "wardwatch", *words], env=environment, cwd=home, check=True)

        with services(home, environment), Client(credentials, credentials.address() or "") as client:
            client.send_flows("monday", [flows_of(*habit(EPOCH))], ordered=True)
            close(client, *client.incidents(), "false_positive")
            run("verdicts", "--out", "verdicts.jsonl")
        started = time.perf_counter()
        run("adapt", "--verdicts", "verdicts.jsonl", "--out", "taught.bundle")
        print(f"adapt: {time.perf_counter() - started:.0f} s")
        models = {"shipped": TrafficModel.load(), "taught": TrafficModel.load(home / "taught.bundle")}
    wards = [simulate(10, 15, ["all"], seed) for seed in SEEDS]
    played = [(list(ward.flows()), ward.labels()) for ward in wards]
    for name, model in models.items():
        outcomes = [
            (label["category"], any(is_of(incident, label) for incident in found))
            for flows, labels in played
            for found in [alerts(flows, model)]
            for label in labels
        ]
        logins = [is_found for category, is_found in outcomes if category == "brute_force"]
        print(
            f"{name}: {len(alerts([flows_of(*habit(EPOCH + 86_400))], model))} alerts on the relay's next day,",
            f"{len(alerts([guessing(end=EPOCH)], model))} on guessing at the same server,",
            f"{sum(is_found for _, is_found in outcomes)} of {len(outcomes)} simulated attacks",
            f"({sum(logins)} of {len(logins)} on passwords)",
        )


if __name__ == "__main__":
    main()

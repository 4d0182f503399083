"""One federation as whole processes on loopback, under Wardwatch and under Flower, from launch to the final weights.

Both run the same local training on the same rows. Flower runs without TLS, with its state in memory and with its
telemetry off. Wardwatch has mutual TLS, its database, the ledger and three rounds of agreement on top.
"""

import os
import pickle
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import sqlalchemy as sa

from tests.federation.tables import table
from tests.outside.installation import COMMAND, Installation, environment
from tests.outside.waiting import free_port, until
from wardwatch.aggregator.tables import models
from wardwatch.federation.site import API, patiently
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.federation.coordinator import opening
from wardwatch_models.federation.holding import Records
from wardwatch_models.federation.learners import Weights
from wardwatch_models.federation.participant import initial, prepare, public_set
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Choices

TERMS = Terms.of(method="ae-lstm", sites=3, rounds=10, rule="fedavg")
ROWS = 5000  # at each site
SITES = range(TERMS.sites)
APP = Path(__file__).with_name("app.py")
PROJECT = """
[project]
name = "race"
version = "1.0.0"
[tool.flwr.app]
publisher = "wardwatch"
[tool.flwr.app.components]
serverapp = "app:server"
clientapp = "app:client"
"""


class Processes(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self._started = folder, []

    def start(self, *command: Any, variables: dict[str, str]) -> None:
        log = self.enter_context((self.folder / "log").open("a"))
        settings = variables | {"OMP_NUM_THREADS": "1"}
        self._started.append(psutil.Popen(list(map(str, command)), env=settings, stdout=log, stderr=subprocess.STDOUT))
        self.callback(self._stop, self._started[-1])

    def wait_for(self, condition: Callable[[], object]) -> None:
        def met() -> object:
            assert not any(process.poll() for process in self._started), (self.folder / "log").read_text()[-3000:]
            return condition()

        until(met, 900)

    def _stop(self, process: psutil.Popen) -> None:
        with suppress(psutil.NoSuchProcess):
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def holding(seed: int) -> Records:
    return Records.read(table(seed, ROWS, spread=2), "label", Choices(), 0, lambda message: None)


def ours(running: Processes) -> Shared:
    home, (ledger, address) = running.folder, (f"127.0.0.1:{free_port()}" for _ in range(2))
    installation = running.enter_context(Installation(home, address))
    clients = [installation.client(f"site-{number}") for number in SITES]
    for name, listen in (("ledger", ledger), ("aggregator", address)):
        given = environment(home, listen=listen, probe_listen="127.0.0.1:0", peers__ledger=ledger)
        running.start(*COMMAND, "serve", name, variables=given)
    stub, names = clients[0].stub(API), [client.site for client in clients]
    request = pb.CreateFederationRequest(name="race", sites=names, terms_json=TERMS.model_dump_json())
    patiently(lambda: stub.CreateFederation(request), lambda message: None)
    for client in clients:
        given = environment(home / client.site, credentials=client.credentials.folder)
        options = home / f"{client.site}.csv", "--label", "label", "--out", home / f"{client.site}.bundle"
        running.start(*COMMAND, "federate", "join", "race", *options, variables=given)

    def finished() -> bool:
        time.sleep(0.1)
        return stub.ListFederations(pb.ListFederationsRequest()).federations[0].state == "finished"

    running.wait_for(finished)
    with sa.create_engine(f"sqlite:///{home}/wardwatch.db", poolclass=sa.NullPool).connect() as connection:
        return Shared.unpack(connection.execute(sa.select(models.c.model)).scalar_one())


def theirs(running: Processes, python: Path, start: Shared, old: bool) -> Shared:
    folder, port = running.folder, free_port()
    address, result = f"127.0.0.1:{port}", folder / "result.npy"
    given = os.environ | {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "FLWR_HOME": str(folder),
        "FLWR_TELEMETRY_ENABLED": "0",
        "FLWR_DISABLE_UPDATE_CHECK": "1",
        "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
        "RACE_FOLDER": str(folder),
        "RACE_PACKAGES": sysconfig.get_path("purelib"),
        "RACE_SITES": str(TERMS.sites),
        "RACE_ROUNDS": str(TERMS.rounds),
    }
    result.unlink(missing_ok=True)
    (folder / "config.toml").write_text(f'[superlink.race]\naddress = "{address}"\ninsecure = true\n')
    running.start(
        *((python, APP, address) if old else ("flower-superlink", "--insecure", "--port", port)), variables=given
    )
    running.wait_for(lambda: listens(port))
    for number in SITES:
        node = "--insecure", "--superlink", address, "--port", free_port(), "--node-config", f"number={number}"
        running.start(*((python, APP, address, number) if old else ("flower-supernode", *node)), variables=given)
    if not old:
        running.start("flwr", "run", folder / "app", "race", variables=given)
    running.wait_for(result.exists)
    return replace(start, weights=np.load(result))


def accuracy(shared: Shared) -> float:
    rows = prepare(holding(99), shared).scaled(slice(None))
    model = Weights(initial(TERMS, shared.agreed, 1)).go_to(shared.weights)
    return float((model.probabilities(rows.x).argmax(axis=1) == rows.y).mean())


def race(python: Path) -> Iterator[tuple[str, bool]]:
    start, python = opening(TERMS, public_set(holding(0), TERMS)), python.absolute()
    runners: dict[str, Callable[[Processes], Shared]] = {
        "Wardwatch": ours,
        "Flower, SuperLink and SuperNodes": lambda running: theirs(running, python, start, old=False),
        "Flower, deprecated start_server": lambda running: theirs(running, python, start, old=True),
    }
    with tempfile.TemporaryDirectory() as name:
        folder, seconds = Path(name), []
        (folder / "app").mkdir()
        (folder / "app" / "pyproject.toml").write_text(PROJECT)
        shutil.copy(APP, folder / "app")
        np.save(folder / "start.npy", start.weights)
        for number in SITES:
            table(number, ROWS, spread=2).write_csv(folder / f"site-{number}.csv")
            (folder / f"site-{number}.pickle").write_bytes(pickle.dumps((holding(number), start)))
        for runner, run in runners.items():
            with Processes(folder) as running:
                began = time.perf_counter()
                shared = run(running)
                seconds.append(time.perf_counter() - began)
            times = seconds[-1] / seconds[0]
            yield (
                f"{runner}: {seconds[-1]:.1f} s ({times:.1f}x), accuracy {accuracy(shared):.3f}",
                len(seconds) != 2 or times >= 2,
            )

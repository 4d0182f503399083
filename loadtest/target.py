"""A fresh `wardwatch up` to measure."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from wardwatch.client import Client
from wardwatch.runtime.credentials import Credentials


def isolated(home: str) -> dict[str, str]:
    """The environment without the settings of any real installation."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WARDWATCH_")}
    return inherited | {"WARDWATCH_HOME": home}


@contextmanager
def services(home: Path, environment: dict[str, str]) -> Iterator[psutil.Process]:
    command = [sys.executable, "-m", "wardwatch", "up", "--listen", "127.0.0.1:0"]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log) as up,
    ):
        try:
            if not (up.stdout and up.stdout.readline()):
                sys.exit((home / "log").read_text())
            yield psutil.Process(up.pid)
        finally:
            up.terminate()


def serve_table_bundle(home: Path) -> str:
    """Trains the default method on a table as wide as CICIoMT2024's, promotes it, and gives a record for it."""
    from wardwatch_models.records.training import Plan, train

    random = np.random.default_rng(0)
    attack = random.random(2000) < 0.3
    numbers = {f"column{number}": random.normal(attack * number / 40) for number in range(43)}
    table = pl.DataFrame(numbers | {name: random.choice(list("abcdef"), len(attack)) for name in ("flags", "state")})
    plan = Plan(test_share=0, changes={"epochs": 2, "folds": 1, "detector_folds": 1})
    bundle = train(table.with_columns(label=np.where(attack, "attack", "normal")), "label", plan=plan)
    credentials = Credentials(home / "credentials/admin")
    with Client(credentials, credentials.address() or "") as client:
        client.promote(client.push_bundle(bundle.content).model)
    return json.dumps(table.row(0, named=True))

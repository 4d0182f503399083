"""What the benchmarks on live traffic share: the services and a sensor, on a gateway between their own namespaces."""

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loadtest.target import isolated, services
from tests.outside.namespaces import NEW_NETWORK, Network
from wardwatch.client import Client
from wardwatch.runtime.credentials import Credentials


@contextmanager
def gateway() -> Iterator[tuple[Network, Client, dict[str, str]]]:
    """This process moves onto the gateway, so nothing that it starts can reach the machine's own network."""
    with Network() as network, tempfile.TemporaryDirectory() as folder:
        with Path(f"/proc/{network.gateway.id}/ns/net").open() as namespace:
            if ctypes.CDLL(None).setns(namespace.fileno(), NEW_NETWORK):
                sys.exit("cannot enter the gateway's namespace")
        environment, credentials = isolated(folder), Credentials(Path(folder, "credentials/admin"))
        with services(Path(folder), environment), Client(credentials, credentials.address() or "") as client:
            yield network, client, environment


@contextmanager
def sensor(environment: dict[str, str], *options: str) -> Iterator[subprocess.Popen[str]]:
    """On the inner interface, once it is capturing."""
    command = [sys.executable, "-m", "wardwatch", "sensor", "--interface", "inner", *options]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not any("capturing" in line for line in process.stderr or ()):
                sys.exit("the sensor did not start")
            yield process
        finally:
            process.terminate()

"""Waiting for things that happen in their own time."""

import os
import random
import socket
import time
from contextlib import suppress

_GIVEN = set()


def until(condition, seconds=90, pause=0.05):
    """Gives the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
    return value


def free_port():
    """Below the range that the kernel hands to outgoing connections, so it stays free while its server restarts."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw9").removeprefix("gw")) % 10
    while True:
        port = 20_000 + 1000 * worker + random.SystemRandom().randrange(1000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _GIVEN:
                _GIVEN.add(port)
                return port

"""Keeps streams of a flood open, each on a connection of its own as sensors have, until the file `stop` appears."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from loadtest.traffic import flood
from wardwatch.client import Client


def seconds(victim):
    for second in count(int(time.time())):
        if Path("stop").exists():
            return
        yield flood(victim, second, second + 0.05)
        time.sleep(1)


def stream(number):
    with Client.from_environment() as client:
        client.send_flows(f"stream-{number}", seconds((10 << 24) + 1 + number), ordered=True)


with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    list(pool.map(stream, range(int(sys.argv[1]))))

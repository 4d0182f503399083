"""The sensor's process. It sends flows, which hold counters only: no payload leaves it."""

import signal
import threading
from contextlib import nullcontext
from pathlib import Path

from wardwatch.client import Client
from wardwatch.edge import files, live
from wardwatch.edge.gateway import Gateway
from wardwatch.runtime.identity import Role
from wardwatch.runtime.settings import Settings
from wardwatch.runtime.telemetry import flush_traces, log_as_json
from wardwatch.traffic.readers.stats import ReadStats


def run(source: list[Path] | Path | str, spool_limit: int, is_gateway: bool) -> ReadStats:
    """`source` is files to send, a log to follow or an interface's name. The last two run until SIGINT or SIGTERM."""
    settings, stats = Settings.load(), ReadStats()
    log_as_json(settings.log_level)
    with Client.from_environment(Role.SENSOR) as client:
        if isinstance(source, list):
            files.send_files(client, source, spool_limit, stats)
        else:
            stop = threading.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: stop.set())
            sensor = live.Sensor(client, settings.home / "spool", spool_limit, stats, stop)
            with Gateway(client) if is_gateway else nullcontext():
                sensor.follow(source) if isinstance(source, Path) else sensor.capture(source)
    flush_traces()
    return stats

"""Locust users. They reach Wardwatch as the client commands do, with an administrator's credentials.

In Locust's tables the "size" of a batch is its number of flows.
"""

import json
import os
import random
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address
from itertools import count, islice
from typing import Any

import gevent
import gevent.queue
import grpc.experimental.gevent
import numpy as np
from locust import User, constant, events, task

from loadtest import traffic
from wardwatch.client import Client
from wardwatch.client.uplink import API
from wardwatch.edge.live import LOOK_SECONDS, SETTLE
from wardwatch.edge.windows import MAX_WINDOWS
from wardwatch.incident import Incident, Severity
from wardwatch.runtime.errors import RefusalError, UnavailableError
from wardwatch.runtime.flow_columns import to_columns
from wardwatch.scanning import scan
from wardwatch.traffic.records import SECOND, Records
from wardwatch.v1 import flows_pb2 as pb

BULK_DEVICES, BULK_BATCH = 3000, 1 << 14
WARD_DEVICES = int(os.environ.get("LOADTEST_DEVICES", 250))
AUDITED_DEVICES, AUDITED_BATCHES = 12, 40
SENSOR_DELAY = SETTLE / SECOND + LOOK_SECONDS  # the longest that a live sensor holds a finished window
GIVE_UP_SECONDS = 20

grpc.experimental.gevent.init_gevent()
gevent.get_hub().threadpool.maxsize = 1000  # gRPC waits on one of its threads for each connection


@events.init.add_listener
def record(environment: Any, **_: Any) -> None:
    """Simulates the traffic before the clock starts."""
    if Bulk in environment.user_classes:
        traffic.in_bulk(BULK_DEVICES, BULK_BATCH)
    if Ward in environment.user_classes:
        traffic.by_second(WARD_DEVICES)


class Caller(User):
    abstract = True

    def on_start(self) -> None:
        self.api = Client.from_environment()

    def report(self, name: str, started: float, size: int = 0, error: Exception | None = None) -> None:
        milliseconds = 1000 * (time.time() - started)
        self.environment.events.request.fire(
            request_type="gRPC", name=name, response_time=milliseconds, response_length=size, exception=error
        )

    @contextmanager
    def stream(self) -> Iterator[Any]:
        """Gives a function that sends a batch and returns once it is stored. If the call breaks, that is a failure."""
        requests = gevent.queue.Queue()
        requests.put(pb.SendFlowsRequest(open=pb.OpenStream(stream=f"load-{secrets.token_hex(8)}", ordered=True)))
        started, sequences = time.time(), count(1)
        with closing(self.api.stub(API).SendFlows(iter(requests.get, None))) as responses:

            def send(batch: pb.FlowBatch) -> None:
                batch.sequence = next(sequences)
                requests.put(pb.SendFlowsRequest(batch=batch))
                while next(responses).stored < batch.sequence:
                    pass

            try:
                yield send
            except RefusalError as error:
                self.report("stream", started, error=error)
                gevent.sleep(1)
            finally:
                requests.put(None)


class Bulk(Caller):
    """A sensor that is catching up: a large hospital's flows, attacks among them, as fast as they are taken."""

    @task
    def send(self) -> None:
        with self.stream() as send:
            for batch, flows in traffic.in_bulk(BULK_DEVICES, BULK_BATCH).play(int(time.time())):
                started = time.time()
                send(batch)
                self.report("bulk batch", started, flows)


class Ward(Caller):
    """A live sensor: one second of a ward's flows each second. Its time counts from when the batch was due."""

    @task
    def send(self) -> None:
        recording = traffic.by_second(WARD_DEVICES)
        due, first = time.time() + random.random(), random.randrange(traffic.LAP)
        with self.stream() as send:
            seconds = recording.play(int(due) - first - 1, first)
            while True:
                gevent.sleep(max(0, due - time.time()))
                # Like a real sensor, one that has been kept waiting joins its windows.
                windows = list(islice(seconds, min(1 + max(int(time.time() - due), 0), MAX_WINDOWS)))
                batch = traffic.joined([batch for batch, _ in windows])
                batch.complete_before.seconds = int(due) + len(windows) - 1
                send(batch)
                for _, flows in windows:
                    self.report("ward batch", due, flows)
                    due += 1


class Flood(Caller):
    """Times a flood from its first packet to an incident of medium or above at a watching client."""

    fixed_count = 1

    def on_start(self) -> None:
        super().on_start()
        self.alarms: dict[str | None, float] = {}
        self.watcher = gevent.spawn(self.watch)

    def on_stop(self) -> None:
        self.watcher.kill(block=False)

    def watch(self) -> None:
        for _, incident in self.api.watch(min_severity=Severity.MEDIUM):
            self.alarms.setdefault(incident.targets[0].ip, time.time())

    @task
    def strike(self) -> None:
        victim = IPv4Address("10.200.0.0") + random.randrange(1 << 16)
        begin = start = time.time() + random.random()
        with self.stream() as send:
            while str(victim) not in self.alarms and start < begin + GIVE_UP_SECONDS:
                end = int(start) + 1
                columns = to_columns(traffic.flood(int(victim), start, end))
                while time.time() < end + SENSOR_DELAY and str(victim) not in self.alarms:
                    gevent.sleep(0.01)
                if str(victim) not in self.alarms:
                    send(pb.FlowBatch(columns=columns, complete_before={"seconds": end}))
                start = end
            missed = None if str(victim) in self.alarms else TimeoutError("no incident")
            self.report("flood to incident", begin, error=missed)
            send(pb.FlowBatch(last=True))


class Scorer(Caller):
    """Has one record scored after another. LOADTEST_RECORD holds the record as a JSON object."""

    wait_time = constant(0.005)

    @task
    def score(self) -> None:
        record = {name: [value] for name, value in json.loads(os.environ["LOADTEST_RECORD"]).items()}
        started, failure = time.time(), None
        try:
            self.api.score(record)
        except RefusalError as error:
            failure = error
        self.report("one record", started, 1, failure)


class Audited(Caller):
    """A real sensor's uplink, which rides out outages. Fails unless the site ends up with just what `scan` finds."""

    laps = count(random.randrange(1 << 20))  # Each has ten minutes of the past to itself, between 2001 and 2021.

    @task
    def send(self) -> None:
        start = datetime.fromtimestamp(1_000_000_000 + 600 * next(self.laps), UTC)
        flows = traffic.ward(AUDITED_DEVICES, traffic.ATTACKS).copy()
        flows["time"] += int(start.timestamp()) * SECOND
        expected, started = scan([flows], traffic.model(), self.api.credentials.identity().site), time.time()
        self.api.send_flows(f"load-{secrets.token_hex(8)}", paced(np.array_split(flows, AUDITED_BATCHES)), ordered=True)
        held = [one for one in self.incidents(start) if one.first_seen < start + timedelta(minutes=10)]
        wrong = None if expected and held == expected else AssertionError(f"{held} in place of {expected}")
        self.report("audited stream", started, len(flows), wrong)

    def incidents(self, since: datetime) -> list[Incident]:
        while True:
            with suppress(UnavailableError):
                return list(self.api.incidents(since=since))
            gevent.sleep(1)


def paced(batches: list[Records]) -> Iterator[Records]:
    for flows in batches:
        yield flows
        gevent.sleep(0.25)

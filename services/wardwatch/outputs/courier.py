"""Delivers one output's alerts in order and at least once. Each has its own thread and its own place in the outbox."""

import logging
import secrets
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa
from prometheus_client import Counter, Gauge

from wardwatch.outputs.alerts import Alert, alert_of
from wardwatch.outputs.settings import ALL_SITES, Output
from wardwatch.outputs.sinks import SINKS
from wardwatch.outputs.tables import outputs
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import AbortedError, UnavailableError
from wardwatch.runtime.tables import now

LOOK_SECONDS = 0.25
LEASE = timedelta(seconds=30)  # for which the other replicas leave an output to the one that last held it
MAX_PAUSE = 30  # seconds between attempts
ABANDONED = timedelta(days=7)  # after which an output that no replica has any more stops holding back the outbox

SENT = Counter("wardwatch_output_messages", "Alerts delivered", ["output"])
FAILING = Gauge("wardwatch_output_failing", "Whether the latest delivery failed", ["output"])
log = logging.getLogger(__name__)


def consumer(name: str) -> str:
    return f"output:{name}"


class Courier:
    def __init__(self, database: Database, name: str, output: Output, stopping: threading.Event) -> None:
        self._database, self._name, self._output, self._stopping = database, name, output, stopping
        self._holder, self._consumer = secrets.token_hex(8), consumer(name)
        self._send, self._at_once = SINKS[output.place.scheme]
        self._held_until = self._next_try = self._pause = 0.0
        if output.place.scheme == "tcp" and not output.is_local:
            log.warning("an output sends devices' addresses unencrypted; tls:// would not", extra={"output": name})

    def _hold(self) -> bool:
        """Takes or renews the lease. It spares receivers duplicates; no alert's delivery depends on it."""
        if time.monotonic() < self._held_until:
            return True
        moment, mine = now(), outputs.c.holder == self._holder
        is_open = mine | ~outputs.c.held_at.between(moment - LEASE, moment + LEASE) | (outputs.c.holder == "")
        with self._database.read() as connection:
            if connection.scalar(sa.select(outputs.c.name).where(outputs.c.name == self._name, ~is_open)):
                FAILING.labels(self._name).set(0)
                return False
        with self._database.write() as connection:
            outbox.subscribe(connection, self._consumer)
            held = {"holder": self._holder, "held_at": moment}
            fresh = insert(connection, outputs).values(name=self._name, problem="", **held)
            taken = fresh.on_conflict_do_update(index_elements=["name"], set_=held, where=is_open)
            if connection.execute(taken.returning(outputs.c.name)).first() is None:
                return False
        self._held_until = time.monotonic() + LEASE.total_seconds() / 3
        return True

    def _due(self) -> tuple[list[outbox.Event], list[Alert]]:
        """The next alerts, and the events up to the last of them."""
        site, alerts = self._output.site, []
        with self._database.read() as connection:
            events = outbox.pending(connection, self._consumer, 200)
            for taken, event in enumerate(events, 1):
                if site in (ALL_SITES, event.site) and (
                    alert := alert_of(connection, event, self._output.min_severity)
                ):
                    alerts.append(alert)
                    if len(alerts) == self._at_once:
                        return events[:taken], alerts
        return events, alerts

    def run(self) -> None:
        """Returns when nothing is waiting, or the sink has failed."""
        while not self._stopping.is_set() and self._hold() and time.monotonic() >= self._next_try:
            events, alerts = self._due()
            if not events:
                return
            try:
                if alerts:
                    self._send(self._output, alerts)
            except OSError as error:
                self._fail(error.strerror or str(error))
                return
            self._pass(events, len(alerts))

    def _pass(self, events: list[outbox.Event], sent: int) -> None:
        with suppress(AbortedError), self._database.write() as connection:
            outbox.acknowledge(connection, self._consumer, events)
            if sent:
                well = outputs.update().filter_by(name=self._name)
                connection.execute(well.values(problem="", failing_since=None, delivered_at=now()))
        SENT.labels(self._name).inc(sent)
        FAILING.labels(self._name).set(0)
        if self._pause:
            log.info("an output is back", extra={"output": self._name})
        self._pause = 0

    def _fail(self, problem: str) -> None:
        FAILING.labels(self._name).set(1)
        if not self._pause:
            log.warning("an output has failed; its alerts wait", extra={"output": self._name, "cause": problem})
        self._pause = min(2 * self._pause or 0.5, MAX_PAUSE)
        self._next_try = time.monotonic() + self._pause
        since = sa.func.coalesce(outputs.c.failing_since, sa.literal(now(), outputs.c.failing_since.type))
        with self._database.write() as connection:
            connection.execute(outputs.update().filter_by(name=self._name).values(problem=problem, failing_since=since))

    def close(self) -> None:
        """Lets another replica take over at once."""
        if self._held_until:
            with suppress(UnavailableError), self._database.write() as connection:
                connection.execute(outputs.update().filter_by(name=self._name, holder=self._holder).values(holder=""))


def forget(connection: sa.Connection, configured: Collection[str]) -> None:
    gone = outputs.delete().where(outputs.c.name.not_in(configured), outputs.c.held_at < now() - ABANDONED)
    for name in connection.scalars(gone.returning(outputs.c.name)).all():
        outbox.unsubscribe(connection, consumer(name))
        log.warning("dropped the place of an output that is no longer set up", extra={"output": name})

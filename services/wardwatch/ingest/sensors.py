"""Which sensors are being heard, and the alert for one that has fallen silent."""

import logging
import time
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Gauge
from pydantic import PositiveFloat

from wardwatch.ingest.tables import streams
from wardwatch.runtime import outbox
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.errors import PreconditionError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.settings import EnvironmentSettings
from wardwatch.runtime.tables import now, silences
from wardwatch.v1 import sensors_pb2 as pb

RECONNECT_SECONDS = 30  # that sensors get after a start, since an outage of ours is no silence of theirs
SILENT = Gauge("wardwatch_silent_sensors", "Sensors that have fallen silent and have not been retired", ["site"])
log = logging.getLogger(__name__)

# A file that was not sent to its end leaves no network unwatched.
_IS_WATCHING = ~(streams.c.finished | streams.c.name.startswith("file:") | streams.c.name.startswith("pipe:"))
_SENSORS = sa.select(
    streams.c.site,
    streams.c.sensor,
    sa.func.max(streams.c.heard_at).label("heard_at"),
    sa.func.max(streams.c.heard_at).filter(_IS_WATCHING).label("watched_at"),
    sa.func.count().label("streams"),
    sa.func.count().filter(~streams.c.finished).label("open_streams"),
    sa.func.sum(sa.cast(streams.c.stored, sa.Float)).label("batches"),
).group_by(streams.c.site, streams.c.sensor)


class SensorSettings(EnvironmentSettings):
    silent_seconds: PositiveFloat = 120


class Sensors:
    def __init__(self, runtime: Runtime) -> None:
        self._database = runtime.database
        self._patience = SensorSettings.load().silent_seconds
        self._listening_since: float | None = None

    def _changes(self, connection: sa.Connection) -> list[tuple[str, str, str, Any]]:
        """The topic, site, sensor and time of each alert that is due to begin or end."""
        since = now() - timedelta(seconds=self._patience)
        noted = {(row.site, row.sensor): row.heard_at for row in connection.execute(silences.select())}
        changes = []
        for row in connection.execute(_SENSORS):
            fell_silent = noted.get((row.site, row.sensor))
            if fell_silent is None and row.watched_at and row.watched_at < since:
                changes.append((outbox.SENSOR_SILENT, row.site, row.sensor, row.watched_at))
            elif fell_silent and (row.watched_at is None or row.watched_at > fell_silent):
                changes.append((outbox.SENSOR_HEARD, row.site, row.sensor, row.heard_at))
        return changes

    def watch(self) -> None:
        """Publishes each change once, however many replicas look."""
        since, self._listening_since = self._listening_since or time.monotonic(), None  # A failure restarts the wait.
        with self._database.read() as connection:
            is_due = self._changes(connection) and time.monotonic() - since >= min(self._patience, RECONNECT_SECONDS)
        if is_due:
            with self._database.write() as connection:
                outbox.lock(connection)
                for change in self._changes(connection):
                    _announce(connection, *change)
        counted = sa.select(silences.c.site, sa.func.count()).filter_by(retired=False).group_by(silences.c.site)
        with self._database.read() as connection:
            counts = connection.execute(counted).all()
        SILENT.clear()
        for site, count in counts:
            SILENT.labels(site).set(count)
        self._listening_since = since

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ListSensors(self, request: pb.ListSensorsRequest, call: Call) -> pb.ListSensorsResponse:
        site, reply = call.site(request.site), pb.ListSensorsResponse()
        with self._database.read() as connection:
            noted = {row.sensor: row for row in connection.execute(silences.select().filter_by(site=site))}
            rows = {row.sensor: row for row in connection.execute(_SENSORS.where(streams.c.site == site))}
        for name in sorted(rows.keys() | {name for name, silence in noted.items() if not silence.retired}):
            if row := rows.get(name):
                counts = {
                    "streams": row.streams,
                    "open_streams": row.open_streams,
                    "batches": min(int(row.batches), 2**63),
                }
                state = "live" if row.watched_at else "finished"
                sensor = reply.sensors.add(name=name, state=state, heard_at=row.heard_at, **counts)
            else:  # Retention has dropped its streams.
                sensor = reply.sensors.add(name=name, heard_at=noted[name].heard_at)
            if silence := noted.get(name):
                sensor.state = "retired" if silence.retired else "silent"
        return reply

    @allow(Role.ADMIN, Role.SERVICE)
    def RetireSensor(self, request: pb.RetireSensorRequest, call: Call) -> pb.RetireSensorResponse:
        site, name = call.site(request.site), checked_name("name", request.name)
        with self._database.write() as connection:
            outbox.lock(connection)
            retire = silences.update().filter_by(site=site, sensor=name, retired=False).values(retired=True)
            if not connection.execute(retire).rowcount:
                raise PreconditionError(f"name: {name} is not a silent sensor")
            outbox.publish(connection, outbox.SENSOR_RETIRED, site, {"sensor": name, "by": acting(call, request.by)})
        return pb.RetireSensorResponse()


def _announce(connection: sa.Connection, topic: str, site: str, sensor: str, heard_at: Any) -> None:
    if topic == outbox.SENSOR_SILENT:
        connection.execute(silences.insert().values(site=site, sensor=sensor, heard_at=heard_at, retired=False))
        log.warning("a sensor has fallen silent", extra={"site": site, "sensor": sensor})
    else:
        connection.execute(silences.delete().filter_by(site=site, sensor=sensor))
    outbox.publish(connection, topic, site, {"sensor": sensor, "heard_at": f"{heard_at:%Y-%m-%dT%H:%M:%SZ}"})

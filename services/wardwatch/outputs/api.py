"""How a site's outputs are doing."""

from collections.abc import Mapping

from wardwatch.outputs.alerts import TOPICS
from wardwatch.outputs.courier import consumer
from wardwatch.outputs.settings import ALL_SITES, Output
from wardwatch.outputs.tables import outputs
from wardwatch.runtime import outbox
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.database import Database
from wardwatch.runtime.identity import Role
from wardwatch.v1 import outputs_pb2 as pb

MOST_COUNTED = 100_000  # events, so that the answer stays quick after a long outage


class Outputs:
    def __init__(self, database: Database, configured: Mapping[str, Output]) -> None:
        self._database, self._configured = database, configured

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ListOutputs(self, request: pb.ListOutputsRequest, call: Call) -> pb.ListOutputsResponse:
        site, reply = call.site(request.site), pb.ListOutputsResponse()
        with self._database.read() as connection:
            states = {row.name: row._asdict() for row in connection.execute(outputs.select())}
            for name, output in sorted(self._configured.items()):
                if output.site in (ALL_SITES, site):
                    reply.outputs.add(
                        name=name,
                        format=output.chosen_format,
                        destination=output.destination,
                        min_severity=output.min_severity,
                        waiting=outbox.waiting(connection, consumer(name), site, TOPICS, MOST_COUNTED),
                        **{key: states.get(name, {}).get(key) for key in ("delivered_at", "problem", "failing_since")},
                    )
        return reply

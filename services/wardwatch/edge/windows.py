"""Puts each second's flows in the spool at once, so that a killed sensor loses only the second that it was counting."""

from google.protobuf.timestamp_pb2 import Timestamp

from wardwatch.client.uplink import Uplink
from wardwatch.traffic.records import FLOW, SECOND, Records, join

MAX_WINDOWS, MAX_FLOWS = 5, 1 << 14  # in one batch


def stamp(nanoseconds: int) -> Timestamp:
    return Timestamp(seconds=nanoseconds // SECOND, nanos=nanoseconds % SECOND)


class Windows:
    """While the service is behind, windows join the batch that waits: a batch costs it far more than a flow does."""

    def __init__(self, uplink: Uplink) -> None:
        self._uplink = uplink
        self._parts: list[Records] = []  # of the newest batch
        self._dropped = 0

    def send(self, flows: Records, complete_before: int, dropped: int) -> None:
        if not (self._uplink.is_idle or len(flows) or dropped):  # A later window closes this one as well.
            return
        parts, total, end = [*self._parts, flows], self._dropped + dropped, stamp(complete_before)
        may_join = 1 < len(parts) <= MAX_WINDOWS and sum(map(len, parts)) <= MAX_FLOWS
        if may_join and self._uplink.replace_newest(join(parts, FLOW), complete_before=end, dropped_packets=total):
            self._parts, self._dropped = parts, total
        else:
            self._uplink.send(flows, complete_before=end, dropped_packets=dropped)
            self._parts, self._dropped = [flows], dropped

"""Delivers one stream's batches from its spool: each counts once, whatever fails on the way."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from wardwatch.client.spool import Spool
from wardwatch.runtime.errors import DeniedError, InternalError, OutOfDateError, RefusalError, UnauthenticatedError
from wardwatch.runtime.flow_columns import MAX_FLOWS, to_columns, within_ranges
from wardwatch.runtime.telemetry import span, trace_headers
from wardwatch.traffic.records import Records
from wardwatch.v1 import flows_pb2 as pb

if TYPE_CHECKING:
    from wardwatch.client.api import Client

API = pb.DESCRIPTOR.services_by_name["FlowService"]
IN_FLIGHT = 3  # requests sent and not yet answered
POLL_SECONDS = 2.0
MAX_PAUSE = 2.0  # seconds between attempts
MAX_FAULTS = 5  # internal errors in a row, after which a source that can wait on disk gives up
MAX_SKEW = 60  # seconds between this clock and the service's, past which incidents would mislead
_FINAL = (RefusalError, DeniedError, UnauthenticatedError)  # Trying again cannot help.
log = logging.getLogger(__name__)


def _batch(flows: Records, **fields: Any) -> pb.FlowBatch:
    return pb.FlowBatch(
        columns=to_columns(within_ranges(flows)), traceparent=trace_headers().get("traceparent"), **fields
    )


@dataclass
class _Attempt:
    credentials: object
    sent: int | None = None  # the newest batch sent; None until the service has said where to start
    waiting: int = 1  # requests without an answer
    over: bool = False


class Uplink:
    """Works on a thread of its own for as long as a `with` block lasts."""

    def __init__(
        self, client: "Client", stream: str, spool: Spool, ordered: bool, stop: threading.Event | None = None
    ) -> None:
        """Once `stop` is set, a full spool takes the last few batches beyond its limit rather than wait."""
        self._stop = stop or threading.Event()
        self._client, self._stream, self._spool, self._ordered = client, stream, spool, ordered
        self._change = threading.Condition()
        self._thread = threading.Thread(target=self._deliver, name="uplink", daemon=True)
        self._attempt = _Attempt(None)
        self._error: Exception | None = None
        self._closed = self._wants_checkpoint = self._away = False
        self._faults, self._is_skewed, self._cause = 0, False, Exception
        self.status = pb.SendFlowsResponse()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
        self._thread.join(2)

    @property
    def is_idle(self) -> bool:
        """Whether everything sent so far is stored."""
        self._raise_failure()
        return self.status.stored >= self._spool.newest

    def send(self, flows: Records, position: str | None = None, **ending: object) -> None:
        """Spools flows, waiting while the spool is full. `ending` holds further fields of the last `FlowBatch`."""
        with span("sensor", "send flows") as current:
            current.set_attribute("wardwatch.flows", len(flows))
            *parts, last = (flows[start : start + MAX_FLOWS] for start in range(0, len(flows) or 1, MAX_FLOWS))
            batches = [*map(_batch, parts), _batch(last, **ending)]
            if not self._spool.fits(batches):
                self._await_room(batches)
            self._raise_failure()
            self._spool.append(batches, position)
            self._spool.release(self.status.checkpoint)
        with self._change:
            self._change.notify_all()

    def replace_newest(self, flows: Records, **ending: object) -> bool:
        """Says whether it could: the newest batch must not have left yet, and the spool must have room."""
        if self.is_idle:
            return False
        with span("sensor", "send flows"):
            batch = _batch(flows, **ending)
        return self._spool.fits([batch]) and self._spool.replace_newest(batch)

    def drain(self, seconds: float | None = None) -> bool:
        """Waits until a checkpoint covers everything, and says whether one does."""
        return self._await_checkpoint(lambda: self.status.checkpoint >= self._spool.newest, seconds)

    def _await_room(self, batches: list[pb.FlowBatch]) -> None:
        told = False
        while not self._stop.is_set() and not self._await_checkpoint(lambda: self._spool.fits(batches), 0.5):
            if self._away and not told:
                log.warning("the spool is full, so reading waits", extra={"bytes": int(self._spool.size)})
                told = True

    def _await_checkpoint(self, enough: Callable[[], bool], seconds: float | None = None) -> bool:
        with self._change:
            self._wants_checkpoint = True
            self._change.notify_all()
            done = self._change.wait_for(lambda: enough() or self.status.finished or self._error, seconds)
            self._wants_checkpoint = False
        self._raise_failure()
        return bool(done)

    def _raise_failure(self) -> None:
        if self._error:
            raise self._error

    def _deliver(self) -> None:
        pause = 0.05
        while not (self._closed or self.status.finished or self._error):
            try:
                self._converse()
            except Exception as error:
                pause = 0.05 if self._attempt.sent is not None and not self._away else min(2 * pause, MAX_PAUSE)
                self._note(error)
            with self._change:
                self._attempt.over = True
                self._change.notify_all()
                self._change.wait_for(lambda: self._closed, pause * random.uniform(0.5, 1))

    def _note(self, error: Exception) -> None:
        self._faults += isinstance(error, InternalError) and not self._spool.epoch
        # A live source cannot be read again, so it is spooled while someone mends the certificate or the clock.
        is_final = not self._spool.epoch if isinstance(error, OutOfDateError) else type(error) in _FINAL
        if is_final or not isinstance(error, RefusalError) or self._faults >= MAX_FAULTS:
            self._error = error
        elif not self._closed and (not self._away or type(error) is not self._cause):
            log.warning("spooling until the service is back", extra={"cause": str(error)})
        self._away, self._cause = True, type(error)

    def _compare_clocks(self, response: pb.SendFlowsResponse) -> None:
        ahead = round(time.time() - response.time.seconds)
        is_skewed = response.HasField("time") and abs(ahead) > MAX_SKEW
        if is_skewed and not self._is_skewed:
            log.warning("this machine's clock differs from the service's; correct one", extra={"seconds_ahead": ahead})
        self._is_skewed = is_skewed

    def _converse(self) -> None:
        self._client.renew_if_due()
        attempt = self._attempt = _Attempt(self._client.credentials.version())
        with closing(self._client.stub(API).SendFlows(self._requests(attempt))) as responses:
            for response in responses:
                if self._spool.epoch and response.checkpoint > self._spool.newest:
                    # The spool has been restored from a copy, so its next numbers would pass for repeats.
                    self._spool.change_epoch()
                    return
                self._spool.release(response.checkpoint)
                self._compare_clocks(response)
                if attempt.sent is not None and self._away:
                    self._away = False
                    log.info("the service is back")
                with self._change:
                    if attempt.sent is None:
                        attempt.sent = response.checkpoint
                    self._faults *= response.checkpoint == self.status.checkpoint
                    self.status = response
                    attempt.waiting -= 1
                    self._change.notify_all()
                self._client.renew_if_due()

    def _requests(self, attempt: _Attempt) -> Iterator[pb.SendFlowsRequest]:
        spool = self._spool
        opening = pb.OpenStream(stream=self._stream, epoch=spool.epoch, oldest=spool.oldest, ordered=self._ordered)
        yield pb.SendFlowsRequest(open=opening)
        while attempt.credentials == self._client.credentials.version():  # A renewed certificate needs a new call.
            with self._change:
                self._change.wait_for(lambda: self._has_work(attempt), POLL_SECONDS)
                if attempt.over or self._closed or self.status.finished:
                    return
                if attempt.sent is None or attempt.waiting >= IN_FLIGHT:
                    continue
                attempt.waiting += 1
                batch = spool.get(max(attempt.sent + 1, spool.oldest))
                attempt.sent = batch.sequence if batch else attempt.sent
                poll = pb.Poll(checkpoint=self._wants_checkpoint)
            yield pb.SendFlowsRequest(batch=batch) if batch else pb.SendFlowsRequest(poll=poll)

    def _has_work(self, attempt: _Attempt) -> bool:
        if attempt.over or self._closed:
            return True
        if attempt.sent is None or attempt.waiting >= IN_FLIGHT:
            return False
        uncovered = self._wants_checkpoint and not attempt.waiting and self.status.checkpoint < attempt.sent
        return attempt.sent < self._spool.newest or uncovered

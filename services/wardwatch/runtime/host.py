"""The life of a process that runs services: start in any order, tell the truth about readiness, stop gracefully."""

import gc
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import timedelta
from typing import Self

from prometheus_client import Counter, Gauge

from wardwatch.runtime.certificates import Authority, is_due
from wardwatch.runtime.files import private_folder
from wardwatch.runtime.probes import metrics_token, serve_probes
from wardwatch.runtime.server import Server
from wardwatch.runtime.service import Job, Runtime
from wardwatch.runtime.settings import PORTS, PROBE_OFFSET, Settings
from wardwatch.runtime.telemetry import flush_traces, log_as_json
from wardwatch.runtime.validity import check_dates
from wardwatch_models.errors import InputError

CHECK_SECONDS = 0.5  # also how long a revocation takes to reach every replica
READY = Gauge("wardwatch_ready", "Whether this process can do its work")
EXPIRY = Gauge("wardwatch_certificate_expiry_timestamp_seconds", "When this process's certificate expires")
JOB_FAILURES = Counter("wardwatch_job_failures", "Failed runs of background jobs", ["task"])  # Prometheus owns `job`.
log = logging.getLogger(__name__)


class Host:
    """Runs the named services on one port, for as long as a `with` block lasts."""

    def __init__(self, settings: Settings, names: Sequence[str]) -> None:
        self.runtime = Runtime(settings, names)
        self.ready = threading.Event()
        self._migrated = threading.Event()
        self._problem = ""
        self._threads: list[threading.Thread] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        runtime, settings = self.runtime, self.runtime.settings
        port = PORTS["ingest" if "ingest" in runtime.names else runtime.names[0]]
        listen = settings.listen or f"127.0.0.1:{port}"
        host, _, chosen = listen.rpartition(":")
        with ExitStack() as stack:
            stack.callback(runtime.close)
            private_folder(settings.home)
            self._keep_certificate(starting=True)
            runtime.build()
            self._server = Server(runtime, listen)
            runtime.address = f"{'127.0.0.1' if host in ('0.0.0.0', '[::]') else host}:{self._server.port}"
            probe_listen = settings.probe_listen or f"127.0.0.1:{int(chosen) and int(chosen) + PROBE_OFFSET}"
            probes = serve_probes(probe_listen, metrics_token(settings), self.ready.is_set)
            self.probe_port = probes.server_port
            stack.callback(probes.server_close)
            stack.callback(probes.shutdown)
            self._server.start()
            log.info("listening", extra={"address": runtime.address, "probe_port": self.probe_port})
            self._start_jobs()
            stack.callback(self._drain)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _start_jobs(self) -> None:
        self.start(Job("readiness", CHECK_SECONDS, self._check), needs_schema=False)
        self.start(
            Job("certificate", self.runtime.settings.renewal_seconds(), self._keep_certificate), needs_schema=False
        )
        for service in self.runtime.services.values():
            for job in service.jobs:
                self.start(job)

    def start(self, job: Job, needs_schema: bool = True) -> None:
        self._threads.append(
            threading.Thread(target=self._repeat, args=(job, needs_schema), name=job.name, daemon=True)
        )
        self._threads[-1].start()

    def _repeat(self, job: Job, needs_schema: bool) -> None:
        stopping = self.runtime.stopping
        while needs_schema and not self._migrated.wait(0.1):
            if stopping.is_set():
                return
        while not stopping.is_set():
            try:
                job.run()
                pause = job.seconds
            except Exception as error:
                JOB_FAILURES.labels(job.name).inc()
                cause = str(error) if isinstance(error, InputError) else None
                log.warning("a job failed", extra={"job": job.name, "cause": cause}, exc_info=cause is None)
                pause = min(max(job.seconds, 1), 10)
            stopping.wait(pause)

    def _check(self) -> None:
        try:
            check_dates(self.runtime.credentials)
            if not self._migrated.is_set():
                self.runtime.database.migrate()
                self._migrated.set()
            self.runtime.door.refresh()
            for service in self.runtime.services.values():
                service.check()
        except Exception as error:
            expected = isinstance(error, InputError)
            problem = str(error) if expected else type(error).__name__
            if problem != self._problem:
                log.warning("not ready", extra={"cause": problem}, exc_info=not expected)
            self._problem = problem
        else:
            self._problem = ""
        self._report(not self._problem and not self.runtime.stopping.is_set())

    def _report(self, ready: bool) -> None:
        self._server.report(ready)
        READY.set(ready)
        (self.ready.set if ready else self.ready.clear)()

    def _keep_certificate(self, starting: bool = False) -> None:
        """Issues and renews this process's certificate, unless it is given one: that is only ever reread."""
        settings, credentials = self.runtime.settings, self.runtime.credentials
        if settings.credentials is None and (starting or is_due(credentials.certificate())):
            authority = Authority.load_or_create(settings.authority_folder())
            hosts = [settings.address.rpartition(":")[0].strip("[]")] if settings.address else []
            credentials.issue(authority, self.runtime.own_call.caller, timedelta(settings.certificate_days), hosts)
        EXPIRY.set(credentials.certificate().not_valid_after_utc.timestamp())

    def _drain(self) -> None:
        grace = self.runtime.settings.shutdown_seconds
        self.runtime.stopping.set()
        self._report(ready=False)
        self._server.stop(grace)
        for thread in self._threads:
            thread.join(grace)
        log.info("stopped")


def run(settings: Settings, names: Sequence[str], on_ready: Callable[[Host], None]) -> None:
    """Serves until SIGINT or SIGTERM."""
    log_as_json(settings.log_level)
    # Threads give the interpreter up at every query and array operation, and by default wait 5 ms to get it back.
    sys.setswitchinterval(0.001)
    host = Host(settings, names)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: host.runtime.stopping.set())
    with host:
        while not host.runtime.stopping.is_set() and not host.ready.wait(0.05):
            pass
        if host.ready.is_set():
            gc.freeze()  # Collections would otherwise walk all that has been imported, pausing every call.
            on_ready(host)
        while not host.runtime.stopping.is_set():  # Not `wait`: its lock could deadlock with the signal handler.
            time.sleep(0.1)
    flush_traces()

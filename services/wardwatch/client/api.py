"""One party's connection to the services."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from google.protobuf.descriptor import ServiceDescriptor

from wardwatch.client.messages import column_of, incident_of
from wardwatch.client.spool import DEFAULT_LIMIT, Spool
from wardwatch.client.uplink import Uplink
from wardwatch.incident import Incident, Severity
from wardwatch.runtime.certificates import is_due
from wardwatch.runtime.channel import MIB, Channel, Stub
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.errors import RefusalError, UnavailableError
from wardwatch.runtime.files import write_whole
from wardwatch.runtime.identity import Role
from wardwatch.runtime.settings import Settings
from wardwatch.runtime.validity import check_dates
from wardwatch.traffic.records import FLOW, Records, blank
from wardwatch.v1 import devices_pb2, incidents_pb2, members_pb2, models_pb2, records_pb2
from wardwatch_models.errors import InputError

PAGE = 1000
log = logging.getLogger(__name__)


def pages(method: Any, request: Any) -> Iterator[Any]:
    """Each reply of a stub's list method."""
    while True:
        yield (reply := method(request))
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token


class Prediction(NamedTuple):
    label: str
    likelihood: float  # of anything but benign


class Client:
    """Safe to share between threads. A refusal raises the class of `wardwatch.runtime.errors` for its status code."""

    def __init__(self, credentials: Credentials, address: str, peers: Mapping[str, str] | None = None) -> None:
        self.credentials, self.address = credentials, address
        self._main = Channel(address, credentials)
        self._others = {name: Channel(peer, credentials) for name, peer in (peers or {}).items() if name != "ingest"}
        self._next_look = 0.0

    @classmethod
    def from_environment(cls, *roles: Role) -> Self:
        """Uses the credentials that `up` or `enrol` left for the first of `roles`, or else for admin."""
        settings = Settings.load()
        choices = [Credentials(settings.credentials_folder(role)) for role in (*roles, Role.ADMIN)]
        credentials = next(filter(Credentials.exists, choices), None)
        address = settings.address or (credentials and credentials.address())
        if credentials is None:
            raise InputError(f"no credentials in {choices[0].folder}: run `wardwatch up` or `wardwatch enrol` first")
        if not address:
            raise InputError("set WARDWATCH_ADDRESS to the HOST:PORT of the ingest service")
        client = cls(credentials, address, credentials.peers(address) | settings.peers)
        client.renew_if_due()
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for channel in (self._main, *self._others.values()):
            channel.close()

    def stub(self, descriptor: ServiceDescriptor, service: str = "ingest") -> Stub:
        """Untyped access to any API. `service` matters where WARDWATCH_PEERS gives it an address of its own."""
        return Stub(self._others.get(service, self._main), descriptor)

    def _api(self, module: Any) -> Stub:
        self.renew_if_due()
        return self.stub(*module.DESCRIPTOR.services_by_name.values())

    def renew_if_due(self) -> None:
        """Renews the certificate in the second half of its life. A failure is logged, and tried again later."""
        if time.monotonic() < self._next_look:
            return
        left, certificate = check_dates(self.credentials), self.credentials.certificate()
        self._next_look = time.monotonic() + min(60, left.total_seconds() / 20)
        if is_due(certificate) and self.credentials.identity().member:
            try:
                members = self.stub(members_pb2.DESCRIPTOR.services_by_name["MemberService"])
                reply = members.Renew(members_pb2.RenewRequest(), timeout=10)
                write_whole(self.credentials.folder / "tls.crt", reply.certificate)
            except (RefusalError, OSError) as error:
                log.warning("could not renew the certificate", extra={"cause": str(error)})

    def send_flows(
        self, stream: str, batches: Iterable[Records], ordered: bool = False, spool_limit: int = DEFAULT_LIMIT
    ) -> None:
        """Sends a whole timeline, and returns once it is stored. Sending it again under one name changes nothing."""
        with closing(Spool(None, spool_limit)) as spool, Uplink(self, stream, spool, ordered) as uplink:
            for flows in batches:
                if uplink.status.finished:
                    return
                uplink.send(flows)
            uplink.send(blank(FLOW, 0), last=True)
            uplink.drain()

    def score(self, columns: Mapping[str, Sequence[Any]], slot: str = "") -> list[Prediction]:
        request = records_pb2.ScoreRecordsRequest(slot=slot, columns=[column_of(*item) for item in columns.items()])
        reply = self._api(records_pb2).ScoreRecords(request)
        return list(map(Prediction, reply.predictions, reply.likelihoods))

    def incidents(self, min_severity: Severity = Severity.LOW, since: datetime | None = None) -> Iterator[Incident]:
        request = incidents_pb2.ListIncidentsRequest(page_size=PAGE, min_severity=min_severity, since=since)
        for reply in pages(self._api(incidents_pb2).ListIncidents, request):
            yield from map(incident_of, reply.incidents)

    def incident(self, id: str) -> Incident:
        return incident_of(self._api(incidents_pb2).GetIncident(incidents_pb2.GetIncidentRequest(id=id)).incident)

    def watch(self, cursor: int = 0, min_severity: Severity = Severity.LOW) -> Iterator[tuple[int, Incident]]:
        """Each new or changed incident with its cursor, for ever. It resumes by itself after an outage."""
        warned = -math.inf
        while True:
            opened = time.monotonic()
            request = incidents_pb2.WatchIncidentsRequest(cursor=cursor, min_severity=min_severity)
            try:
                # The deadline makes a quiet watch come back for a renewed certificate.
                with closing(self._api(incidents_pb2).WatchIncidents(request, timeout=600)) as replies:
                    for reply in replies:
                        cursor = reply.cursor
                        yield cursor, incident_of(reply.incident)
            except UnavailableError as error:
                if time.monotonic() - opened < 60 and time.monotonic() - warned > 60:
                    log.warning("waiting to watch again: %s", error)
                    warned = time.monotonic()
                time.sleep(0.5)

    def devices(self) -> Iterator[devices_pb2.Device]:
        for reply in pages(self._api(devices_pb2).ListDevices, devices_pb2.ListDevicesRequest(page_size=PAGE)):
            yield from reply.devices

    def set_criticality(self, ip: str, criticality: str) -> devices_pb2.Device:
        request = devices_pb2.SetCriticalityRequest(ip=ip, criticality=criticality)
        return self._api(devices_pb2).SetCriticality(request).device

    def push_bundle(self, content: bytes, slot: str = "") -> models_pb2.BundleInfo:
        starts = range(0, len(content) or 1, MIB)
        parts = (models_pb2.PushBundleRequest(slot=slot, content=content[at : at + MIB]) for at in starts)
        return self._api(models_pb2).PushBundle(parts, timeout=600).bundle

    def bundles(self) -> list[models_pb2.BundleInfo]:
        return list(self._api(models_pb2).ListBundles(models_pb2.ListBundlesRequest()).bundles)

    def promote(self, model: str) -> models_pb2.BundleInfo:
        return self._api(models_pb2).PromoteBundle(models_pb2.PromoteBundleRequest(model=model), timeout=300).bundle

    def roll_back(self, slot: str = "") -> models_pb2.BundleInfo:
        return self._api(models_pb2).RollBack(models_pb2.RollBackRequest(slot=slot), timeout=300).bundle

    def create_token(self, name: str, role: str, valid: timedelta = timedelta(days=1)) -> str:
        request = members_pb2.CreateTokenRequest(name=name, role=role, valid_seconds=int(valid.total_seconds()))
        return self._api(members_pb2).CreateToken(request).token

    def members(self) -> list[members_pb2.Member]:
        return list(self._api(members_pb2).ListMembers(members_pb2.ListMembersRequest()).members)

    def revoke(self, name: str) -> None:
        self._api(members_pb2).Revoke(members_pb2.RevokeRequest(name=name))

import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_PASSED: _ClassVar[Verdict]
    VERDICT_REPLAY: _ClassVar[Verdict]
    VERDICT_MALFORMED: _ClassVar[Verdict]
    VERDICT_OTHER_ORGANISATION: _ClassVar[Verdict]
    VERDICT_UNKNOWN_SITE: _ClassVar[Verdict]
    VERDICT_REVOKED: _ClassVar[Verdict]
    VERDICT_NO_AGREEMENT: _ClassVar[Verdict]
    VERDICT_AGREEMENT_ENDED: _ClassVar[Verdict]
    VERDICT_BAD_SIGNATURE: _ClassVar[Verdict]
    VERDICT_DOUBLE_SUBMISSION: _ClassVar[Verdict]
    VERDICT_ROUND_FULL: _ClassVar[Verdict]
    VERDICT_NOT_SUBMITTED: _ClassVar[Verdict]
    VERDICT_NOT_VALIDATED: _ClassVar[Verdict]
    VERDICT_DIGEST_MISMATCH: _ClassVar[Verdict]
VERDICT_UNSPECIFIED: Verdict
VERDICT_PASSED: Verdict
VERDICT_REPLAY: Verdict
VERDICT_MALFORMED: Verdict
VERDICT_OTHER_ORGANISATION: Verdict
VERDICT_UNKNOWN_SITE: Verdict
VERDICT_REVOKED: Verdict
VERDICT_NO_AGREEMENT: Verdict
VERDICT_AGREEMENT_ENDED: Verdict
VERDICT_BAD_SIGNATURE: Verdict
VERDICT_DOUBLE_SUBMISSION: Verdict
VERDICT_ROUND_FULL: Verdict
VERDICT_NOT_SUBMITTED: Verdict
VERDICT_NOT_VALIDATED: Verdict
VERDICT_DIGEST_MISMATCH: Verdict

class SiteKey(_message.Message):
    __slots__ = ("site", "public_key")
    SITE_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    site: str
    public_key: bytes
    def __init__(self, site: _Optional[str] = ..., public_key: _Optional[bytes] = ...) -> None: ...

class RegisterSitesRequest(_message.Message):
    __slots__ = ("sites",)
    SITES_FIELD_NUMBER: _ClassVar[int]
    sites: _containers.RepeatedCompositeFieldContainer[SiteKey]
    def __init__(self, sites: _Optional[_Iterable[_Union[SiteKey, _Mapping]]] = ...) -> None: ...

class RegisterSitesResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RevokeSiteRequest(_message.Message):
    __slots__ = ("site", "public_key")
    SITE_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    site: str
    public_key: bytes
    def __init__(self, site: _Optional[str] = ..., public_key: _Optional[bytes] = ...) -> None: ...

class RevokeSiteResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetSiteRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class GetSiteResponse(_message.Message):
    __slots__ = ("public_key", "revoked_keys", "agreements", "promotions")
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    REVOKED_KEYS_FIELD_NUMBER: _ClassVar[int]
    AGREEMENTS_FIELD_NUMBER: _ClassVar[int]
    PROMOTIONS_FIELD_NUMBER: _ClassVar[int]
    public_key: bytes
    revoked_keys: _containers.RepeatedScalarFieldContainer[bytes]
    agreements: _containers.RepeatedCompositeFieldContainer[Agreement]
    promotions: _containers.RepeatedCompositeFieldContainer[RecordedPromotion]
    def __init__(self, public_key: _Optional[bytes] = ..., revoked_keys: _Optional[_Iterable[bytes]] = ..., agreements: _Optional[_Iterable[_Union[Agreement, _Mapping]]] = ..., promotions: _Optional[_Iterable[_Union[RecordedPromotion, _Mapping]]] = ...) -> None: ...

class Agreement(_message.Message):
    __slots__ = ("federation", "terms", "until")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    federation: str
    terms: str
    until: _timestamp_pb2.Timestamp
    def __init__(self, federation: _Optional[str] = ..., terms: _Optional[str] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class RecordedPromotion(_message.Message):
    __slots__ = ("slot", "model", "time", "transaction")
    SLOT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    TRANSACTION_FIELD_NUMBER: _ClassVar[int]
    slot: str
    model: str
    time: _timestamp_pb2.Timestamp
    transaction: str
    def __init__(self, slot: _Optional[str] = ..., model: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., transaction: _Optional[str] = ...) -> None: ...

class SetFederationRequest(_message.Message):
    __slots__ = ("federation", "members")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    federation: str
    members: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, federation: _Optional[str] = ..., members: _Optional[_Iterable[str]] = ...) -> None: ...

class SetFederationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetFederationRequest(_message.Message):
    __slots__ = ("federation",)
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    federation: str
    def __init__(self, federation: _Optional[str] = ...) -> None: ...

class GetFederationResponse(_message.Message):
    __slots__ = ("coordinator", "members", "round")
    COORDINATOR_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    coordinator: str
    members: _containers.RepeatedScalarFieldContainer[str]
    round: int
    def __init__(self, coordinator: _Optional[str] = ..., members: _Optional[_Iterable[str]] = ..., round: _Optional[int] = ...) -> None: ...

class SignAgreementRequest(_message.Message):
    __slots__ = ("sites", "agreement")
    SITES_FIELD_NUMBER: _ClassVar[int]
    AGREEMENT_FIELD_NUMBER: _ClassVar[int]
    sites: _containers.RepeatedScalarFieldContainer[str]
    agreement: Agreement
    def __init__(self, sites: _Optional[_Iterable[str]] = ..., agreement: _Optional[_Union[Agreement, _Mapping]] = ...) -> None: ...

class SignAgreementResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class OpenRoundRequest(_message.Message):
    __slots__ = ("federation", "round", "model", "sites")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    model: str
    sites: int
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ..., model: _Optional[str] = ..., sites: _Optional[int] = ...) -> None: ...

class OpenRoundResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SignedUpdate(_message.Message):
    __slots__ = ("organisation", "site", "digest", "samples", "signature")
    ORGANISATION_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    organisation: str
    site: str
    digest: str
    samples: int
    signature: str
    def __init__(self, organisation: _Optional[str] = ..., site: _Optional[str] = ..., digest: _Optional[str] = ..., samples: _Optional[int] = ..., signature: _Optional[str] = ...) -> None: ...

class SubmitUpdatesRequest(_message.Message):
    __slots__ = ("federation", "round", "updates")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    updates: _containers.RepeatedCompositeFieldContainer[SignedUpdate]
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ..., updates: _Optional[_Iterable[_Union[SignedUpdate, _Mapping]]] = ...) -> None: ...

class SubmitUpdatesResponse(_message.Message):
    __slots__ = ("verdicts",)
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    verdicts: _containers.RepeatedScalarFieldContainer[Verdict]
    def __init__(self, verdicts: _Optional[_Iterable[_Union[Verdict, str]]] = ...) -> None: ...

class ValidateUpdatesRequest(_message.Message):
    __slots__ = ("federation", "round", "updates")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    updates: _containers.RepeatedCompositeFieldContainer[SignedUpdate]
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ..., updates: _Optional[_Iterable[_Union[SignedUpdate, _Mapping]]] = ...) -> None: ...

class ValidateUpdatesResponse(_message.Message):
    __slots__ = ("verdicts",)
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    verdicts: _containers.RepeatedScalarFieldContainer[Verdict]
    def __init__(self, verdicts: _Optional[_Iterable[_Union[Verdict, str]]] = ...) -> None: ...

class RecordUpdatesRequest(_message.Message):
    __slots__ = ("federation", "round", "updates")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    updates: _containers.RepeatedCompositeFieldContainer[SignedUpdate]
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ..., updates: _Optional[_Iterable[_Union[SignedUpdate, _Mapping]]] = ...) -> None: ...

class RecordUpdatesResponse(_message.Message):
    __slots__ = ("verdicts",)
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    verdicts: _containers.RepeatedScalarFieldContainer[Verdict]
    def __init__(self, verdicts: _Optional[_Iterable[_Union[Verdict, str]]] = ...) -> None: ...

class Exclusion(_message.Message):
    __slots__ = ("organisation", "site", "reason")
    ORGANISATION_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    organisation: str
    site: str
    reason: str
    def __init__(self, organisation: _Optional[str] = ..., site: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class CloseRoundRequest(_message.Message):
    __slots__ = ("federation", "round", "model", "left_out")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    model: str
    left_out: _containers.RepeatedCompositeFieldContainer[Exclusion]
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ..., model: _Optional[str] = ..., left_out: _Optional[_Iterable[_Union[Exclusion, _Mapping]]] = ...) -> None: ...

class CloseRoundResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetRoundRequest(_message.Message):
    __slots__ = ("federation", "round")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ...) -> None: ...

class HeldUpdate(_message.Message):
    __slots__ = ("organisation", "site", "digest", "samples", "stage", "aggregated")
    ORGANISATION_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    AGGREGATED_FIELD_NUMBER: _ClassVar[int]
    organisation: str
    site: str
    digest: str
    samples: int
    stage: str
    aggregated: bool
    def __init__(self, organisation: _Optional[str] = ..., site: _Optional[str] = ..., digest: _Optional[str] = ..., samples: _Optional[int] = ..., stage: _Optional[str] = ..., aggregated: _Optional[bool] = ...) -> None: ...

class GetRoundResponse(_message.Message):
    __slots__ = ("starting_model", "closed", "model", "updates", "left_out")
    STARTING_MODEL_FIELD_NUMBER: _ClassVar[int]
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    starting_model: str
    closed: bool
    model: str
    updates: _containers.RepeatedCompositeFieldContainer[HeldUpdate]
    left_out: _containers.RepeatedCompositeFieldContainer[Exclusion]
    def __init__(self, starting_model: _Optional[str] = ..., closed: _Optional[bool] = ..., model: _Optional[str] = ..., updates: _Optional[_Iterable[_Union[HeldUpdate, _Mapping]]] = ..., left_out: _Optional[_Iterable[_Union[Exclusion, _Mapping]]] = ...) -> None: ...

class GetLedgerRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetLedgerResponse(_message.Message):
    __slots__ = ("backend", "organisation", "ledger", "entries", "checkpoint", "waiting")
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    ORGANISATION_FIELD_NUMBER: _ClassVar[int]
    LEDGER_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    backend: str
    organisation: str
    ledger: str
    entries: int
    checkpoint: str
    waiting: int
    def __init__(self, backend: _Optional[str] = ..., organisation: _Optional[str] = ..., ledger: _Optional[str] = ..., entries: _Optional[int] = ..., checkpoint: _Optional[str] = ..., waiting: _Optional[int] = ...) -> None: ...

class ReadEntriesRequest(_message.Message):
    __slots__ = ("start",)
    START_FIELD_NUMBER: _ClassVar[int]
    start: int
    def __init__(self, start: _Optional[int] = ...) -> None: ...

class ReadEntriesResponse(_message.Message):
    __slots__ = ("json",)
    JSON_FIELD_NUMBER: _ClassVar[int]
    json: str
    def __init__(self, json: _Optional[str] = ...) -> None: ...

class ListEventsRequest(_message.Message):
    __slots__ = ("site", "after", "topic", "newest_first", "before", "page_size", "without_incidents")
    SITE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    site: str
    after: int
    topic: str
    newest_first: bool
    before: int
    page_size: int
    without_incidents: bool
    def __init__(self, site: _Optional[str] = ..., after: _Optional[int] = ..., topic: _Optional[str] = ..., newest_first: _Optional[bool] = ..., before: _Optional[int] = ..., page_size: _Optional[int] = ..., without_incidents: _Optional[bool] = ...) -> None: ...

class AuditedEvent(_message.Message):
    __slots__ = ("position", "topic", "time", "payload_json")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_JSON_FIELD_NUMBER: _ClassVar[int]
    position: int
    topic: str
    time: _timestamp_pb2.Timestamp
    payload_json: str
    def __init__(self, position: _Optional[int] = ..., topic: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., payload_json: _Optional[str] = ...) -> None: ...

class ListEventsResponse(_message.Message):
    __slots__ = ("events",)
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[AuditedEvent]
    def __init__(self, events: _Optional[_Iterable[_Union[AuditedEvent, _Mapping]]] = ...) -> None: ...

class GetProofRequest(_message.Message):
    __slots__ = ("site", "incident", "event", "revision")
    SITE_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    site: str
    incident: str
    event: int
    revision: int
    def __init__(self, site: _Optional[str] = ..., incident: _Optional[str] = ..., event: _Optional[int] = ..., revision: _Optional[int] = ...) -> None: ...

class GetProofResponse(_message.Message):
    __slots__ = ("json",)
    JSON_FIELD_NUMBER: _ClassVar[int]
    json: str
    def __init__(self, json: _Optional[str] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("checkpoint",)
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    checkpoint: str
    def __init__(self, checkpoint: _Optional[str] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("problem", "ledger", "checkpoint", "records", "revisions", "waiting")
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    LEDGER_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    REVISIONS_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    problem: str
    ledger: str
    checkpoint: str
    records: int
    revisions: int
    waiting: int
    def __init__(self, problem: _Optional[str] = ..., ledger: _Optional[str] = ..., checkpoint: _Optional[str] = ..., records: _Optional[int] = ..., revisions: _Optional[int] = ..., waiting: _Optional[int] = ...) -> None: ...

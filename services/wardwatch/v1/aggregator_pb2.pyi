import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Federation(_message.Message):
    __slots__ = ("name", "state", "method", "rule", "trained", "rounds", "sites", "joined", "quorum", "epsilon", "owner", "created_at", "model", "problem", "site_count", "joined_count")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    TRAINED_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    JOINED_FIELD_NUMBER: _ClassVar[int]
    QUORUM_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    SITE_COUNT_FIELD_NUMBER: _ClassVar[int]
    JOINED_COUNT_FIELD_NUMBER: _ClassVar[int]
    name: str
    state: str
    method: str
    rule: str
    trained: int
    rounds: int
    sites: _containers.RepeatedScalarFieldContainer[str]
    joined: _containers.RepeatedScalarFieldContainer[str]
    quorum: int
    epsilon: float
    owner: str
    created_at: _timestamp_pb2.Timestamp
    model: str
    problem: str
    site_count: int
    joined_count: int
    def __init__(self, name: _Optional[str] = ..., state: _Optional[str] = ..., method: _Optional[str] = ..., rule: _Optional[str] = ..., trained: _Optional[int] = ..., rounds: _Optional[int] = ..., sites: _Optional[_Iterable[str]] = ..., joined: _Optional[_Iterable[str]] = ..., quorum: _Optional[int] = ..., epsilon: _Optional[float] = ..., owner: _Optional[str] = ..., created_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., model: _Optional[str] = ..., problem: _Optional[str] = ..., site_count: _Optional[int] = ..., joined_count: _Optional[int] = ...) -> None: ...

class LeftOut(_message.Message):
    __slots__ = ("site", "reason")
    SITE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    site: str
    reason: str
    def __init__(self, site: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class Round(_message.Message):
    __slots__ = ("number", "purpose", "closed", "opened_at", "closed_at", "received", "aggregated", "left_out", "model", "loss")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    PURPOSE_FIELD_NUMBER: _ClassVar[int]
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    OPENED_AT_FIELD_NUMBER: _ClassVar[int]
    CLOSED_AT_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    AGGREGATED_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    number: int
    purpose: str
    closed: bool
    opened_at: _timestamp_pb2.Timestamp
    closed_at: _timestamp_pb2.Timestamp
    received: int
    aggregated: int
    left_out: _containers.RepeatedCompositeFieldContainer[LeftOut]
    model: str
    loss: float
    def __init__(self, number: _Optional[int] = ..., purpose: _Optional[str] = ..., closed: _Optional[bool] = ..., opened_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., closed_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., received: _Optional[int] = ..., aggregated: _Optional[int] = ..., left_out: _Optional[_Iterable[_Union[LeftOut, _Mapping]]] = ..., model: _Optional[str] = ..., loss: _Optional[float] = ...) -> None: ...

class CreateFederationRequest(_message.Message):
    __slots__ = ("site", "name", "sites", "terms_json", "public_set")
    SITE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    TERMS_JSON_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_SET_FIELD_NUMBER: _ClassVar[int]
    site: str
    name: str
    sites: _containers.RepeatedScalarFieldContainer[str]
    terms_json: str
    public_set: bytes
    def __init__(self, site: _Optional[str] = ..., name: _Optional[str] = ..., sites: _Optional[_Iterable[str]] = ..., terms_json: _Optional[str] = ..., public_set: _Optional[bytes] = ...) -> None: ...

class CreateFederationResponse(_message.Message):
    __slots__ = ("federation",)
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    federation: Federation
    def __init__(self, federation: _Optional[_Union[Federation, _Mapping]] = ...) -> None: ...

class StopFederationRequest(_message.Message):
    __slots__ = ("site", "federation")
    SITE_FIELD_NUMBER: _ClassVar[int]
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    site: str
    federation: str
    def __init__(self, site: _Optional[str] = ..., federation: _Optional[str] = ...) -> None: ...

class StopFederationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListFederationsRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class ListFederationsResponse(_message.Message):
    __slots__ = ("federations",)
    FEDERATIONS_FIELD_NUMBER: _ClassVar[int]
    federations: _containers.RepeatedCompositeFieldContainer[Federation]
    def __init__(self, federations: _Optional[_Iterable[_Union[Federation, _Mapping]]] = ...) -> None: ...

class ListRoundsRequest(_message.Message):
    __slots__ = ("site", "federation")
    SITE_FIELD_NUMBER: _ClassVar[int]
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    site: str
    federation: str
    def __init__(self, site: _Optional[str] = ..., federation: _Optional[str] = ...) -> None: ...

class ListRoundsResponse(_message.Message):
    __slots__ = ("federation", "rounds", "terms_json")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    TERMS_JSON_FIELD_NUMBER: _ClassVar[int]
    federation: Federation
    rounds: _containers.RepeatedCompositeFieldContainer[Round]
    terms_json: str
    def __init__(self, federation: _Optional[_Union[Federation, _Mapping]] = ..., rounds: _Optional[_Iterable[_Union[Round, _Mapping]]] = ..., terms_json: _Optional[str] = ...) -> None: ...

class JoinRequest(_message.Message):
    __slots__ = ("federation", "public_key")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    federation: str
    public_key: bytes
    def __init__(self, federation: _Optional[str] = ..., public_key: _Optional[bytes] = ...) -> None: ...

class JoinResponse(_message.Message):
    __slots__ = ("organisation",)
    ORGANISATION_FIELD_NUMBER: _ClassVar[int]
    organisation: str
    def __init__(self, organisation: _Optional[str] = ...) -> None: ...

class GetTaskRequest(_message.Message):
    __slots__ = ("federation",)
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    federation: str
    def __init__(self, federation: _Optional[str] = ...) -> None: ...

class GetTaskResponse(_message.Message):
    __slots__ = ("round", "model", "finished", "problem")
    ROUND_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    round: int
    model: bytes
    finished: bool
    problem: str
    def __init__(self, round: _Optional[int] = ..., model: _Optional[bytes] = ..., finished: _Optional[bool] = ..., problem: _Optional[str] = ...) -> None: ...

class SendUpdateRequest(_message.Message):
    __slots__ = ("federation", "round", "content", "samples", "signature")
    FEDERATION_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    federation: str
    round: int
    content: bytes
    samples: int
    signature: str
    def __init__(self, federation: _Optional[str] = ..., round: _Optional[int] = ..., content: _Optional[bytes] = ..., samples: _Optional[int] = ..., signature: _Optional[str] = ...) -> None: ...

class SendUpdateResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RevokeKeyRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class RevokeKeyResponse(_message.Message):
    __slots__ = ("revoked",)
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    revoked: bool
    def __init__(self, revoked: _Optional[bool] = ...) -> None: ...

from wardwatch.v1 import likelihood_pb2 as _likelihood_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExplainRequest(_message.Message):
    __slots__ = ("site", "cases")
    SITE_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    site: str
    cases: _containers.RepeatedCompositeFieldContainer[_likelihood_pb2.Case]
    def __init__(self, site: _Optional[str] = ..., cases: _Optional[_Iterable[_Union[_likelihood_pb2.Case, _Mapping]]] = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ("incidents",)
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    incidents: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, incidents: _Optional[_Iterable[str]] = ...) -> None: ...

class ObserveRequest(_message.Message):
    __slots__ = ("site", "sightings", "links", "rows", "model")
    SITE_FIELD_NUMBER: _ClassVar[int]
    SIGHTINGS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    site: str
    sightings: bytes
    links: bytes
    rows: bytes
    model: str
    def __init__(self, site: _Optional[str] = ..., sightings: _Optional[bytes] = ..., links: _Optional[bytes] = ..., rows: _Optional[bytes] = ..., model: _Optional[str] = ...) -> None: ...

class ObserveResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class FindProtectedRequest(_message.Message):
    __slots__ = ("site", "ips")
    SITE_FIELD_NUMBER: _ClassVar[int]
    IPS_FIELD_NUMBER: _ClassVar[int]
    site: str
    ips: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, site: _Optional[str] = ..., ips: _Optional[_Iterable[str]] = ...) -> None: ...

class FindProtectedResponse(_message.Message):
    __slots__ = ("protected",)
    PROTECTED_FIELD_NUMBER: _ClassVar[int]
    protected: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, protected: _Optional[_Iterable[str]] = ...) -> None: ...

class GetDriftRequest(_message.Message):
    __slots__ = ("site", "model")
    SITE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    site: str
    model: str
    def __init__(self, site: _Optional[str] = ..., model: _Optional[str] = ...) -> None: ...

class GetDriftResponse(_message.Message):
    __slots__ = ("days",)
    DAYS_FIELD_NUMBER: _ClassVar[int]
    days: _containers.RepeatedCompositeFieldContainer[DriftDay]
    def __init__(self, days: _Optional[_Iterable[_Union[DriftDay, _Mapping]]] = ...) -> None: ...

class DriftDay(_message.Message):
    __slots__ = ("day", "rows", "outside")
    DAY_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    day: str
    rows: int
    outside: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, day: _Optional[str] = ..., rows: _Optional[int] = ..., outside: _Optional[_Iterable[int]] = ...) -> None: ...

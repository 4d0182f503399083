import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Allowance(_message.Message):
    __slots__ = ("id", "source", "target", "categories", "reason", "expires", "added_by", "added_at", "expired", "suppressed_incidents", "suppressed_packets", "last_suppressed")
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_FIELD_NUMBER: _ClassVar[int]
    ADDED_BY_FIELD_NUMBER: _ClassVar[int]
    ADDED_AT_FIELD_NUMBER: _ClassVar[int]
    EXPIRED_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSED_INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSED_PACKETS_FIELD_NUMBER: _ClassVar[int]
    LAST_SUPPRESSED_FIELD_NUMBER: _ClassVar[int]
    id: str
    source: str
    target: str
    categories: _containers.RepeatedScalarFieldContainer[str]
    reason: str
    expires: _timestamp_pb2.Timestamp
    added_by: str
    added_at: _timestamp_pb2.Timestamp
    expired: bool
    suppressed_incidents: int
    suppressed_packets: int
    last_suppressed: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[str] = ..., source: _Optional[str] = ..., target: _Optional[str] = ..., categories: _Optional[_Iterable[str]] = ..., reason: _Optional[str] = ..., expires: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., added_by: _Optional[str] = ..., added_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expired: _Optional[bool] = ..., suppressed_incidents: _Optional[int] = ..., suppressed_packets: _Optional[int] = ..., last_suppressed: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ListAllowancesRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class ListAllowancesResponse(_message.Message):
    __slots__ = ("allowances",)
    ALLOWANCES_FIELD_NUMBER: _ClassVar[int]
    allowances: _containers.RepeatedCompositeFieldContainer[Allowance]
    def __init__(self, allowances: _Optional[_Iterable[_Union[Allowance, _Mapping]]] = ...) -> None: ...

class AddAllowancesRequest(_message.Message):
    __slots__ = ("site", "by", "allowances")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    ALLOWANCES_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    allowances: _containers.RepeatedCompositeFieldContainer[Allowance]
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ..., allowances: _Optional[_Iterable[_Union[Allowance, _Mapping]]] = ...) -> None: ...

class AddAllowancesResponse(_message.Message):
    __slots__ = ("allowances",)
    ALLOWANCES_FIELD_NUMBER: _ClassVar[int]
    allowances: _containers.RepeatedCompositeFieldContainer[Allowance]
    def __init__(self, allowances: _Optional[_Iterable[_Union[Allowance, _Mapping]]] = ...) -> None: ...

class RemoveAllowanceRequest(_message.Message):
    __slots__ = ("site", "by", "id")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    id: str
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class RemoveAllowanceResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

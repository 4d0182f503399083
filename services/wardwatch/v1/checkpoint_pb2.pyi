from wardwatch.v1 import likelihood_pb2 as _likelihood_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StreamCheckpoint(_message.Message):
    __slots__ = ("step", "reached", "newest", "watcher", "cases")
    STEP_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIELD_NUMBER: _ClassVar[int]
    WATCHER_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    step: int
    reached: int
    newest: int
    watcher: bytes
    cases: _containers.RepeatedCompositeFieldContainer[_likelihood_pb2.Case]
    def __init__(self, step: _Optional[int] = ..., reached: _Optional[int] = ..., newest: _Optional[int] = ..., watcher: _Optional[bytes] = ..., cases: _Optional[_Iterable[_Union[_likelihood_pb2.Case, _Mapping]]] = ...) -> None: ...

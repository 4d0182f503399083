from wardwatch.v1 import blocks_pb2 as _blocks_pb2
from wardwatch.v1 import detector_pb2 as _detector_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WeighRequest(_message.Message):
    __slots__ = ("site", "model", "rows", "outputs")
    class OutputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _detector_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_detector_pb2.Tensor, _Mapping]] = ...) -> None: ...
    SITE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    site: str
    model: str
    rows: _detector_pb2.Tensor
    outputs: _containers.MessageMap[str, _detector_pb2.Tensor]
    def __init__(self, site: _Optional[str] = ..., model: _Optional[str] = ..., rows: _Optional[_Union[_detector_pb2.Tensor, _Mapping]] = ..., outputs: _Optional[_Mapping[str, _detector_pb2.Tensor]] = ...) -> None: ...

class WeighResponse(_message.Message):
    __slots__ = ("probabilities",)
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    probabilities: _detector_pb2.Tensor
    def __init__(self, probabilities: _Optional[_Union[_detector_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Case(_message.Message):
    __slots__ = ("key", "flagged", "content")
    KEY_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    flagged: int
    content: bytes
    def __init__(self, key: _Optional[str] = ..., flagged: _Optional[int] = ..., content: _Optional[bytes] = ...) -> None: ...

class GroupRequest(_message.Message):
    __slots__ = ("model", "findings", "cases", "site")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    model: str
    findings: bytes
    cases: _containers.RepeatedCompositeFieldContainer[Case]
    site: str
    def __init__(self, model: _Optional[str] = ..., findings: _Optional[bytes] = ..., cases: _Optional[_Iterable[_Union[Case, _Mapping]]] = ..., site: _Optional[str] = ...) -> None: ...

class GroupResponse(_message.Message):
    __slots__ = ("cases", "screenings")
    CASES_FIELD_NUMBER: _ClassVar[int]
    SCREENINGS_FIELD_NUMBER: _ClassVar[int]
    cases: _containers.RepeatedCompositeFieldContainer[Case]
    screenings: _containers.RepeatedCompositeFieldContainer[Screening]
    def __init__(self, cases: _Optional[_Iterable[_Union[Case, _Mapping]]] = ..., screenings: _Optional[_Iterable[_Union[Screening, _Mapping]]] = ...) -> None: ...

class Screening(_message.Message):
    __slots__ = ("suppression", "suspects", "rows")
    SUPPRESSION_FIELD_NUMBER: _ClassVar[int]
    SUSPECTS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    suppression: Suppression
    suspects: _containers.RepeatedCompositeFieldContainer[Suspect]
    rows: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, suppression: _Optional[_Union[Suppression, _Mapping]] = ..., suspects: _Optional[_Iterable[_Union[Suspect, _Mapping]]] = ..., rows: _Optional[_Iterable[int]] = ...) -> None: ...

class Suppression(_message.Message):
    __slots__ = ("allowance", "case", "packets")
    ALLOWANCE_FIELD_NUMBER: _ClassVar[int]
    CASE_FIELD_NUMBER: _ClassVar[int]
    PACKETS_FIELD_NUMBER: _ClassVar[int]
    allowance: str
    case: str
    packets: int
    def __init__(self, allowance: _Optional[str] = ..., case: _Optional[str] = ..., packets: _Optional[int] = ...) -> None: ...

class Suspect(_message.Message):
    __slots__ = ("scope", "proven", "inside")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    PROVEN_FIELD_NUMBER: _ClassVar[int]
    INSIDE_FIELD_NUMBER: _ClassVar[int]
    scope: _blocks_pb2.Scope
    proven: bool
    inside: bool
    def __init__(self, scope: _Optional[_Union[_blocks_pb2.Scope, _Mapping]] = ..., proven: _Optional[bool] = ..., inside: _Optional[bool] = ...) -> None: ...

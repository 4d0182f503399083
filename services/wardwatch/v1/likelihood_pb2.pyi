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
    __slots__ = ("model", "findings", "cases")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    model: str
    findings: bytes
    cases: _containers.RepeatedCompositeFieldContainer[Case]
    def __init__(self, model: _Optional[str] = ..., findings: _Optional[bytes] = ..., cases: _Optional[_Iterable[_Union[Case, _Mapping]]] = ...) -> None: ...

class GroupResponse(_message.Message):
    __slots__ = ("cases",)
    CASES_FIELD_NUMBER: _ClassVar[int]
    cases: _containers.RepeatedCompositeFieldContainer[Case]
    def __init__(self, cases: _Optional[_Iterable[_Union[Case, _Mapping]]] = ...) -> None: ...

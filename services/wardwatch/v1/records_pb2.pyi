from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ScoreRecordsRequest(_message.Message):
    __slots__ = ("site", "slot", "columns")
    SITE_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    site: str
    slot: str
    columns: _containers.RepeatedCompositeFieldContainer[RecordColumn]
    def __init__(self, site: _Optional[str] = ..., slot: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[RecordColumn, _Mapping]]] = ...) -> None: ...

class RecordColumn(_message.Message):
    __slots__ = ("name", "numbers", "texts")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    numbers: _containers.RepeatedScalarFieldContainer[float]
    texts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., numbers: _Optional[_Iterable[float]] = ..., texts: _Optional[_Iterable[str]] = ...) -> None: ...

class ScoreRecordsResponse(_message.Message):
    __slots__ = ("predictions", "likelihoods", "model")
    PREDICTIONS_FIELD_NUMBER: _ClassVar[int]
    LIKELIHOODS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    predictions: _containers.RepeatedScalarFieldContainer[str]
    likelihoods: _containers.RepeatedScalarFieldContainer[float]
    model: str
    def __init__(self, predictions: _Optional[_Iterable[str]] = ..., likelihoods: _Optional[_Iterable[float]] = ..., model: _Optional[str] = ...) -> None: ...

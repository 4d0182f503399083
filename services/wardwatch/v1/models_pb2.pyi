import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BundleInfo(_message.Message):
    __slots__ = ("model", "slot", "method", "pushed_by", "pushed_at", "serving")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    PUSHED_BY_FIELD_NUMBER: _ClassVar[int]
    PUSHED_AT_FIELD_NUMBER: _ClassVar[int]
    SERVING_FIELD_NUMBER: _ClassVar[int]
    model: str
    slot: str
    method: str
    pushed_by: str
    pushed_at: _timestamp_pb2.Timestamp
    serving: bool
    def __init__(self, model: _Optional[str] = ..., slot: _Optional[str] = ..., method: _Optional[str] = ..., pushed_by: _Optional[str] = ..., pushed_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., serving: _Optional[bool] = ...) -> None: ...

class PushBundleRequest(_message.Message):
    __slots__ = ("site", "slot", "content")
    SITE_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    site: str
    slot: str
    content: bytes
    def __init__(self, site: _Optional[str] = ..., slot: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class PushBundleResponse(_message.Message):
    __slots__ = ("bundle",)
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    bundle: BundleInfo
    def __init__(self, bundle: _Optional[_Union[BundleInfo, _Mapping]] = ...) -> None: ...

class ListBundlesRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class ListBundlesResponse(_message.Message):
    __slots__ = ("bundles",)
    BUNDLES_FIELD_NUMBER: _ClassVar[int]
    bundles: _containers.RepeatedCompositeFieldContainer[BundleInfo]
    def __init__(self, bundles: _Optional[_Iterable[_Union[BundleInfo, _Mapping]]] = ...) -> None: ...

class PromoteBundleRequest(_message.Message):
    __slots__ = ("site", "model", "by")
    SITE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    site: str
    model: str
    by: str
    def __init__(self, site: _Optional[str] = ..., model: _Optional[str] = ..., by: _Optional[str] = ...) -> None: ...

class PromoteBundleResponse(_message.Message):
    __slots__ = ("bundle",)
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    bundle: BundleInfo
    def __init__(self, bundle: _Optional[_Union[BundleInfo, _Mapping]] = ...) -> None: ...

class RollBackRequest(_message.Message):
    __slots__ = ("site", "slot", "by")
    SITE_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    site: str
    slot: str
    by: str
    def __init__(self, site: _Optional[str] = ..., slot: _Optional[str] = ..., by: _Optional[str] = ...) -> None: ...

class RollBackResponse(_message.Message):
    __slots__ = ("bundle",)
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    bundle: BundleInfo
    def __init__(self, bundle: _Optional[_Union[BundleInfo, _Mapping]] = ...) -> None: ...

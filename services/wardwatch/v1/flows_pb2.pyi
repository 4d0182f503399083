import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SendFlowsRequest(_message.Message):
    __slots__ = ("open", "batch", "poll")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    POLL_FIELD_NUMBER: _ClassVar[int]
    open: OpenStream
    batch: FlowBatch
    poll: Poll
    def __init__(self, open: _Optional[_Union[OpenStream, _Mapping]] = ..., batch: _Optional[_Union[FlowBatch, _Mapping]] = ..., poll: _Optional[_Union[Poll, _Mapping]] = ...) -> None: ...

class OpenStream(_message.Message):
    __slots__ = ("stream", "epoch", "oldest", "ordered")
    STREAM_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    OLDEST_FIELD_NUMBER: _ClassVar[int]
    ORDERED_FIELD_NUMBER: _ClassVar[int]
    stream: str
    epoch: str
    oldest: int
    ordered: bool
    def __init__(self, stream: _Optional[str] = ..., epoch: _Optional[str] = ..., oldest: _Optional[int] = ..., ordered: _Optional[bool] = ...) -> None: ...

class FlowBatch(_message.Message):
    __slots__ = ("sequence", "flows", "columns", "complete_before", "last", "traceparent", "dropped_packets")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    FLOWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_BEFORE_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    DROPPED_PACKETS_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    flows: _containers.RepeatedCompositeFieldContainer[Flow]
    columns: _containers.RepeatedCompositeFieldContainer[FlowColumn]
    complete_before: _timestamp_pb2.Timestamp
    last: bool
    traceparent: str
    dropped_packets: int
    def __init__(self, sequence: _Optional[int] = ..., flows: _Optional[_Iterable[_Union[Flow, _Mapping]]] = ..., columns: _Optional[_Iterable[_Union[FlowColumn, _Mapping]]] = ..., complete_before: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last: _Optional[bool] = ..., traceparent: _Optional[str] = ..., dropped_packets: _Optional[int] = ...) -> None: ...

class Flow(_message.Message):
    __slots__ = ("time", "duration", "src_ip", "dst_ip", "src_port", "dst_port", "protocol", "src_packets", "dst_packets", "src_bytes", "dst_bytes", "src_payload", "dst_payload", "src_mac", "dst_mac", "established", "refused", "continued")
    TIME_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    SRC_IP_FIELD_NUMBER: _ClassVar[int]
    DST_IP_FIELD_NUMBER: _ClassVar[int]
    SRC_PORT_FIELD_NUMBER: _ClassVar[int]
    DST_PORT_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    SRC_PACKETS_FIELD_NUMBER: _ClassVar[int]
    DST_PACKETS_FIELD_NUMBER: _ClassVar[int]
    SRC_BYTES_FIELD_NUMBER: _ClassVar[int]
    DST_BYTES_FIELD_NUMBER: _ClassVar[int]
    SRC_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    DST_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    SRC_MAC_FIELD_NUMBER: _ClassVar[int]
    DST_MAC_FIELD_NUMBER: _ClassVar[int]
    ESTABLISHED_FIELD_NUMBER: _ClassVar[int]
    REFUSED_FIELD_NUMBER: _ClassVar[int]
    CONTINUED_FIELD_NUMBER: _ClassVar[int]
    time: _timestamp_pb2.Timestamp
    duration: float
    src_ip: str
    dst_ip: str
    src_port: int
    dst_port: int
    protocol: int
    src_packets: int
    dst_packets: int
    src_bytes: int
    dst_bytes: int
    src_payload: int
    dst_payload: int
    src_mac: str
    dst_mac: str
    established: bool
    refused: bool
    continued: bool
    def __init__(self, time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., duration: _Optional[float] = ..., src_ip: _Optional[str] = ..., dst_ip: _Optional[str] = ..., src_port: _Optional[int] = ..., dst_port: _Optional[int] = ..., protocol: _Optional[int] = ..., src_packets: _Optional[int] = ..., dst_packets: _Optional[int] = ..., src_bytes: _Optional[int] = ..., dst_bytes: _Optional[int] = ..., src_payload: _Optional[int] = ..., dst_payload: _Optional[int] = ..., src_mac: _Optional[str] = ..., dst_mac: _Optional[str] = ..., established: _Optional[bool] = ..., refused: _Optional[bool] = ..., continued: _Optional[bool] = ...) -> None: ...

class FlowColumn(_message.Message):
    __slots__ = ("name", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    values: bytes
    def __init__(self, name: _Optional[str] = ..., values: _Optional[bytes] = ...) -> None: ...

class Poll(_message.Message):
    __slots__ = ("checkpoint",)
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    checkpoint: bool
    def __init__(self, checkpoint: _Optional[bool] = ...) -> None: ...

class SendFlowsResponse(_message.Message):
    __slots__ = ("stored", "checkpoint", "finished", "time")
    STORED_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    stored: int
    checkpoint: int
    finished: bool
    time: _timestamp_pb2.Timestamp
    def __init__(self, stored: _Optional[int] = ..., checkpoint: _Optional[int] = ..., finished: _Optional[bool] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

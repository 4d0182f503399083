import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from wardwatch.v1 import devices_pb2 as _devices_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DeviceChange(_message.Message):
    __slots__ = ("ip", "name", "location", "criticality", "protected")
    IP_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    CRITICALITY_FIELD_NUMBER: _ClassVar[int]
    PROTECTED_FIELD_NUMBER: _ClassVar[int]
    ip: str
    name: str
    location: str
    criticality: str
    protected: bool
    def __init__(self, ip: _Optional[str] = ..., name: _Optional[str] = ..., location: _Optional[str] = ..., criticality: _Optional[str] = ..., protected: _Optional[bool] = ...) -> None: ...

class UpdateDevicesRequest(_message.Message):
    __slots__ = ("site", "changes", "by")
    SITE_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    site: str
    changes: _containers.RepeatedCompositeFieldContainer[DeviceChange]
    by: str
    def __init__(self, site: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[DeviceChange, _Mapping]]] = ..., by: _Optional[str] = ...) -> None: ...

class UpdateDevicesResponse(_message.Message):
    __slots__ = ("added", "changed", "unchanged")
    ADDED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    added: int
    changed: int
    unchanged: int
    def __init__(self, added: _Optional[int] = ..., changed: _Optional[int] = ..., unchanged: _Optional[int] = ...) -> None: ...

class GetDeviceRequest(_message.Message):
    __slots__ = ("site", "ip")
    SITE_FIELD_NUMBER: _ClassVar[int]
    IP_FIELD_NUMBER: _ClassVar[int]
    site: str
    ip: str
    def __init__(self, site: _Optional[str] = ..., ip: _Optional[str] = ...) -> None: ...

class GetDeviceResponse(_message.Message):
    __slots__ = ("device", "links", "link_count")
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    LINK_COUNT_FIELD_NUMBER: _ClassVar[int]
    device: _devices_pb2.Device
    links: _containers.RepeatedCompositeFieldContainer[Link]
    link_count: int
    def __init__(self, device: _Optional[_Union[_devices_pb2.Device, _Mapping]] = ..., links: _Optional[_Iterable[_Union[Link, _Mapping]]] = ..., link_count: _Optional[int] = ...) -> None: ...

class Link(_message.Message):
    __slots__ = ("client", "server", "protocol", "port", "first_seen", "last_seen")
    CLIENT_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    FIRST_SEEN_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_FIELD_NUMBER: _ClassVar[int]
    client: str
    server: str
    protocol: str
    port: int
    first_seen: _timestamp_pb2.Timestamp
    last_seen: _timestamp_pb2.Timestamp
    def __init__(self, client: _Optional[str] = ..., server: _Optional[str] = ..., protocol: _Optional[str] = ..., port: _Optional[int] = ..., first_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class CountDevicesRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class CountDevicesResponse(_message.Message):
    __slots__ = ("devices", "learning", "unprotected", "unrated", "critical")
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    LEARNING_FIELD_NUMBER: _ClassVar[int]
    UNPROTECTED_FIELD_NUMBER: _ClassVar[int]
    UNRATED_FIELD_NUMBER: _ClassVar[int]
    CRITICAL_FIELD_NUMBER: _ClassVar[int]
    devices: int
    learning: int
    unprotected: int
    unrated: int
    critical: int
    def __init__(self, devices: _Optional[int] = ..., learning: _Optional[int] = ..., unprotected: _Optional[int] = ..., unrated: _Optional[int] = ..., critical: _Optional[int] = ...) -> None: ...

class ListServersRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class ListServersResponse(_message.Message):
    __slots__ = ("servers",)
    SERVERS_FIELD_NUMBER: _ClassVar[int]
    servers: _containers.RepeatedCompositeFieldContainer[Server]
    def __init__(self, servers: _Optional[_Iterable[_Union[Server, _Mapping]]] = ...) -> None: ...

class Server(_message.Message):
    __slots__ = ("ip", "protocol", "port", "clients")
    IP_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    CLIENTS_FIELD_NUMBER: _ClassVar[int]
    ip: str
    protocol: str
    port: int
    clients: int
    def __init__(self, ip: _Optional[str] = ..., protocol: _Optional[str] = ..., port: _Optional[int] = ..., clients: _Optional[int] = ...) -> None: ...

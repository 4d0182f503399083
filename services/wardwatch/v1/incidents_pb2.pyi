import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Incident(_message.Message):
    __slots__ = ("id", "site", "category", "severity", "likelihood", "first_seen", "last_seen", "packets", "sources", "source_count", "targets", "target_count", "ports", "summary", "evidence", "techniques", "model", "revision", "status", "assignee", "verdict", "comments", "upload")
    ID_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    LIKELIHOOD_FIELD_NUMBER: _ClassVar[int]
    FIRST_SEEN_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_FIELD_NUMBER: _ClassVar[int]
    PACKETS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    SOURCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    TARGET_COUNT_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    TECHNIQUES_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ASSIGNEE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    COMMENTS_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    id: str
    site: str
    category: str
    severity: str
    likelihood: float
    first_seen: _timestamp_pb2.Timestamp
    last_seen: _timestamp_pb2.Timestamp
    packets: int
    sources: _containers.RepeatedCompositeFieldContainer[Party]
    source_count: int
    targets: _containers.RepeatedCompositeFieldContainer[Party]
    target_count: int
    ports: _containers.RepeatedScalarFieldContainer[int]
    summary: str
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    techniques: _containers.RepeatedScalarFieldContainer[str]
    model: str
    revision: int
    status: str
    assignee: str
    verdict: str
    comments: _containers.RepeatedCompositeFieldContainer[Comment]
    upload: str
    def __init__(self, id: _Optional[str] = ..., site: _Optional[str] = ..., category: _Optional[str] = ..., severity: _Optional[str] = ..., likelihood: _Optional[float] = ..., first_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., packets: _Optional[int] = ..., sources: _Optional[_Iterable[_Union[Party, _Mapping]]] = ..., source_count: _Optional[int] = ..., targets: _Optional[_Iterable[_Union[Party, _Mapping]]] = ..., target_count: _Optional[int] = ..., ports: _Optional[_Iterable[int]] = ..., summary: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., techniques: _Optional[_Iterable[str]] = ..., model: _Optional[str] = ..., revision: _Optional[int] = ..., status: _Optional[str] = ..., assignee: _Optional[str] = ..., verdict: _Optional[str] = ..., comments: _Optional[_Iterable[_Union[Comment, _Mapping]]] = ..., upload: _Optional[str] = ...) -> None: ...

class Comment(_message.Message):
    __slots__ = ("by", "at", "text")
    BY_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    by: str
    at: _timestamp_pb2.Timestamp
    text: str
    def __init__(self, by: _Optional[str] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., text: _Optional[str] = ...) -> None: ...

class Party(_message.Message):
    __slots__ = ("ip", "mac")
    IP_FIELD_NUMBER: _ClassVar[int]
    MAC_FIELD_NUMBER: _ClassVar[int]
    ip: str
    mac: str
    def __init__(self, ip: _Optional[str] = ..., mac: _Optional[str] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("feature", "value", "usual", "text")
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    USUAL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    feature: str
    value: float
    usual: float
    text: str
    def __init__(self, feature: _Optional[str] = ..., value: _Optional[float] = ..., usual: _Optional[float] = ..., text: _Optional[str] = ...) -> None: ...

class ListIncidentsRequest(_message.Message):
    __slots__ = ("site", "page_size", "page_token", "min_severity", "since", "verdict")
    SITE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MIN_SEVERITY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    site: str
    page_size: int
    page_token: str
    min_severity: str
    since: _timestamp_pb2.Timestamp
    verdict: str
    def __init__(self, site: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., min_severity: _Optional[str] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., verdict: _Optional[str] = ...) -> None: ...

class ListIncidentsResponse(_message.Message):
    __slots__ = ("incidents", "next_page_token", "cursor")
    INCIDENTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    incidents: _containers.RepeatedCompositeFieldContainer[Incident]
    next_page_token: str
    cursor: int
    def __init__(self, incidents: _Optional[_Iterable[_Union[Incident, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., cursor: _Optional[int] = ...) -> None: ...

class GetIncidentRequest(_message.Message):
    __slots__ = ("site", "id")
    SITE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    site: str
    id: str
    def __init__(self, site: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class GetIncidentResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: Incident
    def __init__(self, incident: _Optional[_Union[Incident, _Mapping]] = ...) -> None: ...

class WatchIncidentsRequest(_message.Message):
    __slots__ = ("site", "cursor", "min_severity")
    SITE_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    MIN_SEVERITY_FIELD_NUMBER: _ClassVar[int]
    site: str
    cursor: int
    min_severity: str
    def __init__(self, site: _Optional[str] = ..., cursor: _Optional[int] = ..., min_severity: _Optional[str] = ...) -> None: ...

class WatchIncidentsResponse(_message.Message):
    __slots__ = ("incident", "cursor")
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    incident: Incident
    cursor: int
    def __init__(self, incident: _Optional[_Union[Incident, _Mapping]] = ..., cursor: _Optional[int] = ...) -> None: ...

class TriageIncidentRequest(_message.Message):
    __slots__ = ("site", "id", "status", "verdict", "assignee", "comment", "by")
    SITE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    ASSIGNEE_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    site: str
    id: str
    status: str
    verdict: str
    assignee: str
    comment: str
    by: str
    def __init__(self, site: _Optional[str] = ..., id: _Optional[str] = ..., status: _Optional[str] = ..., verdict: _Optional[str] = ..., assignee: _Optional[str] = ..., comment: _Optional[str] = ..., by: _Optional[str] = ...) -> None: ...

class TriageIncidentResponse(_message.Message):
    __slots__ = ("incident",)
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    incident: Incident
    def __init__(self, incident: _Optional[_Union[Incident, _Mapping]] = ...) -> None: ...

import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Scope(_message.Message):
    __slots__ = ("source", "targets", "protocol", "ports")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    source: str
    targets: _containers.RepeatedScalarFieldContainer[str]
    protocol: str
    ports: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, source: _Optional[str] = ..., targets: _Optional[_Iterable[str]] = ..., protocol: _Optional[str] = ..., ports: _Optional[_Iterable[int]] = ...) -> None: ...

class Block(_message.Message):
    __slots__ = ("id", "state", "scope", "description", "rule", "incident", "reason", "note", "protected", "proven", "seconds", "proposed_by", "approved_by", "ended_by", "proposed_at", "started_at", "expires_at", "ended_at", "gateways")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    PROTECTED_FIELD_NUMBER: _ClassVar[int]
    PROVEN_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    PROPOSED_BY_FIELD_NUMBER: _ClassVar[int]
    APPROVED_BY_FIELD_NUMBER: _ClassVar[int]
    ENDED_BY_FIELD_NUMBER: _ClassVar[int]
    PROPOSED_AT_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    GATEWAYS_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: str
    scope: Scope
    description: str
    rule: str
    incident: str
    reason: str
    note: str
    protected: bool
    proven: bool
    seconds: int
    proposed_by: str
    approved_by: str
    ended_by: str
    proposed_at: _timestamp_pb2.Timestamp
    started_at: _timestamp_pb2.Timestamp
    expires_at: _timestamp_pb2.Timestamp
    ended_at: _timestamp_pb2.Timestamp
    gateways: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., state: _Optional[str] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., description: _Optional[str] = ..., rule: _Optional[str] = ..., incident: _Optional[str] = ..., reason: _Optional[str] = ..., note: _Optional[str] = ..., protected: _Optional[bool] = ..., proven: _Optional[bool] = ..., seconds: _Optional[int] = ..., proposed_by: _Optional[str] = ..., approved_by: _Optional[str] = ..., ended_by: _Optional[str] = ..., proposed_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., started_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expires_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., ended_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., gateways: _Optional[_Iterable[str]] = ...) -> None: ...

class BlockPolicy(_message.Message):
    __slots__ = ("mode", "max_active", "seconds", "evidence_seconds", "never_block")
    MODE_FIELD_NUMBER: _ClassVar[int]
    MAX_ACTIVE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    NEVER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    mode: str
    max_active: int
    seconds: int
    evidence_seconds: int
    never_block: _containers.RepeatedCompositeFieldContainer[NeverBlock]
    def __init__(self, mode: _Optional[str] = ..., max_active: _Optional[int] = ..., seconds: _Optional[int] = ..., evidence_seconds: _Optional[int] = ..., never_block: _Optional[_Iterable[_Union[NeverBlock, _Mapping]]] = ...) -> None: ...

class NeverBlock(_message.Message):
    __slots__ = ("network", "reason")
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    network: str
    reason: str
    def __init__(self, network: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class Gateway(_message.Message):
    __slots__ = ("name", "heard_at", "in_step", "problem")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HEARD_AT_FIELD_NUMBER: _ClassVar[int]
    IN_STEP_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    name: str
    heard_at: _timestamp_pb2.Timestamp
    in_step: bool
    problem: str
    def __init__(self, name: _Optional[str] = ..., heard_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., in_step: _Optional[bool] = ..., problem: _Optional[str] = ...) -> None: ...

class ListBlocksRequest(_message.Message):
    __slots__ = ("site", "page_size", "page_token", "states", "incident")
    SITE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    site: str
    page_size: int
    page_token: str
    states: _containers.RepeatedScalarFieldContainer[str]
    incident: str
    def __init__(self, site: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., states: _Optional[_Iterable[str]] = ..., incident: _Optional[str] = ...) -> None: ...

class ListBlocksResponse(_message.Message):
    __slots__ = ("blocks", "next_page_token")
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    blocks: _containers.RepeatedCompositeFieldContainer[Block]
    next_page_token: str
    def __init__(self, blocks: _Optional[_Iterable[_Union[Block, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetBlockRequest(_message.Message):
    __slots__ = ("site", "id")
    SITE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    site: str
    id: str
    def __init__(self, site: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class GetBlockResponse(_message.Message):
    __slots__ = ("block",)
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    block: Block
    def __init__(self, block: _Optional[_Union[Block, _Mapping]] = ...) -> None: ...

class ProposeBlockRequest(_message.Message):
    __slots__ = ("site", "by", "scope", "reason", "incident", "seconds")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    scope: Scope
    reason: str
    incident: str
    seconds: int
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., reason: _Optional[str] = ..., incident: _Optional[str] = ..., seconds: _Optional[int] = ...) -> None: ...

class ProposeBlockResponse(_message.Message):
    __slots__ = ("block",)
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    block: Block
    def __init__(self, block: _Optional[_Union[Block, _Mapping]] = ...) -> None: ...

class ApproveBlockRequest(_message.Message):
    __slots__ = ("site", "by", "id", "seconds")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    id: str
    seconds: int
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ..., id: _Optional[str] = ..., seconds: _Optional[int] = ...) -> None: ...

class ApproveBlockResponse(_message.Message):
    __slots__ = ("block",)
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    block: Block
    def __init__(self, block: _Optional[_Union[Block, _Mapping]] = ...) -> None: ...

class UndoBlockRequest(_message.Message):
    __slots__ = ("site", "by", "id")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    id: str
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class UndoBlockResponse(_message.Message):
    __slots__ = ("block",)
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    block: Block
    def __init__(self, block: _Optional[_Union[Block, _Mapping]] = ...) -> None: ...

class LiftAllBlocksRequest(_message.Message):
    __slots__ = ("site", "by")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ...) -> None: ...

class LiftAllBlocksResponse(_message.Message):
    __slots__ = ("lifted",)
    LIFTED_FIELD_NUMBER: _ClassVar[int]
    lifted: int
    def __init__(self, lifted: _Optional[int] = ...) -> None: ...

class GetBlockPolicyRequest(_message.Message):
    __slots__ = ("site",)
    SITE_FIELD_NUMBER: _ClassVar[int]
    site: str
    def __init__(self, site: _Optional[str] = ...) -> None: ...

class GetBlockPolicyResponse(_message.Message):
    __slots__ = ("policy", "gateways", "active", "proposed")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    GATEWAYS_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_FIELD_NUMBER: _ClassVar[int]
    PROPOSED_FIELD_NUMBER: _ClassVar[int]
    policy: BlockPolicy
    gateways: _containers.RepeatedCompositeFieldContainer[Gateway]
    active: int
    proposed: int
    def __init__(self, policy: _Optional[_Union[BlockPolicy, _Mapping]] = ..., gateways: _Optional[_Iterable[_Union[Gateway, _Mapping]]] = ..., active: _Optional[int] = ..., proposed: _Optional[int] = ...) -> None: ...

class UpdateBlockPolicyRequest(_message.Message):
    __slots__ = ("site", "by", "mode", "max_active", "seconds", "evidence_seconds", "add_never_block", "remove_never_block")
    SITE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    MAX_ACTIVE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    ADD_NEVER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    REMOVE_NEVER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    site: str
    by: str
    mode: str
    max_active: int
    seconds: int
    evidence_seconds: int
    add_never_block: _containers.RepeatedCompositeFieldContainer[NeverBlock]
    remove_never_block: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, site: _Optional[str] = ..., by: _Optional[str] = ..., mode: _Optional[str] = ..., max_active: _Optional[int] = ..., seconds: _Optional[int] = ..., evidence_seconds: _Optional[int] = ..., add_never_block: _Optional[_Iterable[_Union[NeverBlock, _Mapping]]] = ..., remove_never_block: _Optional[_Iterable[str]] = ...) -> None: ...

class UpdateBlockPolicyResponse(_message.Message):
    __slots__ = ("policy", "lifted")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    LIFTED_FIELD_NUMBER: _ClassVar[int]
    policy: BlockPolicy
    lifted: int
    def __init__(self, policy: _Optional[_Union[BlockPolicy, _Mapping]] = ..., lifted: _Optional[int] = ...) -> None: ...

class SyncBlocksRequest(_message.Message):
    __slots__ = ("host", "version", "problem")
    HOST_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    host: str
    version: int
    problem: str
    def __init__(self, host: _Optional[str] = ..., version: _Optional[int] = ..., problem: _Optional[str] = ...) -> None: ...

class SyncBlocksResponse(_message.Message):
    __slots__ = ("version", "blocks")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    version: int
    blocks: _containers.RepeatedCompositeFieldContainer[ActiveBlock]
    def __init__(self, version: _Optional[int] = ..., blocks: _Optional[_Iterable[_Union[ActiveBlock, _Mapping]]] = ...) -> None: ...

class ActiveBlock(_message.Message):
    __slots__ = ("scope", "seconds")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    scope: Scope
    seconds: int
    def __init__(self, scope: _Optional[_Union[Scope, _Mapping]] = ..., seconds: _Optional[int] = ...) -> None: ...

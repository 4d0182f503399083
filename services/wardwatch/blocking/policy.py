"""A site's rules for blocking, and what they forbid."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from wardwatch.networks import Network, network_of, network_text
from wardwatch.reasons import checked_reason
from wardwatch.v1 import blocks_pb2 as pb
from wardwatch_models.errors import InputError

OBSERVE, APPROVE, ENFORCE = MODES = ("observe", "approve", "enforce")
MAX_ACTIVE, MAX_NEVER = 1000, 1000
MAX_SECONDS = 7 * 86_400


def checked_seconds(seconds: int) -> int:
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"seconds: a block lasts from 1 second to {MAX_SECONDS // 86_400} days")
    return seconds


def _network(text: str) -> str:
    try:
        return network_text(network_of(text))
    except ValueError:
        raise InputError(f"never_block: {text[:60]!r} is not an address or a subnet such as 10.0.4.0/24") from None


@dataclass(frozen=True)
class Policy:
    mode: str = OBSERVE
    max_active: int = 50
    seconds: int = 3600
    evidence_seconds: int = 300
    never_block: dict[str, str] = field(default_factory=dict)  # reasons, by network

    def changed(self, request: pb.UpdateBlockPolicyRequest) -> Self:
        given: dict[str, Any] = {name: getattr(request, name) for name in _SETTABLE if request.HasField(name)}
        never = dict(self.never_block)
        for network in map(_network, request.remove_never_block):
            if never.pop(network, None) is None:
                raise InputError(f"never_block: {network} is not listed")
        never |= {_network(entry.network): checked_reason(entry.reason) for entry in request.add_never_block}
        policy = replace(self, never_block=never, **given)
        checked_seconds(policy.seconds)
        if policy.mode not in MODES:
            raise InputError(f"mode: one of {', '.join(MODES)}")
        if policy.max_active > MAX_ACTIVE:
            raise InputError(f"max_active: at most {MAX_ACTIVE:,}")
        if len(never) > MAX_NEVER:
            raise InputError(f"never_block: at most {MAX_NEVER:,} entries")
        return policy

    def message(self) -> pb.BlockPolicy:
        never = [pb.NeverBlock(network=network, reason=reason) for network, reason in self.never_block.items()]
        return pb.BlockPolicy(never_block=never, **{name: getattr(self, name) for name in _SETTABLE})

    @cached_property
    def _never(self) -> list[Network]:
        return list(map(network_of, self.never_block))

    def exemption(self, source: str) -> str:
        """Why nobody may block this source, if that is so."""
        address = network_of(source).network_address
        spared = next((network_text(network) for network in self._never if address in network), None)
        return f"{source} is on the never-block list: {self.never_block[spared]}" if spared else ""

    def obstacle(self, active: int) -> str:
        """Why no further block may start, if that is so."""
        if self.mode == OBSERVE:
            return "blocking is in observe mode"
        return f"the site has its limit of {self.max_active:,} active blocks" if active >= self.max_active else ""

    def need_of_person(self, protected: bool, proven: bool, last_seen: datetime, now: datetime) -> str:
        """Why Wardwatch may not start a block by itself, if that is so."""
        if protected:
            return "the source is a protected device"
        if not proven:
            return "the source address could be forged"
        if 0 < self.evidence_seconds < abs((now - last_seen).total_seconds()):
            return f"the attack was not seen in the last {self.evidence_seconds:,} s, or a clock is wrong"
        return "" if self.mode == ENFORCE else f"blocking is in {self.mode} mode"


_SETTABLE = ("mode", "max_active", "seconds", "evidence_seconds")

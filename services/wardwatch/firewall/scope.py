"""The packets that a block drops."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from wardwatch.networks import network_of
from wardwatch.v1 import blocks_pb2 as pb
from wardwatch_models.errors import InputError

MAX_LISTED = 4  # targets, and ports


def _address(field: str, text: str) -> str:
    """Written anew from its number, so that none of the caller's text reaches a rule."""
    with suppress(ValueError):
        if (network := network_of(text)).num_addresses == 1:
            return str(network.network_address)
    raise InputError(f"{field}: {text[:60]!r} is not one IPv4 or IPv6 address")


def _listed(words: Iterable[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


@dataclass(frozen=True)
class Scope:
    source: str
    targets: tuple[str, ...] = ()  # any if empty
    protocol: str = ""  # tcp or udp, together with `ports`
    ports: tuple[int, ...] = ()

    @classmethod
    def checked(cls, source: str, targets: Iterable[str] = (), protocol: str = "", ports: Iterable[int] = ()) -> Self:
        targets, ports, protocol = set(targets), set(ports), protocol.strip().lower()
        if max(len(targets), len(ports)) > MAX_LISTED:
            raise InputError(f"scope: at most {MAX_LISTED} targets and {MAX_LISTED} ports; name none to block all")
        source, targets = _address("source", source), {_address("targets", target) for target in targets}
        host = network_of(source)
        if host.is_unspecified or host.is_multicast or host.is_loopback or source == "255.255.255.255":
            raise InputError(f"source: no host sends from {source} through a gateway")
        if any(network_of(target).version != host.version for target in targets):
            raise InputError(f"targets: an IPv{host.version} source reaches only IPv{host.version} targets")
        if protocol not in (("tcp", "udp") if ports else ("",)):
            raise InputError("protocol: give tcp or udp together with ports, or neither")
        if not all(0 <= port <= 65535 for port in ports):
            raise InputError("ports: each is from 0 to 65535")
        return cls(source, tuple(sorted(targets)), protocol, tuple(sorted(ports)))

    @classmethod
    def of(cls, message: pb.Scope) -> Self:
        return cls.checked(message.source, message.targets, message.protocol, message.ports)

    def message(self) -> pb.Scope:
        return pb.Scope(**vars(self))

    def covers(self, other: "Scope") -> bool:
        targets = not self.targets or (other.targets and set(other.targets) <= set(self.targets))
        ports = not self.ports or (self.protocol == other.protocol and set(other.ports) <= set(self.ports))
        return bool(self.source == other.source and targets and ports)

    def __str__(self) -> str:
        ports = f"port{'s' * (len(self.ports) > 1)} {_listed(self.ports)} on " if self.ports else ""
        targets = _listed(self.targets) if self.targets else "any address"
        return f"{self.protocol.upper() or 'Everything'} from {self.source} to {ports}{targets}"

"""Who could be blocked for a case, how narrowly, and whether the evidence could have been forged."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address, ip_network

from wardwatch.firewall.scope import MAX_LISTED, Scope
from wardwatch.likelihood.cases import Case
from wardwatch.traffic.addresses import ip_text
from wardwatch.traffic.records import TCP, UDP, Records
from wardwatch_models.errors import InputError

_MAIN = 0.2  # of a case's packets, above which a source is worth blocking: never one of a crowd
_STRAY = 0.02  # of a case's packets, below which a target or port merely happened to be there
_NEIGHBOURHOOD = {4: 16, 6: 48}  # prefix lengths within which two addresses are taken for one organisation's


@dataclass(frozen=True)
class Suspect:
    scope: Scope
    proven: bool
    inside: bool  # The traffic shows it to be the hospital's own, whatever its address.


def _chief(values: Records, packets: Records) -> Records:
    """The few values that have nearly all the packets, or none if there are no such few."""
    is_chief = packets >= _STRAY * packets.sum()
    is_enough = is_chief.sum() <= MAX_LISTED and packets[is_chief].sum() >= 0.9 * packets.sum()
    return values[is_chief & is_enough]


def _is_neighbour(source: str, target: str) -> bool:
    address = ip_address(source)
    return ip_address(target) in ip_network((address, _NEIGHBOURHOOD[address.version]), strict=False)


def suspects_of(case: Case) -> Iterator[Suspect]:
    if case.family_name == "spoofing":  # ARP crosses no gateway, and its address is the victim's.
        return
    targets = [ip_text(hi, lo) for hi, lo in _chief(case.targets, case.targets["packets"])[["hi", "lo"]].tolist()]
    busiest = ip_text(*case.targets[["hi", "lo"]][case.targets["packets"].argmax()])
    protocols, ports = _chief(*case.protocols).tolist(), _chief(*case.ports).tolist()
    protocol = {TCP: "tcp", UDP: "udp"}.get(protocols[0], "") if len(protocols) == 1 and ports else ""
    # A forged flood sweeps its victim's busy clients into the case, so the whole case must hold as well.
    is_sound = case.sources["handshake"].sum() > 0
    for source in case.sources[case.sources["packets"] > _MAIN * case.packets]:
        address = ip_text(source["hi"], source["lo"])
        inside = source["mac"] > 0 or case.family_name == "exfiltration" or _is_neighbour(address, busiest)
        reachable = [target for target in targets if (":" in target) == (":" in address)]
        with suppress(InputError):  # 0.0.0.0 and the like name no host.
            scope = Scope.checked(address, reachable, protocol, ports if protocol else [])
            yield Suspect(scope, bool(is_sound and source["handshake"] > 0), bool(inside))

"""Blocks as nftables commands. The rules are fixed, and a block only adds elements to their sets."""

from collections.abc import Iterable, Iterator
from itertools import product

from wardwatch.firewall.scope import Scope

TABLE = "inet wardwatch"
REMOVAL = f"table {TABLE}\ndelete table {TABLE}\n"  # Declaring it first makes this work whether or not it exists.


def _set(version: int, has_target: bool, has_port: bool) -> str:
    return f"ipv{version}_source{'_target' * has_target}{'_port' * has_port}"


def _frame() -> Iterator[str]:
    yield f"add table {TABLE}"
    # Only what crosses the gateway, and before its own rules can accept an open connection into a fast path.
    yield f"add chain {TABLE} forward {{ type filter hook forward priority filter - 10; policy accept; }}"
    for (version, ip), target, port in product(((4, "ip"), (6, "ip6")), (False, True), (False, True)):
        name = _set(version, target, port)
        types = [f"ipv{version}_addr"] * (1 + target) + ["inet_proto", "inet_service"] * port
        keys = [f"{ip} saddr"] + [f"{ip} daddr"] * target + ["meta l4proto", "th dport"] * port
        yield f"add set {TABLE} {name} {{ type {' . '.join(types)}; flags timeout; }}"
        yield f"add rule {TABLE} forward {' . '.join(keys)} @{name} drop"


def _elements(scope: Scope) -> Iterator[str]:
    name = _set(6 if ":" in scope.source else 4, bool(scope.targets), bool(scope.ports))
    for target, port in product(scope.targets or [""], [f"{scope.protocol} . {port}" for port in scope.ports] or [""]):
        yield f"{name} {{ {' . '.join(filter(None, (scope.source, target, port)))}"


def additions(blocks: Iterable[tuple[Scope, int]]) -> list[str]:
    """The commands for scopes and their seconds. The kernel ends each element by itself."""
    longest = {element: s for scope, s in sorted(blocks, key=lambda block: block[1]) for element in _elements(scope)}
    # A timeout of 0 would mean for ever.
    return [f"add element {TABLE} {element} timeout {seconds}s }}" for element, seconds in longest.items() if seconds]


def ruleset(blocks: Iterable[tuple[Scope, int]]) -> str:
    """Replaces the whole table. nft applies a file as one transaction, so no packet meets it half built."""
    return REMOVAL + "".join(f"{line}\n" for line in (*_frame(), *additions(blocks)))

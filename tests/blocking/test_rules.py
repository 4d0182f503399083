"""Scopes, and what real nftables makes of them between namespaces."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.outside.namespaces import Network
from tests.outside.waiting import until
from wardwatch.blocking.policy import MAX_ACTIVE, MAX_SECONDS
from wardwatch.firewall.rules import additions, ruleset
from wardwatch.firewall.scope import Scope
from wardwatch_models.errors import InputError

PLAIN = re.compile(r"add element inet wardwatch \w+ \{ [0-9a-f.: tcpud]+ timeout \d+s \}")


@pytest.fixture(scope="module")
def network():
    with Network() as network:
        yield network


def apply(network, *blocks):
    network.gateway.command("nft --file -", input=ruleset(blocks))


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("has_target", [False, True])
@pytest.mark.parametrize("has_port", [False, True])
def test_a_block_drops_what_it_says_and_nothing_else(network, version, has_target, has_port):
    (source, neighbour), (target, other) = (a[2:] if version == 6 else a[:2] for a in (network.OUTSIDE, network.INSIDE))
    apply(network)
    until(lambda: network.reaches(source, target) and network.reaches(source, other))
    apply(network, (Scope.checked(source, [target] * has_target, "tcp" * has_port, [22] * has_port), 60))
    assert not network.reaches(source, target, 22, 0.1)
    assert network.reaches(neighbour, target, 22, 10)
    assert network.reaches(source, other, 22, 10 if has_target else 0.1) == has_target
    assert network.reaches(source, target, 443, 10 if has_port else 0.1) == has_port


def test_the_most_and_longest_blocks_load(network):
    targets = [f"10.9.9.{n}" for n in range(4)]
    scopes = (Scope.checked(f"192.0.{n // 250}.{n % 250}", targets, "udp", range(4)) for n in range(MAX_ACTIVE))
    apply(network, *((scope, MAX_SECONDS) for scope in scopes))
    assert network.gateway.command("nft list ruleset").count("timeout 7d") == 16 * MAX_ACTIVE


def test_no_element_is_without_a_timeout_and_the_longer_of_two_counts():
    scope = Scope.checked("192.0.2.1")
    assert additions([(scope, 0)]) == []
    assert additions([(scope, 90), (scope, 5)]) == ["add element inet wardwatch ipv4_source { 192.0.2.1 timeout 90s }"]


@pytest.mark.parametrize(
    "scope",
    [
        ["fe80::1%x }; flush ruleset; #"],
        ["192.0.2.0/24"],
        ["0.0.0.0"],
        ["224.0.0.1"],
        ["host.example"],
        ["192.0.2.1", ["fd00::1"]],
        ["192.0.2.1", [f"10.0.0.{n}" for n in range(5)]],
        ["192.0.2.1", [], "tcp; drop", [1]],
        ["192.0.2.1", [], "tcp"],
        ["192.0.2.1", [], "", [22]],
        ["192.0.2.1", [], "tcp", [65536]],
    ],
)
def test_anything_but_addresses_and_ports_is_refused(scope):
    with pytest.raises(InputError):
        Scope.checked(*scope)


@given(st.ip_addresses().map(str), st.sampled_from(["", " ", "\n", "%", "/", "/32"]), st.text(max_size=3))
def test_no_text_reaches_a_rule(address, joint, text):
    try:
        scope = Scope.checked(address + joint + text, [address], " TCP", [22])
    except InputError:
        return
    assert all(map(PLAIN.fullmatch, additions([(scope, 1)])))

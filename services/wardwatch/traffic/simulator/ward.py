"""The addresses of a simulated network, and the record of the attacks made in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wardwatch.traffic.simulator.script import BROADCAST_MAC, Array, Hosts, Script, hosts

_LOCAL_MAC = 0x02 << 40  # locally administered, so that it names no vendor
_PUBLIC_BLOCKS = np.setdiff1d(np.arange(1, 224), [10, 100, 127, 169, 172, 192])


@dataclass(frozen=True)
class Attack:
    """The truth about one attack."""

    name: str
    category: str
    sources: Hosts
    targets: Hosts
    times: Array  # of its steps: probes, packets, guesses...
    evident: int  # steps before which nobody could tell it from ordinary life
    needs_answers: bool = False  # it does not show in the attacker's direction alone
    needs_packets: bool = False  # it does not show in a connection log
    hidden: bool = False  # the sensor lacks what it needs
    scan_like: bool = False  # each source of this flood, taken alone, is scanning ports


class Ward:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.base = script.pick([10 << 24 | int(script.rng.integers(200)) << 16, 172 << 24 | 20 << 16, 0xC0A8 << 16])
        self._next = 1
        self.gateway, self.resolver, self.broker, self.engine, self.archive = self.add(5)
        self.everyone = hosts(self.base | 0xFFFF, BROADCAST_MAC)
        self.devices = self.add(0)  # medical devices: those with a steady routine
        self.desktops = self.add(0)

    def add(self, count: int) -> Hosts:
        """New hosts on the ward's own link."""
        numbers = self._next + np.arange(count)
        self._next += count
        addresses = self.base + (numbers // 200 << 8) + numbers % 200 + 1
        return hosts(addresses, _LOCAL_MAC | self.script.rng.integers(1 << 40, size=count))

    def one(self) -> Hosts:
        return self.add(1)[0]

    def is_live(self, addresses: Array) -> Array:
        offset = addresses.astype(np.int64) - self.base
        return (offset & 0xFF <= 200) & (offset & 0xFF > 1) & ((offset >> 8) * 200 + (offset & 0xFF) <= self._next)

    def routed(self, count: int) -> Hosts:
        """Hosts elsewhere in the hospital, which all show the gateway's MAC."""
        return hosts(
            self.script.rng.choice(1 << 20, count, replace=False) + (10 << 24 | 224 << 16), self.gateway["mac"]
        )

    def outside(self, count: int) -> Hosts:
        rng = self.script.rng
        return hosts(rng.choice(_PUBLIC_BLOCKS, count) << 24 | rng.integers(1, 1 << 24, count), self.gateway["mac"])

    def some(self, among: Hosts, count: Any) -> Hosts:
        return self.script.rng.permutation(among)[:count]

"""Network namespaces that belong to one test, and a gateway between them."""

import ctypes
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

NEW_NETWORK = 0x40000000


class Namespace(ExitStack):
    """Calling it runs a function on a thread with a network of its own. Sockets and programs made there stay there."""

    def __init__(self):
        super().__init__()
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        if not shutil.which("ip") or self(ctypes.CDLL(None).unshare, NEW_NETWORK):
            self.close()
            pytest.skip("this needs iproute2 and the right to make a network namespace")
        self.id = self(threading.get_native_id)
        self.command("ip link set lo up")

    def __call__(self, function, *arguments, **options):
        return self._thread.submit(function, *arguments, **options).result()

    def command(self, line, **options):
        return self(subprocess.check_output, line.split(), text=True, **options)


class Network(ExitStack):
    """Hosts outside, a gateway, and servers inside. Each has an IPv4 and an IPv6 address."""

    OUTSIDE = ("203.0.113.9", "203.0.113.10", "2001:db8:1::9", "2001:db8:1::10")
    INSIDE = ("10.0.0.20", "10.0.0.21", "fd00::20", "fd00::21")
    PORTS = (22, 443)

    def __init__(self):
        super().__init__()
        self.nft = shutil.which("nft") or pytest.skip("nftables is not installed")
        self.outside, self.gateway, self.inside = (self.enter_context(Namespace()) for _ in range(3))
        self._join(self.outside, "outer", self.OUTSIDE, "203.0.113.1", "2001:db8:1::1")
        self._join(self.inside, "inner", self.INSIDE, "10.0.0.1", "fd00::1")
        self.gateway.command("sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1")
        options = {"family": socket.AF_INET6, "dualstack_ipv6": True, "backlog": 4096}
        self.servers = {
            p: self.enter_context(self.inside(socket.create_server, ("", p), **options)) for p in self.PORTS
        }

    def _join(self, hosts, link, addresses, *routers):
        for place in (hosts, self.gateway):
            place.command("sysctl -qw net.ipv6.conf.default.accept_dad=0")
        self.gateway.command(f"ip link add {link} type veth peer name wire netns {hosts.id}")
        for place, name, own in ((self.gateway, link, routers), (hosts, "wire", addresses)):
            place.command(f"ip link set {name} up")
            for address in own:
                place.command(f"ip address add {address}/{64 if ':' in address else 24} dev {name}")
        for router in routers:
            hosts.command(f"ip route add default via {router}")

    def connect(self, source, target, port, seconds):
        return self.outside(socket.create_connection, (target, port), seconds, (source, 0))

    def reaches(self, source, target="10.0.0.20", port=22, seconds=0.3):
        """Whether an ordinary connection opens. The kernel answers it, so a busy machine does not make it late."""
        try:
            self.connect(source, target, port, seconds).close()
        except TimeoutError:
            return False
        return True

    def lend_nft(self, folder):
        """Writes an `nft` that works on the gateway, for a sensor that talks to services outside it."""
        program = folder / "nft.part"
        program.write_text(f'#!/bin/sh\nexec nsenter --net=/proc/{self.gateway.id}/ns/net {self.nft} "$@"\n')
        program.chmod(0o755)
        program.replace(folder / "nft")

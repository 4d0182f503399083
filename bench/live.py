"""What live capture costs and drops. The traffic is ordinary TCP transfers between namespaces. Needs root."""

import re
import selectors
import socket
import time
from contextlib import ExitStack, suppress

import psutil

from tests.outside.gateway import gateway, sensor
from tests.outside.namespaces import Network

SECONDS = 8
SEGMENT = 536  # bytes; small, since capture pays for each packet
LOADS = ((20, 10_000), (200, 100_000), (200, None))  # connections, and segments a second in all; None is unpaced
_MAX_PACING_RATE = 47


def packets() -> int:
    counters = psutil.net_io_counters(pernic=True)["inner"]
    return counters.packets_sent + counters.packets_recv


def transfer(network: Network, connections: int, rate: int | None) -> None:
    content, room = bytes(1 << 16), bytearray(1 << 20)
    with ExitStack() as stack, selectors.DefaultSelector() as ready:
        for number in range(connections):
            sender = stack.enter_context(network.connect(network.OUTSIDE[number % 2], network.INSIDE[0], 443, 10))
            receiver = stack.enter_context(network.servers[443].accept()[0])
            if rate:
                sender.setsockopt(socket.SOL_SOCKET, _MAX_PACING_RATE, rate * SEGMENT // connections)
            for end, event in ((sender, selectors.EVENT_WRITE), (receiver, selectors.EVENT_READ)):
                end.setblocking(False)
                ready.register(end, event, end)
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")  # Nothing trails on.
        deadline = time.monotonic() + SECONDS
        while time.monotonic() < deadline:
            for key, event in ready.select(0.1):
                with suppress(BlockingIOError):
                    key.data.send(content) if event == selectors.EVENT_WRITE else key.data.recv_into(room)
            time.sleep(0.005)


def main() -> None:
    with gateway() as (network, _, environment):
        network.outside.command("ip link set wire gso_max_segs 1")  # Every segment is a packet, as on a wire.
        network.servers[443].setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, SEGMENT)
        for connections, rate in LOADS:
            with sensor(environment) as running:
                process = psutil.Process(running.pid)
                before, busy = packets(), sum(process.cpu_times()[:2])
                transfer(network, connections, rate)
                time.sleep(0.5)
                sent, busy = packets() - before, sum(process.cpu_times()[:2]) - busy
                memory = process.memory_info().rss >> 20
                running.terminate()
                account = running.communicate()[1].splitlines()[-1]
            used = int(re.sub(r"\D", "", account.partition(" ")[0]))
            print(
                f"{connections} connections, {sent / SECONDS:,.0f} packets a second: {busy / SECONDS:.0%} of a core,",
                f"{memory} MiB, {max(sent - used, 0):,} of {sent:,} packets missed ({account})",
            )


if __name__ == "__main__":
    main()

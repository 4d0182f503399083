"""From an attack's flows leaving a sensor to the gateway dropping its packets, and back on undo. Needs root.

The attack goes to the services as flows. Only an ordinary connection crosses the gateway, to see when it stalls.
"""

import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.blocking.calls import Blocking
from tests.outside.attacks import OUTSIDER, guessing
from tests.outside.gateway import gateway, sensor
from tests.outside.namespaces import Network
from tests.outside.waiting import until
from wardwatch.blocking.policy import MAX_ACTIVE

TRIALS = 15
STALL = 0.5  # seconds without a byte getting through


def stalled_at(near: socket.socket, far: socket.socket) -> float:
    far.settimeout(STALL)
    while True:
        sent = time.perf_counter()
        near.send(b".")
        try:
            far.recv(1)
        except TimeoutError:
            return sent
        time.sleep(0.01)


def trial(network: Network, site: Blocking, number: int) -> tuple[float, float]:
    flows = guessing(end=1_700_000_000 + 86_400 * number, sessions=40)  # a new incident each time
    with (
        network.connect(OUTSIDER, network.INSIDE[0], 22, 10) as near,
        network.servers[22].accept()[0] as far,
        ThreadPoolExecutor() as pool,
    ):
        stall, started = pool.submit(stalled_at, near, far), time.perf_counter()
        site.client.send_flows(f"attack {number}", [flows], ordered=True)
        blocked = stall.result(30) - started
    block, started = site.listed("active")[0], time.perf_counter()
    site.undo(block)
    until(lambda: network.reaches(OUTSIDER, seconds=0.05))
    restored = time.perf_counter() - started
    network.servers[22].accept()[0].close()
    return blocked, restored


def main() -> None:
    with gateway() as (network, client, environment), sensor(environment, "--gateway"):
        site = Blocking(client, mode="enforce", evidence_seconds=0, max_active=MAX_ACTIVE)
        for others in (0, MAX_ACTIVE - 1):
            for number in range(others):
                site.block(f"198.18.{number // 250}.{number % 250}", targets=["10.0.0.21"], protocol="tcp", ports=[22])
            until(lambda: [gateway for gateway in site.standing().gateways if gateway.in_step])
            results = [trial(network, site, others + number) for number in range(TRIALS)]
            for name, times in zip(("blocked", "restored"), zip(*results, strict=True), strict=True):
                print(
                    f"beside {others} blocks, {name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s"
                )


if __name__ == "__main__":
    main()

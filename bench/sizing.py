"""CPU and memory of each container under the chart's Locust job, on the cluster that KUBECONFIG names.

Arguments choose scenarios by name.
"""

import json
import sys
import time
from datetime import datetime
from typing import NamedTuple

from loadtest import traffic
from tests.cluster.release import Release, Toolbox, is_ready

SETTLE, MEASURE = 60, 60  # seconds; every stream has made a checkpoint by the end of the first
SCENARIOS = {  # Locust's class, sensors, and devices behind each
    "idle": ("", 0, 0),
    "5000": ("Ward", 20, 250),
    "50000": ("Ward", 20, 2500),
    "attacks": ("Bulk", 2, 3000),
}


class Reading(NamedTuple):
    time: float
    cpu_seconds: float
    mib: float


def readings(release: Release) -> dict[str, Reading]:
    """The kubelets' figures, each with the time at which it was taken."""
    found = {}
    for node in {pod["spec"]["nodeName"] for pod in release.get("pods")["items"]}:
        for pod in json.loads(release.kubectl("get", f"--raw=/api/v1/nodes/{node}/proxy/stats/summary"))["pods"]:
            for container in pod["containers"] if pod["podRef"]["namespace"] == release.namespace else ():
                if container["name"] not in ("toolbox", "main", "pair", "enrol"):
                    cpu, mib = container["cpu"], container["memory"]["workingSetBytes"] / 2**20
                    taken = datetime.fromisoformat(cpu["time"]).timestamp()
                    found[container["name"]] = Reading(taken, cpu["usageCoreNanoSeconds"] / 1e9, mib)
    return found


def measure(release: Release, toolbox: Toolbox, name: str) -> None:
    def counts() -> list[float]:
        metrics = ("wardwatch_flows_total", "wardwatch_batch_seconds_count")
        return [*(sum(toolbox.metric("ingest", metric).values()) for metric in metrics), time.time()]

    kind, sensors, devices = SCENARIOS[name]
    if sensors:
        load = {"enabled": True, "classes": [kind], "users": sensors, "devices": devices, "seconds": 3600}
        release.apply(loadtest=load | {"site": f"sizing-{sensors}-{devices}"})
        release.until(lambda: any(map(is_ready, release.pods("loadtest"))))
        release.until(lambda: sum(toolbox.metric("ingest", "wardwatch_streams").values()) == sensors)
        time.sleep(SETTLE)
    before, samples = counts(), [readings(release)]
    while time.time() < before[-1] + MEASURE:
        time.sleep(10)
        samples.append(readings(release))
    flows, batches, seconds = (end - start for start, end in zip(before, counts(), strict=True))
    print(f"{name}: {flows / seconds:,.0f} flows and {batches / seconds:.1f} batches a second")
    for container, last in sorted(samples[-1].items()):
        first = samples[0][container]
        cores = (last.cpu_seconds - first.cpu_seconds) / (last.time - first.time)
        print(f"  {container:<11}{cores:6.3f} cores {max(one[container].mib for one in samples):6,.0f} MiB")
    [stored] = release.sql("SELECT pg_size_pretty(coalesce(sum(pg_column_size(state)), 0)) FROM checkpoints")
    print(f"  checkpoints so far: {stored}", flush=True)
    release.apply(loadtest={"enabled": False})
    release.kubectl(
        "delete", "pods", "--selector=app.kubernetes.io/component in (loadtest, ingest)", "--grace-period=1"
    )
    release.settle()


def main() -> None:
    ward = traffic.ward(2500)
    size = (ward["src_bytes"].sum() + ward["dst_bytes"].sum()) / len(ward)
    packets = (ward["src_packets"].sum() + ward["dst_packets"].sum()) / len(ward)
    print(f"the simulated ward has {size:,.0f} bytes in {packets:.1f} packets for each flow")
    with Release() as release:
        release.apply()
        toolbox = Toolbox(release)
        for name in sys.argv[1:] or SCENARIOS:
            measure(release, toolbox, name)


if __name__ == "__main__":
    main()

"""A release of the chart in a namespace of its own, and a pod from which to use it."""

import json
import os
import secrets
import subprocess
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from shlex import quote

import yaml

from tests.outside.waiting import until

HERE = Path(__file__).parent
CHARTS = HERE.parents[1] / "charts"
SERVICES = yaml.safe_load((CHARTS / "wardwatch/files/services.yaml").read_text())
PATIENCE = 600  # seconds, for anything that Kubernetes has to do
# So that three replicas of each fit on two cores.
SMALL = {
    name: {"resources": {"requests": {"cpu": "20m", "memory": "128Mi"}}}
    for name in ("defaults", "ingest", "triton", "postgres", "loadtest", "sensor")
}


def run(*command, input=None, status=0):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert status is None or done.returncode == status, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}


class Release(ExitStack):
    """Leaving it deletes the namespace."""

    def __init__(self, namespace=None, security="restricted"):
        super().__init__()
        self.namespace = namespace or f"wardwatch-test-{secrets.token_hex(3)}"
        own = os.environ.get("CLUSTER_VALUES")
        self.values = merged(SMALL, yaml.safe_load(Path(own).read_text()) if own else {})
        self.kubectl("create", "namespace", self.namespace)
        self.callback(self.kubectl, "delete", "namespace", self.namespace, "--wait=false")
        self.kubectl("label", "namespace", self.namespace, f"pod-security.kubernetes.io/enforce={security}")

    def kubectl(self, *arguments, **options):
        return run("kubectl", "--namespace", self.namespace, *arguments, **options).stdout

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output=json"))

    def helm(self, verb, *arguments, **options):
        command = "helm", verb, "--namespace", self.namespace, "wardwatch", *arguments, f"--timeout={PATIENCE}s"
        return run(*command, **options).stdout

    def apply(self, **changes):
        """Installs or upgrades, and waits until only the new pods are left."""
        self.values = merged(self.values, changes)
        self.helm("upgrade", CHARTS / "wardwatch", "--install", "--values=-", input=json.dumps(self.values))
        self.settle()

    def scale(self, replicas):
        self.apply(paused=False, **{name: {"replicas": replicas} for name in SERVICES})

    def settle(self):
        def settled():
            items = self.get("deployments,statefulsets,pods", "--selector=app.kubernetes.io/name=wardwatch")["items"]
            owners = [item for item in items if item["kind"] != "Pod"]
            names = {component(owner) for owner in owners}
            pods = [item for item in items if item["kind"] == "Pod" and component(item) in names]
            wanted = Counter({component(owner): owner["spec"]["replicas"] for owner in owners})
            return Counter(map(component, pods)) == wanted and all(map(is_ready, pods)) and all(map(is_current, owners))

        self.until(settled)

    def until(self, condition, seconds=PATIENCE):
        return until(condition, seconds, pause=1)

    def pods(self, name):
        return self.get("pods", f"--selector=app.kubernetes.io/component={name}")["items"]

    def inside(self, name, *command, **options):
        """Runs a command in a pod of a service."""
        return self.kubectl("exec", "--stdin", f"deployment/wardwatch-{name}", "--", *command, **options)

    def sql(self, query):
        return self.kubectl("exec", "wardwatch-postgres-0", "--", "psql", "wardwatch", "-Atc", query).splitlines()

    def report(self):
        """What a failure needs."""
        warnings = self.kubectl("get", "events", "--field-selector=type=Warning", status=None).splitlines()[-20:]
        selector = "--selector=app.kubernetes.io/name=wardwatch"
        logs = self.kubectl(
            "logs", selector, "--all-containers", "--prefix", "--ignore-errors", "--tail=4", status=None
        )
        return "\n".join([self.kubectl("get", "pods", status=None), *warnings, logs])


def component(item):
    return item["metadata"]["labels"]["app.kubernetes.io/component"]


def is_ready(pod):
    conditions = {condition["type"]: condition["status"] for condition in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


def is_current(owner):
    status = owner["status"]
    seen = status.get("observedGeneration") == owner["metadata"]["generation"]
    return seen and status.get("updatedReplicas", 0) == status.get("replicas", 0) == owner["spec"]["replicas"]


class Toolbox:
    """A pod outside the release, which stands for sensors, sites, Prometheus and the collector."""

    def __init__(self, release, image="-load", name="toolbox"):
        self.release, self.name = release, name
        spec = release.get("deployment/wardwatch-ingest")["spec"]["template"]["spec"]
        [container] = spec["containers"]
        repository, _, tag = container["image"].rpartition(":")
        files = [*HERE.glob("inside/*.py"), HERE.parent / "outside/otlp.py"]
        release.kubectl("create", "configmap", name, *(f"--from-file={file}" for file in files))
        volumes = {
            "tmp": {"emptyDir": {}},
            "inside": {"configMap": {"name": name}},
            "keys": {"secret": {"secretName": "wardwatch-keys", "optional": True}},
        }
        container = {key: container[key] for key in ("securityContext", "imagePullPolicy")} | {
            "name": name,
            "image": f"{repository}{image}:{tag}",
            "command": ["with-kernels", "python", "/inside/collector.py"],
            "readinessProbe": {"tcpSocket": {"port": 4317}, "periodSeconds": 1},
            "volumeMounts": [{"name": volume, "mountPath": f"/{volume}"} for volume in volumes],
        }
        spec = {key: spec.get(key) for key in ("securityContext", "enableServiceLinks", "imagePullSecrets")} | {
            "terminationGracePeriodSeconds": 1,
            "containers": [container],
            "volumes": [{"name": volume, **source} for volume, source in volumes.items()],
        }
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec}
        release.kubectl("create", "--filename=-", input=json.dumps(pod))
        release.kubectl("create", "service", "clusterip", name, "--tcp=4317", "--tcp=4318")
        release.until(lambda: is_ready(release.get(f"pod/{name}")))

    def shell(self, script, **options):
        return self.release.kubectl(
            "exec", "--stdin", self.name, "--", "bash", "-euo", "pipefail", "-c", script, **options
        )

    def site(self, prefix="site"):
        return Site(self, f"{prefix}-{secrets.token_hex(3)}")

    def samples(self, name):
        """Those of each pod of a service, by the pod's name."""
        pods = self.release.pods(name)
        addresses = " ".join(f"{pod['status']['podIP']}:{SERVICES[name]['port'] + 100}" for pod in pods)
        scraped = json.loads(self.shell(f"python /inside/metrics.py {addresses}"))
        return {pod["metadata"]["name"]: samples for pod, samples in zip(pods, scraped, strict=True)}

    def metric(self, service, metric, **labels):
        return {
            pod: sum(value for name, has, value in samples if name == metric and has.items() >= labels.items())
            for pod, samples in self.samples(service).items()
        }


class Site:
    """A hospital whose administrator has enrolled as the chart's notes say, and works in a folder of its own."""

    def __init__(self, toolbox, name):
        self.toolbox, self.name = toolbox, name
        toolbox.shell(f"mkdir {name}")
        self.shell("wardwatch enrol -", input=toolbox.release.inside("ingest", "wardwatch", "members", "found", name))

    def shell(self, script, **options):
        return self.toolbox.shell(f"cd {quote(self.name)}; export WARDWATCH_HOME=$PWD; {script}", **options)

    def send(self, seed=4, environment=""):
        attacks = "--attack port_scan --attack distributed_flood --attack password_guessing --attack arp_spoofing"
        self.shell(f"wardwatch simulate --out ward.pcap --devices 12 --minutes 3 --seed {seed} {attacks}")
        self.shell(f"{environment} wardwatch sensor --file ward.pcap")

    def incidents(self):
        return lines(self.shell("wardwatch incidents --format jsonl"))

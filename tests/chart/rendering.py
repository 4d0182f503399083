"""The chart's manifests, without a cluster."""

import json
import subprocess
from functools import cache
from pathlib import Path

import yaml

from tests.outside.tools import tool

ROOT = Path(__file__).parents[2]
CHART = ROOT / "charts/wardwatch"
EVERYTHING = yaml.safe_load(Path(__file__).with_name("everything.yaml").read_text())


def run(program, *arguments, input=None, status=0):
    command = [tool(f"chart/bin/{program}", ".ci/install-chart-tools"), *arguments]
    done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@cache
def _template(values, status):
    return run("helm", "template", "trial", CHART, "--namespace=ward", "--values=-", input=values, status=status)


def refusal(values):
    return _template(json.dumps(values), 1).stderr


def render(values=None):
    """By kind, then by name without the release's prefix."""
    kinds = {}
    for manifest in filter(None, yaml.load_all(_template(json.dumps(values or {}), 0).stdout, yaml.CSafeLoader)):
        named = kinds.setdefault(manifest["kind"], {})
        name = manifest["metadata"]["name"].removeprefix("trial-wardwatch-")
        assert name not in named
        named[name] = manifest
    return kinds


def pods(kinds):
    """By component: whatever has the `metadata` and `spec` of a pod."""
    owners = [one for kind in ("Deployment", "StatefulSet", "DaemonSet", "Job") for one in kinds.get(kind, {}).values()]
    found = [*(owner["spec"]["template"] for owner in owners), *kinds["Pod"].values()]
    return {pod["metadata"]["labels"]["app.kubernetes.io/component"]: pod for pod in found}


def containers(pod):
    return {one["name"]: one for one in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])}

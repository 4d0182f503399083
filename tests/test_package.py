"""The package as users install it: outside the checkout, without the extras."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_the_wheel_demonstrates_and_scans_without_torch(tmp_path):
    def run(*command, status=0):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result

    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-compile", *tmp_path.glob("*.whl"))
    assert "torch" not in run("env/bin/pip", "list").stdout

    assert "ddos" in run("env/bin/wardwatch", "demo").stdout
    lines = run("env/bin/wardwatch", "scan", "wardwatch-demo/ward.pcap", "--format", "jsonl").stdout.splitlines()
    assert {"recon", "spoofing"} <= {json.loads(line)["category"] for line in lines}
    refusal = run("env/bin/wardwatch", "adapt", "wardwatch-demo/ward.pcap", "--out", "x.bundle", status=2)
    assert "'train' extra" in refusal.stderr

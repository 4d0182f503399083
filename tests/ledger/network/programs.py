"""Finding Fabric's programs, and running processes that can be stopped and started again."""

import os
import shutil
import subprocess

NEEDED = ("peer", "orderer", "configtxgen", "cryptogen", "osnadmin")


def find(name):
    return shutil.which(name, path=os.environ.get("FABRIC_BIN") or None)


def missing():
    """Says what is needed for a real network and is not here, or returns None."""
    if absent := [name for name in NEEDED if not find(name)]:
        where = f"in FABRIC_BIN ({os.environ['FABRIC_BIN']})" if os.environ.get("FABRIC_BIN") else "on PATH"
        return (
            f"Fabric's {', '.join(absent)} not found {where}: unpack a 2.5 release from "
            "https://github.com/hyperledger/fabric/releases and set FABRIC_BIN to its bin folder"
        )
    try:
        import fabric_protos  # noqa: F401
    except ImportError:
        return "hyperledger-fabric-protos is not installed: run `make install`"
    return None


def environment(**variables):
    """The user's own settings for Fabric or Wardwatch must not point a test's process at anything real."""
    foreign = ("CORE_", "ORDERER_", "FABRIC_", "CONFIGTX_", "WARDWATCH_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return inherited | {name: str(value) for name, value in variables.items()}


def run(name, *arguments, check=True, **variables):
    command = [find(name), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment(**variables))
    assert not (check and result.returncode), f"{name} {arguments[0]} failed:\n{result.stderr}"
    return result


class Process:
    def __init__(self, log, *command, **variables):
        self.log, self._command, self._variables = log, list(map(str, command)), variables
        self._process = None

    def start(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log, env=environment(**self._variables))
        return self

    def check(self):
        assert self._process.poll() is None, f"{self._command[0]} has stopped:\n{self.log.read_text()[-3000:]}"

    def kill(self):
        self._process.kill()
        self._process.wait()

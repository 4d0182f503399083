"""A real Triton server on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil

from tests.outside.tools import tool
from tests.outside.waiting import free_port, until


class Triton:
    def __init__(self, folder, *options):
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        [packages] = tool("triton/installed").parent.glob("lib/python3*/site-packages")
        server = packages / "pytriton/tritonserver"
        backends = folder / "backends"
        shutil.copytree(server / "backends", backends)
        version = packages.parent.name.removeprefix("python")
        shutil.copy(server / "python_backend_stubs" / version / "triton_python_backend_stub", backends / "python")
        for name in (backends / "onnxruntime", folder / "models", folder / "tmp"):
            name.mkdir()
        shutil.copy(Path(__file__).with_name("triton_backend.py"), backends / "onnxruntime/model.py")
        self.environment = {
            "PATH": f"{packages.parents[2] / 'bin'}:{os.defpath}",
            "PYTHONPATH": str(packages),
            "TMPDIR": str(folder / "tmp"),
            "LD_LIBRARY_PATH": f"{packages / 'nvidia_pytriton.libs'}:{sysconfig.get_config_var('LIBDIR')}",
        }
        self.command = [
            server / "bin/tritonserver",
            f"--model-repository={folder / 'models'}",
            f"--backend-directory={backends}",
            f"--backend-config=python,shm-region-prefix-name=wardwatch{self.port}_",
            "--model-control-mode=explicit",
            "--disable-auto-complete-config",
            "--allow-http=false",
            "--allow-metrics=false",
            "--grpc-address=127.0.0.1",
            f"--grpc-port={self.port}",
            *options,
        ]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, env=self.environment, stdout=log, stderr=log)
        until(self._listens)

    def _listens(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)
            for process in [*psutil.Process(self.process.pid).children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()
        for region in Path("/dev/shm").glob(f"wardwatch{self.port}_*"):
            region.unlink(missing_ok=True)

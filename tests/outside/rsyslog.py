"""A real rsyslog on loopback, and certificates for it."""

import json
import shutil
import socket
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from tests.outside.waiting import free_port, until
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.identity import Identity, Role

FIELDS = ("syslogfacility-text", "syslogseverity-text", "hostname", "app-name", "msg")


def certificates(folder, days=1):
    """A folder with ca.crt, and a tls.crt and tls.key for 127.0.0.1 that serve a server or a client."""
    who = Identity("_", Role.SERVICE, "sink")
    Credentials(folder).issue(Authority.load_or_create(folder / "authority"), who, timedelta(days), ["127.0.0.1"])
    return folder


class Rsyslog:
    """With `keys` it speaks TLS, and asks for the client's certificate."""

    def __init__(self, folder, keys=None):
        self.program = shutil.which("rsyslogd") or pytest.skip("rsyslog is not installed")
        if keys and not list(Path("/usr/lib").glob("*/rsyslog/lmnsd_ossl.so")):
            pytest.skip("rsyslog-openssl is not installed")
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"{'tls' if keys else 'tcp'}://127.0.0.1:{self.port}"
        secure = 'StreamDriver.Name="ossl" StreamDriver.Mode="1" StreamDriver.AuthMode="x509/certvalid"'
        files = zip(("CA", "Cert", "Key"), ("ca.crt", "tls.crt", "tls.key"), strict=True)
        trust = "".join(f' DefaultNetstreamDriver{kind}File="{keys}/{name}"' for kind, name in files if keys)
        parts = "\n".join(f'property(name="{name}" outname="{name}" format="jsonf")' for name in FIELDS)
        (folder / "rsyslog.conf").write_text(f"""
            global(workDirectory="{folder}"{trust})
            module(load="imtcp" {secure if keys else ""})
            template(name="fields" type="list" option.jsonf="on") {{ {parts} }}
            ruleset(name="keep") {{ action(type="omfile" file="{folder}/received" template="fields") }}
            input(type="imtcp" address="127.0.0.1" port="{self.port}" ruleset="keep")
            *.* {folder}/own.log
        """)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def start(self):
        self.process = subprocess.Popen([self.program, "-n", "-iNONE", "-f", self.folder / "rsyslog.conf"])
        until(self._listens)

    def _listens(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def received(self):
        path = self.folder / "received"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

"""A real Fabric network on loopback: a Raft orderer, and two organisations that must both endorse."""

import json
import secrets
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from functools import partial

from tests.ledger.network import configuration
from tests.ledger.network.configuration import CHAINCODE, CHANNEL, LOOPBACK, ORDERER_ORGANISATION, ORGANISATIONS
from tests.ledger.network.programs import Process, find, run
from tests.outside.waiting import free_port, until
from wardwatch.ledger.fabric.package import PACKAGE, SERVICE, write_package
from wardwatch.ledger.settings import FabricSettings
from wardwatch.runtime.errors import UnavailableError


def write(path, settings):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(settings, default=str, indent=1))
    return path


class Node:
    """An organisation's only orderer or peer."""

    def __init__(self, root, organisation, kind):
        domain = organisation.lower()
        self.organisation, self.folder = organisation, root / domain
        self.crypto = root / "crypto" / f"{kind}Organizations" / domain
        self.identity = self.crypto / f"{kind}s" / f"node.{domain}"
        self.tls = self.identity / "tls"
        self.admin, self.user = (self.crypto / "users" / f"{name}@{domain}" for name in ("Admin", "User1"))
        self.port, self.chaincode_port = free_port(), free_port()
        self.address, self.second_address = f"{LOOPBACK}:{self.port}", f"{LOOPBACK}:{free_port()}"

    def peer(self, *arguments, check=True):
        """Runs the `peer` command as the organisation's administrator."""
        return run(
            "peer", *arguments, check=check, FABRIC_CFG_PATH=self.folder, CORE_PEER_MSPCONFIGPATH=self.admin / "msp"
        )


class Network:
    """`processes` holds "orderer", "Org1 peer", "Org1 chaincode" and so on, for tests to kill and start."""

    def __init__(self, folder):
        self.folder = folder
        self.orderer = Node(folder, ORDERER_ORGANISATION, "orderer")
        self.peers = {name: Node(folder, name, "peer") for name in ORGANISATIONS}
        self.processes = {}

    def __enter__(self):
        with ExitStack() as self._running:
            self._configure()
            self._start("orderer", self.orderer, find("orderer"))
            for name, node in self.peers.items():
                self._start(f"{name} peer", node, find("peer"), "node", "start")
                serve = "ledger", "chaincode", node.folder / SERVICE, "--listen", f"{LOOPBACK}:{node.chaincode_port}"
                self._start(f"{name} chaincode", node, sys.executable, "-m", "wardwatch", *serve)
            self._create_channel()
            self._deploy()
            self._stop = self._running.pop_all().close
        return self

    def __exit__(self, *_):
        self._stop()

    def environment(self, organisation):
        """The variables that point the ledger service at this network."""
        node = self.peers[organisation]
        values = {
            "PEER": node.address,
            "MSP_ID": organisation,
            "CERTIFICATE": next((node.user / "msp" / "signcerts").iterdir()),
            "KEY": next((node.user / "msp" / "keystore").iterdir()),
            "TLS_AUTHORITY": node.tls / "ca.crt",
            "TLS_CERTIFICATE": node.user / "tls" / "client.crt",
            "TLS_KEY": node.user / "tls" / "client.key",
        }
        return {f"WARDWATCH_FABRIC_{name}": str(value) for name, value in values.items()}

    def settings(self, organisation):
        given = self.environment(organisation).items()
        return FabricSettings(**{name.removeprefix("WARDWATCH_").lower(): value for name, value in given})

    def ordering_options(self):
        return "--orderer", self.orderer.address, "--tls", "--cafile", self.orderer.tls / "ca.crt"

    def block_bytes(self):
        """The size of the chain on one peer's disk."""
        return sum(file.stat().st_size for file in self.peers["Org1"].folder.glob("data/**/blockfile_*"))

    def wait_until_working(self):
        """Returns once each organisation can have a transaction endorsed by both and committed."""
        from wardwatch.ledger.fabric.backend import FabricBackend

        def works(backend):
            self._check()
            with suppress(UnavailableError):
                anchor = {"organisation": backend.organisation, "trail": "probe", "root": root, "count": 1}
                return backend.submit("AnchorBatch", anchor)

        root = secrets.token_hex(32)
        for name in self.peers:
            with closing(FabricBackend(self.settings(name))) as backend:
                until(partial(works, backend), 240)

    def _configure(self):
        plan = write(self.folder / "crypto.yaml", configuration.crypto())
        run("cryptogen", "generate", "--config", plan, "--output", self.folder / "crypto")
        builder = self.folder / "builder"
        (builder / "bin").mkdir(parents=True)
        for name, script in configuration.BUILDER.items():
            (builder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (builder / "bin" / name).chmod(0o700)
        write(self.folder / "configtx.yaml", configuration.channel(self.orderer, self.peers.values()))
        write(self.orderer.folder / "orderer.yaml", configuration.orderer(self.orderer))
        for node in self.peers.values():
            write(node.folder / "core.yaml", configuration.peer(node, builder))
            node.package_id = write_package(node.folder, f"{LOOPBACK}:{node.chaincode_port}", timedelta(days=1))

    def _start(self, name, node, *command):
        variables = {"FABRIC_CFG_PATH": node.folder, "FABRIC_LOGGING_SPEC": "warn"}
        self.processes[name] = Process(self.folder / f"{name}.log", *command, **variables).start()
        self._running.callback(self.processes[name].kill)

    def _check(self):
        for process in self.processes.values():
            process.check()

    def _wait_for_port(self, port):
        def listening():
            self._check()
            with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=1):
                return True

        until(listening)

    def _create_channel(self):
        block, tls = self.folder / "genesis.block", self.orderer.tls
        run(
            "configtxgen", "-configPath", self.folder, "-profile", CHANNEL, "-channelID", CHANNEL, "-outputBlock", block
        )
        for node in (self.orderer, *self.peers.values()):
            self._wait_for_port(node.port)
        admin = "--ca-file", tls / "ca.crt", "--client-cert", tls / "server.crt", "--client-key", tls / "server.key"
        join = "channel", "join", "-o", self.orderer.second_address, "--channelID", CHANNEL, "--config-block", block
        until(lambda: "Status: 201" in run("osnadmin", *join, *admin, check=False).stdout, 30)
        for node in self.peers.values():
            node.peer("channel", "join", "--blockpath", block)

    def _deploy(self):
        definition = "--channelID", CHANNEL, "--name", CHAINCODE, "--version", "1", "--sequence", "1"

        def approve(node):
            node.peer("lifecycle", "chaincode", "install", node.folder / PACKAGE)
            self._wait_for_port(node.chaincode_port)
            self._lifecycle(node, "approveformyorg", *definition, "--package-id", node.package_id)

        with ThreadPoolExecutor() as pool:
            list(pool.map(approve, self.peers.values()))
        self._lifecycle(self.peers["Org1"], "commit", *definition, *self.endorser_options())
        self.wait_until_working()

    def endorser_options(self):
        pairs = (("--peerAddresses", n.address, "--tlsRootCertFiles", n.tls / "ca.crt") for n in self.peers.values())
        return [option for pair in pairs for option in pair]

    def _lifecycle(self, node, *arguments):
        """Tries until Raft has a leader and the peers have caught up."""
        command = "lifecycle", "chaincode", *arguments, *self.ordering_options()
        with suppress(AssertionError):
            return until(lambda: node.peer(*command, check=False).returncode == 0, 30)
        return node.peer(*command)

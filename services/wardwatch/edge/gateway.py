"""Keeps this machine's nftables table equal to the site's active blocks. It touches no other table."""

import logging
import re
import shutil
import socket
import subprocess
import threading
from typing import Self

from wardwatch.client import Client
from wardwatch.firewall.rules import REMOVAL, ruleset
from wardwatch.firewall.scope import Scope
from wardwatch.v1 import blocks_pb2 as pb
from wardwatch_models.errors import InputError

API = pb.DESCRIPTOR.services_by_name["GatewayService"]
CALL_SECONDS = 20  # The service answers within 10.
RETRY_SECONDS = 0.5
log = logging.getLogger(__name__)


class Gateway:
    """Works on a thread of its own for as long as a `with` block lasts, and then lifts everything.

    A block that outlived the sensor could not be undone. One that outlives a killed sensor, or its link to the
    services, ends at its timeout in the kernel.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._nft = shutil.which("nft") or shutil.which("nft", path="/usr/sbin:/sbin")
        self._host = re.sub(r"[^A-Za-z0-9._-]", "-", socket.gethostname()).lstrip("._-")[:63] or "gateway"
        self._applying, self._closed = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        if self._nft is None:
            raise InputError("--gateway needs the program nft, from the package nftables")
        if problem := self._run(ruleset([]), "--check"):
            raise InputError(f"--gateway needs nftables, and root or the capability CAP_NET_ADMIN; nft says: {problem}")
        threading.Thread(target=self._follow, name="gateway", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._applying:
            self._closed.set()
            if problem := self._run(REMOVAL):
                log.error("could not lift the blocks", extra={"cause": problem})

    def _run(self, commands: str, *options: str) -> str:
        """Gives what went wrong, if anything did."""
        try:
            # In a session of its own, or the Ctrl-C that stops the sensor would end it too.
            command = [str(self._nft), *options, "--file", "-"]
            done = subprocess.run(
                command, input=commands, capture_output=True, text=True, timeout=30, start_new_session=True
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        return (done.stderr.partition("\n")[0] or "nft failed") if done.returncode else ""

    def _apply(self, reply: pb.SyncBlocksResponse) -> str:
        try:
            commands = ruleset((Scope.of(block.scope), block.seconds) for block in reply.blocks)
        except InputError as error:
            return str(error)
        with self._applying:
            return "" if self._closed.is_set() else self._run(commands)

    def _follow(self) -> None:
        """Every answer is applied, changed or not, which also mends a table that someone else has flushed."""
        request, is_away = pb.SyncBlocksRequest(host=self._host), False
        while not self._closed.is_set():
            try:
                reply = self._client.stub(API).SyncBlocks(request, timeout=CALL_SECONDS)
            except (InputError, OSError, ValueError) as error:  # The last is a channel that has been closed.
                if not (is_away or self._closed.is_set()):
                    log.warning("blocks run to their expiry until the service is back", extra={"cause": str(error)})
                is_away = True
                self._closed.wait(RETRY_SECONDS)
                continue
            problem, is_news = self._apply(reply), not request.HasField("version") or reply.version != request.version
            if problem and problem != request.problem:
                log.error("could not apply the blocks", extra={"cause": problem})
            elif is_news and not problem:
                log.info("applied the blocks", extra={"blocks": len(reply.blocks)})
            request.version, request.problem, is_away = reply.version, problem, False

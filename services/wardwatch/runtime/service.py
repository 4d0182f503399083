"""How a service joins the frame: its package has a module `service` with `build(runtime) -> Service`."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health_pb2

from wardwatch.runtime.access import Call, Doorkeeper
from wardwatch.runtime.channel import MIB, Channel, Stub
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import UnavailableError
from wardwatch.runtime.handlers import Api, observed
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.runtime.registry import Shelf
from wardwatch.runtime.settings import PORTS, Settings

INTERNAL_MESSAGE_LIMIT = 512 * MIB


@dataclass(frozen=True)
class Job:
    """Runs on a thread of its own, on every replica, once the schema is in place. A failure is logged and retried."""

    name: str
    seconds: float  # between runs
    run: Callable[[], object]


@dataclass(frozen=True)
class Service:
    apis: Sequence[Api] = ()
    jobs: Sequence[Job] = ()
    check: Callable[[], object] = lambda: None  # raises while the service cannot work; the frame checks the database
    close: Callable[[], object] = lambda: None
    message_limit: int = 16 * MIB  # services in one process get the smallest of their limits


class _Neighbour:
    """Stands in for a Stub when the callee is in this process: same calls, spans and errors, and no network."""

    def __init__(self, runtime: "Runtime", name: str, descriptor: ServiceDescriptor) -> None:
        self._runtime, self._name, self._descriptor = runtime, name, descriptor

    def __getattr__(self, method: str) -> Callable[..., Any]:
        [api] = (api for api in self._runtime.services[self._name].apis if api.descriptor is self._descriptor)

        def call(request: Any, timeout: float | None = None) -> Any:
            with observed(self._name, self._descriptor.methods_by_name[method]):
                return getattr(api.servicer, method)(request, self._runtime.own_call)

        return call


class Runtime:
    """What the services of one process share. Building a service must not need the database or another service."""

    def __init__(self, settings: Settings, names: Sequence[str]) -> None:
        self.settings = settings
        self.names = names
        self.database = Database(settings.database())
        self.shelf = Shelf(self.database)
        self.credentials = Credentials(settings.credentials_folder(Role.SERVICE))
        self.stopping = threading.Event()
        self.door = Doorkeeper(self.database, self.stopping)
        self.own_call = Call(Identity(EVERY_SITE, Role.SERVICE, "wardwatch"), stopping=self.stopping)
        self.address = ""  # where clients reach this process, once it listens
        self.services: dict[str, Service] = {}
        self._channels: dict[str, Channel] = {}

    def build(self) -> None:
        for name in self.names:
            self.services[name] = import_module(f"wardwatch.{name}.service").build(self)

    def _stub(self, name: str, descriptor: ServiceDescriptor) -> Stub:
        return Stub(self._channels.setdefault(name, Channel(self.settings.peer(name), self.credentials)), descriptor)

    def peer(self, name: str, descriptor: ServiceDescriptor) -> Any:
        """A stub for another service's API, wherever that service runs."""
        return _Neighbour(self, name, descriptor) if name in self.names else self._stub(name, descriptor)

    def check_peer(self, name: str) -> None:
        """Raises unless that service is ready. One in this process answers for itself."""
        if name not in self.names:
            health = self._stub(name, health_pb2.DESCRIPTOR.services_by_name["Health"])
            reply = health.Check(health_pb2.HealthCheckRequest(), timeout=5)
            if reply.status != health_pb2.HealthCheckResponse.SERVING:
                raise UnavailableError(f"{name} is not ready")

    def close(self) -> None:
        for service in reversed(self.services.values()):
            service.close()
        for channel in self._channels.values():
            channel.close()
        self.database.close()


def installed() -> list[str]:
    """The services that this release has."""
    return [name for name in PORTS if find_spec(f"wardwatch.{name}") and find_spec(f"wardwatch.{name}.service")]

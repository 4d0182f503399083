"""Streams take turns, first come first served. Each reads its next batch only after its turn, so overload travels back
to the sensor's spool."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from wardwatch_models.parallel import cores

Result = TypeVar("Result")


class Turns:
    """Light work has a lane of its own, so that live sensors never queue behind one that is catching up.

    Light work is mostly Python, and threads that share it only fight for the interpreter. More of them pay off
    where they wait for `remote` services.
    """

    def __init__(self, remote: bool) -> None:
        self._light = ThreadPoolExecutor(4 if remote else 1, "light")
        self._heavy = ThreadPoolExecutor(cores() * (2 if remote else 1), "heavy")

    def take(self, work: Callable[..., Result], *arguments: object, light: bool = False) -> Result:
        return (self._light if light else self._heavy).submit(copy_context().run, work, *arguments).result()

    def close(self) -> None:
        self._light.shutdown()
        self._heavy.shutdown()

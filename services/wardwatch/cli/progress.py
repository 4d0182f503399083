"""Progress on standard error: bars on a terminal, and at most a line for each stage elsewhere."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wardwatch_models.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_LONG_READ = 16 << 20  # bytes


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    )


@contextmanager
def stages() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that takes a stage's name and the share of it that is done."""
    tasks: dict[str, Any] = {}
    with _bars() as bars:

        def report(stage: str, done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1)
                if bars.disable:
                    print(f"{stage}...", file=sys.stderr)
            bars.update(tasks[stage], completed=done)

        yield report


def _announce_compiling() -> None:
    from numba.core import event

    class Notice(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                print("Compiling for this machine. That takes half a minute, the first time only.", file=sys.stderr)
            self.said = True

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Notice())


@contextmanager
def reading(paths: Sequence[Path]) -> Iterator[Callable[[int], None] | None]:
    """Yields a function that takes each number of bytes read, if there is a terminal and the files are long."""
    total = sum(path.stat().st_size for path in paths) if all(path.is_file() for path in paths) else None
    if sys.stderr.isatty():
        _announce_compiling()
    if not sys.stderr.isatty() or (total is not None and total < _LONG_READ):
        yield None
        return
    with _bars() as bars:
        task = bars.add_task("Reading", total=total)
        yield lambda size: bars.advance(task, size)

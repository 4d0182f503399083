"""Checks the files that a command will write."""

from collections.abc import Sequence
from pathlib import Path

from wardwatch_models.errors import InputError


def _same(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path] = ()) -> None:
    """Refuse before the work, and not after minutes of it."""
    taken = list(inputs)
    for path in filter(None, outputs):
        if any(_same(path, other) for other in taken):
            raise InputError(f"{path} is already used by this command, and would be overwritten")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'no such folder'}")
        taken.append(path)

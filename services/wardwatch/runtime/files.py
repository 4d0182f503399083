"""Private files that survive a crash, and locks between processes."""

import os
import tempfile
from pathlib import Path

from filelock import BaseFileLock, FileLock


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_whole(path: Path, content: bytes) -> None:
    """Readers, and the disk after a power cut, see the old content or the new. Only the owner may read it."""
    descriptor, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def folder_lock(folder: Path) -> BaseFileLock:
    return FileLock(private_folder(folder) / ".lock", thread_local=False)

"""The bundle's container: a ZIP file whose bytes follow from its members alone."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping

from wardwatch_models.errors import InputError

MAX_BYTES = 256 << 20  # of the file, and of all its members once expanded
MAX_MEMBERS = 64
_NAME = re.compile(r"([a-z0-9][a-z0-9_-]*/)?[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def pack(members: Mapping[str, bytes]) -> bytes:
    _check({name: len(content) for name, content in members.items()})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            entry = zipfile.ZipInfo(name)  # dated 1980, so that the clock leaves no trace
            entry.create_system = 3
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, members[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, bytes]:
    if len(content) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 20} MiB")
    # The directory is parsed whole on opening, so an absurd one is refused before that.
    if content.count(b"PK\x01\x02") > 16 * MAX_MEMBERS:
        raise InputError(f"it has more than {MAX_MEMBERS} members")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            sizes = {entry.filename: entry.file_size for entry in entries}
            if len(sizes) != len(entries):
                raise InputError("it holds a member twice")
            _check(sizes)
            return {entry.filename: _expand(archive, entry) for entry in entries}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError("it is damaged, cut short or another kind of file") from error


def _expand(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # Only these two methods expand no further than they are asked to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"member {entry.filename} uses an unsupported compression")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _check(sizes: Mapping[str, int]) -> None:
    if len(sizes) > MAX_MEMBERS:
        raise InputError(f"it has more than {MAX_MEMBERS} members")
    if sum(sizes.values()) > MAX_BYTES:
        raise InputError(f"it expands to more than {MAX_BYTES >> 20} MiB")
    for name in sizes:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name[:80]!r} is not a valid member name")

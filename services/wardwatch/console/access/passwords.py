"""Choosing, hashing and checking passwords."""

import secrets
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from nacl.exceptions import InvalidkeyError
from nacl.pwhash import argon2id

from wardwatch.runtime.errors import ExhaustedError
from wardwatch_models.errors import InputError

SHORTEST, LONGEST = 12, 256
_FEWEST_KINDS = 6  # of characters
_OBVIOUS = ("password", "wardwatch", "hospital", "0123456789012", "qwertyuiop", "abcdefghijklmnop")
_LEGIBLE = "abcdefghjkmnpqrstuvwxyz23456789"
_HASHING = threading.Semaphore(2)  # Each hash takes 64 MiB.
_WAITING = threading.Semaphore(16)  # A flood of guesses must leave threads for those who have signed in.


@contextmanager
def _turn() -> Iterator[None]:
    if not _WAITING.acquire(blocking=False):
        raise ExhaustedError("too many people are signing in at once; try again")
    try:
        with _HASHING:
            yield
    finally:
        _WAITING.release()


def _bytes(password: str) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def hashed(password: str) -> str:
    with _turn():
        return argon2id.str(_bytes(password), argon2id.OPSLIMIT_INTERACTIVE, argon2id.MEMLIMIT_INTERACTIVE).decode()


def one_time() -> str:
    """79 bits that can be read out over the telephone."""
    return "-".join("".join(secrets.choice(_LEGIBLE) for _ in range(4)) for _ in range(4))


@cache
def _decoy() -> str:
    return hashed(one_time())


def matches(stored: str | None, password: str) -> bool:
    """Takes as long without a stored password, so that time tells nobody which logins exist."""
    against = (stored or _decoy()).encode()
    try:
        with _turn():
            return argon2id.verify(against, _bytes(password))
    except InvalidkeyError:
        return False


def checked(password: str, name: str, field: str = "password") -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"{field}: use {SHORTEST} to {LONGEST} characters")
    rest = password.casefold().replace(name, "") if len(name) > 2 else password.casefold()
    for word in _OBVIOUS:
        rest = "" if rest in word else rest.replace(word, "")
    if len(set(rest)) < _FEWEST_KINDS:
        raise InputError(f"{field}: that one is easy to guess; a few unrelated words make a good one")
    return password

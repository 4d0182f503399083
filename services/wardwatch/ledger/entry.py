"""One link of the chain, as it is exported."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wardwatch_models.errors import InputError

ENTRY_FORMAT = 1

# `format`, `backend`, `index`, `previous`, `hash`, `transactions`, and the back end's evidence that it is genuine.
Entry = dict[str, Any]


class TamperingError(Exception):
    """A check failed. The message names the first thing that is wrong."""


@contextmanager
def reading(subject: str) -> Iterator[None]:
    """Content so damaged that a check cannot even read it has failed that check."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        if isinstance(error, InputError):  # The database or Fabric is away, which says nothing about the content.
            raise
        raise TamperingError(f"{subject}: it is malformed") from None


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Names what is being checked in any failure."""
    with reading(subject):
        try:
            yield
        except TamperingError as error:
            raise TamperingError(f"{subject}: {error}") from None


def parse(text: str | bytes) -> Any:
    """JSON in which no object repeats a key: a person would read the first value, and a check the last."""
    return json.loads(text, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise TamperingError("it repeats a field")
    return fields

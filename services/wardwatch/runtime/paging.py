"""Pages of a list, found by key so that changes between calls skip and repeat nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from wardwatch_models.errors import InputError

DEFAULT_PAGE, MAX_PAGE = 100, 1000


def page(
    connection: sa.Connection,
    query: sa.Select[Any],
    request: Any,
    after: Callable[[str], Any],
    token: Callable[[Any], str],
) -> tuple[Sequence[Any], str]:
    """The rows and the next token. `after` turns a token into a condition, or raises ValueError."""
    if request.page_size > MAX_PAGE:
        raise InputError(f"page_size: at most {MAX_PAGE:,}")
    if request.page_token:
        try:
            query = query.where(after(bytes.fromhex(request.page_token).decode()))
        except (ValueError, OverflowError):
            raise InputError("page_token: not a token that this list gave") from None
    size = request.page_size or DEFAULT_PAGE
    rows = connection.execute(query.limit(size + 1)).all()
    return rows[:size], token(rows[size - 1]).encode().hex() if len(rows) > size else ""

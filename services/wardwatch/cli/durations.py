"""Lengths of time as people type them."""

import re

from wardwatch_models.errors import InputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
DURATION = re.compile(r"(\d{1,4}) ?([smhd])", re.IGNORECASE)


def seconds_of(text: str) -> int:
    if not (match := DURATION.fullmatch(text.strip())):
        raise InputError(f"{text[:40]!r} is not a length of time such as 90s, 30m, 12h or 7d")
    return int(match[1]) * _UNITS[match[2].lower()]

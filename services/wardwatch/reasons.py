"""The reason that a person gives for a change."""

from wardwatch_models.errors import InputError

LONGEST_REASON = 500


def checked_reason(text: str) -> str:
    """One line without control characters, so that it stays text in terminals, logs and either database."""
    reason = " ".join("".join(c for c in text[: 4 * LONGEST_REASON] if c.isprintable() or c.isspace()).split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"reason: give one, in at most {LONGEST_REASON} characters")
    return reason

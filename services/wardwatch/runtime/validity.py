"""Says why a certificate's dates keep it from working. A failed TLS handshake does not."""

from datetime import UTC, datetime, timedelta

from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.errors import OutOfDateError


def check_dates(credentials: Credentials) -> timedelta:
    """Gives the time that is left."""
    certificate, now = credentials.certificate(), datetime.now(UTC)
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    subject, clock = f"the certificate in {credentials.folder}", f"this machine's clock says {now:%Y-%m-%d %H:%M} UTC"
    if now > end:
        raise OutOfDateError(
            f"{subject} has expired: it ended at {end:%Y-%m-%d %H:%M} and {clock}; enrol again, or correct the clock"
        )
    if now < start:
        raise OutOfDateError(f"{subject} begins at {start:%Y-%m-%d %H:%M} and {clock}; correct the clock")
    return end - now

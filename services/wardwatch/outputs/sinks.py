"""The ways out. Each returns once the other side has all the messages, and raises OSError otherwise."""

import base64
import hmac
import http.client
import os
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from wardwatch.outputs import cef, ocsf
from wardwatch.outputs.alerts import Alert
from wardwatch.outputs.settings import SYSLOG_PORTS, Output
from wardwatch.outputs.streams import deliver_plain, deliver_secure

TIMEOUT = 10  # seconds without progress
_RENDERERS = {"ocsf": ocsf.render, "cef": cef.render}
_CONTENT_TYPES = {"ocsf": "application/json", "cef": "text/plain; charset=utf-8"}
_LOCAL0 = 16 * 8
_SYSLOG_LEVELS = (5, 4, 3, 2)  # notice, warning, error and critical, by rank


def _text(output: Output, alert: Alert) -> bytes:
    return _RENDERERS[output.chosen_format](alert).encode(errors="replace")


def tls_context(output: Output) -> ssl.SSLContext:
    """Made for each delivery, so that renewed files are taken up."""
    context = ssl.create_default_context(cafile=output.authority)
    if output.certificate:
        context.load_cert_chain(output.certificate, output.key, password="")  # never a prompt
    return context


def _syslog_frame(output: Output, alert: Alert) -> bytes:
    """RFC 5424, framed as in RFC 6587."""
    priority, stamp = _LOCAL0 + _SYSLOG_LEVELS[alert.severity.rank], f"{alert.time:%Y-%m-%dT%H:%M:%S.%fZ}"
    message = f"<{priority}>1 {stamp} {alert.site} wardwatch - - - ".encode() + _text(output, alert)
    framing = output.framing or ("length" if output.place.scheme == "tls" else "line")
    return b"%d %b" % (len(message), message) if framing == "length" else message + b"\n"


def _to_syslog(output: Output, alerts: Sequence[Alert]) -> None:
    place, content = output.place, b"".join(_syslog_frame(output, alert) for alert in alerts)
    with socket.create_connection((place.hostname, place.port or SYSLOG_PORTS[place.scheme]), TIMEOUT) as connection:
        if place.scheme == "tls":
            deliver_secure(connection, content, tls_context(output), place.hostname)
        else:
            deliver_plain(connection, content)


def signature(key: bytes, id: str, stamp: str, body: bytes) -> str:
    """As the Standard Webhooks specification has it."""
    return "v1," + base64.b64encode(hmac.digest(key, f"{id}.{stamp}.".encode() + body, "sha256")).decode()


def _to_webhook(output: Output, alerts: Sequence[Alert]) -> None:
    """It follows no redirect, so that alerts go only where the settings say."""
    place = output.place
    for alert in alerts:
        body, stamp = _text(output, alert), str(int(time.time()))
        headers = {
            "content-type": _CONTENT_TYPES[output.chosen_format],
            "user-agent": "wardwatch",
            "webhook-id": alert.id,
            "webhook-timestamp": stamp,
            "webhook-signature": signature(output.signing_key(), alert.id, stamp, body),
        }
        connection = (
            http.client.HTTPSConnection(place.netloc, timeout=TIMEOUT, context=tls_context(output))
            if place.scheme == "https"
            else http.client.HTTPConnection(place.netloc, timeout=TIMEOUT)
        )
        try:
            with closing(connection):
                connection.request("POST", place._replace(scheme="", netloc="", fragment="").geturl(), body, headers)
                status = connection.getresponse().status
        except http.client.HTTPException:
            raise OSError("the server gave no HTTP answer") from None
        if not 200 <= status < 300:
            raise OSError(f"the server answered with status {status}")


def _to_file(output: Output, alerts: Sequence[Alert]) -> None:
    """Opened each time, so that it can be rotated. A line that a full disk or a kill cut short is ended first."""
    path = Path(unquote(output.place.path))
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o640)) as file:
        if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
            file.write(b"\n")
        file.writelines(_text(output, alert) + b"\n" for alert in alerts)
        file.flush()
        os.fsync(file.fileno())


# By scheme, with the alerts that one call takes. A failure repeats the whole call.
SINKS: dict[str, tuple[Callable[[Output, Sequence[Alert]], None], int]] = {
    **dict.fromkeys(SYSLOG_PORTS, (_to_syslog, 200)),
    **dict.fromkeys(("https", "http"), (_to_webhook, 1)),
    "file": (_to_file, 200),
}

"""Hands bytes to a server that acknowledges nothing, as syslog's do, and finds out whether it has read them.

A write to a dead server succeeds. So each delivery closes its side and waits for the server to close the other. A
server does that after reading everything; a socket that is closed with bytes unread resets the connection.
"""

import socket
import ssl
from contextlib import suppress

_MOST_BYTES = 1 << 16  # that a server may answer: TLS's session tickets and farewell


def _last_words(connection: socket.socket, content: bytes) -> bytes:
    connection.sendall(content)
    connection.shutdown(socket.SHUT_WR)
    with connection.makefile("rb") as stream:
        return stream.read(_MOST_BYTES)


def deliver_plain(connection: socket.socket, content: bytes) -> None:
    if _last_words(connection, content):
        raise OSError("the server answered, which a plain syslog server does not; does it expect TLS?")


def deliver_secure(connection: socket.socket, content: bytes, context: ssl.SSLContext, host: str | None) -> None:
    """TLS 1.3 refuses a client's certificate only after the handshake.

    An SSLSocket can report that refusal as it does a server that closes without TLS's farewell, which many do. So the
    records are kept apart from the socket.
    """
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = context.wrap_bio(incoming, outgoing, server_hostname=host)
    while True:
        with suppress(ssl.SSLWantReadError):
            session.do_handshake()
            break
        connection.sendall(outgoing.read())
        if not incoming.write(connection.recv(_MOST_BYTES)):
            raise OSError("the server hung up in the TLS handshake; does it speak TLS?")
    session.write(content)
    with suppress(ssl.SSLWantReadError):
        session.unwrap()
    incoming.write(_last_words(connection, outgoing.read()))
    with suppress(ssl.SSLWantReadError, ssl.SSLZeroReturnError):
        session.read()  # It raises the server's alert, if there is one.

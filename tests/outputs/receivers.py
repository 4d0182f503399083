"""A webhook's receiver, alerts to send, and a courier to send them."""

import ssl
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.outside.traffic import scanned
from wardwatch.outputs.courier import Courier
from wardwatch.outputs.settings import Output
from wardwatch.outputs.tables import outputs
from wardwatch.runtime import revisions

SECRET = "whsec_" + "c2VjcmV0" * 6


class Receiver(ThreadingHTTPServer):
    """Keeps what the Standard Webhooks library accepts, after giving the answers in `statuses`."""

    def __init__(self, keys=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.findings, self.ids, self.statuses = [], [], []
        self.url = f"http{'s' * bool(keys)}://127.0.0.1:{self.server_port}/hook?token=private"
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(keys / "tls.crt", keys / "tls.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        finding = Webhook(SECRET).verify(self.rfile.read(int(self.headers["content-length"])), dict(self.headers))
        status = self.server.statuses.pop(0) if self.server.statuses else 204
        self.server.ids.append(self.headers["webhook-id"])
        if status == 204 and self.path == "/hook?token=private":
            self.server.findings.append(finding)
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@cache
def incidents():
    return [incident.as_json() for incident in scanned("site-a") if incident.severity != "low"]


def store(database, *changes):
    with database.write() as connection:
        for change in changes:
            revisions.revise(connection, change, "sensor")


def courier(database, url, name="siem", **fields):
    secret = SECRET if url.startswith("http") else None
    return Courier(database, name, Output(url=url, secret=secret, **{"site": "site-a"} | fields), threading.Event())


def problem(database):
    with database.read() as connection:
        return connection.execute(outputs.select()).one().problem

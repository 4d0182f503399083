"""People at the console, as HTTP clients."""

import re
import secrets
import ssl
from functools import cache

import httpx

from wardwatch.console.access import passwords
from wardwatch.console.access.users import CHOSEN
from wardwatch.console.tables import users
from wardwatch.runtime.tables import now

PASSWORD = "violet kettle marches"
_NO_TRUST = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the system's authorities is slow.


class Visitor(httpx.Client):
    name = ""

    def __init__(self, url, verify=_NO_TRUST, **options):
        super().__init__(base_url=url, timeout=120, trust_env=False, verify=verify, **options)

    def sign_in(self, name, password=PASSWORD, **fields):
        reply = self.post("/login", data={"username": name, "password": password, **fields})
        if reply.status_code == 303:
            self.name, self.headers["X-CSRF-Token"] = name, self.csrf()
        return reply

    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/account", follow_redirects=True).text)[1]

    def choose_password(self, current, password=PASSWORD, again=None):
        form = {"csrf": self.csrf(), "current": current, "password": password, "again": again or password}
        reply = self.post("/password", data=form)
        self.headers["X-CSRF-Token"] = self.csrf()
        return reply

    def api(self, method, path, body=None, status=None, **options):
        """The reply's JSON. Without `status`, the call must succeed."""
        reply = self.request(method, f"/api{path}", json=body, **options)
        assert reply.status_code == status if status else reply.is_success, (reply.status_code, reply.text)
        return reply.json() if reply.content else None

    def bearer(self, role="viewer"):
        issued = self.api("POST", "/tokens", {"label": "script", "role": role})
        script = Visitor(self.base_url, headers={"Authorization": f"Bearer {issued['token']}"})
        script.name, script.token = self.name, issued
        return script


@cache
def _hash():
    return passwords.hashed(PASSWORD)


def new_login(database, grants):
    """One that has chosen its password already, which spares each test three slow hashes."""
    name = f"{next(iter(grants.values()))}-{secrets.token_hex(3)}"
    proof = {"password": _hash(), "password_kind": CHOSEN, "password_at": now()}
    with database.write() as connection:
        connection.execute(users.insert().values(name=name, grants=grants, disabled=False, created_at=now(), **proof))
    return name


def signed_in(url, database, grants):
    visitor = Visitor(url)
    assert visitor.sign_in(new_login(database, grants)).status_code == 303
    return visitor

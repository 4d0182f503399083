"""`browse.py SITE CAPTURE HOST...`: a first visit to the console, with each request sent to the next host."""

import json
import re
import secrets
import sys
import time
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

import urllib3

site, capture, *hosts = sys.argv[1:]
trust = {"ca_certs": "credentials/admin/ca.crt", "server_hostname": "localhost"}
pools = cycle([urllib3.HTTPSConnectionPool(host, 8080, **trust) for host in hosts])
session = {}


def ask(method, path, body=None, kind="application/json"):
    headers = session | {"Content-Type": kind}
    reply = next(pools).urlopen(method, f"{path}?site={site}", body, headers, redirect=False, retries=False)
    assert reply.status < 400, (path, reply.status, reply.data)
    if cookie := reply.headers.get("Set-Cookie"):
        session["Cookie"] = cookie.partition(";")[0]
    return reply.json() if path.startswith("/api") else reply.data.decode()


def submit(path, **fields):
    ask("POST", path, urlencode(fields), "application/x-www-form-urlencoded")


first, chosen = Path("/keys/first-password").read_text(), secrets.token_urlsafe()
submit("/login", username="admin", password=first)
[csrf, *_] = re.findall('name="csrf" value="(.+?)"', ask("GET", "/password"))
submit("/password", csrf=csrf, current=first, password=chosen, again=chosen)
session["X-CSRF-Token"] = ask("GET", "/api/me")["csrf"]

seen = {name: ask("GET", f"/api/{name}") for name in ("incidents", "devices", "ledger", "federations", "blocks")}
incident = f"/api/incidents/{seen['incidents']['incidents'][0]['id']}"
ask("PATCH", incident, json.dumps({"status": "acknowledged"}))
seen["triaged"] = ask("GET", incident)
upload = ask("POST", "/api/uploads", Path(capture).read_bytes(), "application/octet-stream")
while upload["state"] == "scanning":
    time.sleep(0.5)
    upload = ask("GET", f"/api/uploads/{upload['id']}")
print(json.dumps(seen | {"upload": upload}))

"""Every route, against every role and against another site."""

import re
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts

from tests.console.visitors import new_login
from tests.outside.attacks import port_scan
from tests.outside.bundles import twin
from tests.outside.waiting import until
from wardwatch.console.app import make_app
from wardwatch.runtime.tables import now, silences

OPEN = {"GET /health", "GET /login", "POST /login", "GET /login/sso", "GET /login/sso/return"}
OF_NO_SITE = {"GET /api/openapi.json", "GET /password", "POST /password", "POST /logout"}
ROLES = ["viewer", "analyst", "admin"]
VIEWERS_READ = """
    / /incidents /incidents/{id} /incidents/{id}/proof /uploads /uploads/{id} /summary /devices /devices/{ip} /network
    /blocks /blocks/{id} /allowlist /sensors /models /models/{model} /federations /federations/{name} /ledger /account
    /reference /api/incidents /api/incidents/{id} /api/incidents/{id}/timeline /api/incidents/{id}/proof /api/summary
    /api/devices /api/devices.csv /api/devices/{ip} /api/servers /api/blocks /api/blocks/{id} /api/blocking
    /api/allowlist /api/sensors /api/outputs /api/models /api/models/{model} /api/federations /api/federations/{name}
    /api/ledger /api/uploads /api/uploads/{id} /api/me /api/tokens
"""
# The role that each route needs, and a body that it accepts. Changes are in an order in which all can succeed.
ROUTES = {f"GET {path}": ("viewer", None) for path in VIEWERS_READ.split()} | {
    "GET /api/ledger/events": ("analyst", None),
    "GET /api/ledger/events/{position}/proof": ("analyst", None),
    "GET /users": ("admin", None),
    "GET /api/users": ("admin", None),
    "POST /api/tokens": ("viewer", {"label": "script"}),
    "DELETE /api/tokens/{id}": ("viewer", None),
    "PATCH /api/incidents/{id}": ("analyst", {"status": "acknowledged"}),
    "PATCH /api/devices/{ip}": ("analyst", {"name": "Pump"}),
    "POST /api/devices": ("admin", b"ip,name\n10.0.0.7,Monitor\n"),
    "POST /api/allowlist": ("analyst", {"source": "10.0.0.5", "reason": "Scanner"}),
    "DELETE /api/allowlist/{id}": ("analyst", None),
    "PATCH /api/blocking": ("admin", {"mode": "approve"}),
    "POST /api/blocks": ("analyst", {"source": "203.0.113.7", "reason": "Guessing"}),
    "POST /api/blocks/{id}/approve": ("analyst", None),
    "POST /api/blocks/{id}/undo": ("analyst", None),
    "POST /api/blocking/lift-all": ("analyst", None),
    "POST /api/sensors/{name}/retire": ("admin", None),
    "POST /api/models/{model}/promote": ("admin", None),
    "POST /api/slots/{slot}/roll-back": ("admin", None),
    "POST /api/uploads": ("analyst", b"no capture"),
    "POST /api/users": ("admin", {"name": "SITE-new", "roles": ["viewer:SITE"]}),
    "PATCH /api/users/{name}": ("admin", {"disabled": True}),
    "POST /api/users/{name}/reset": ("admin", None),
    "POST /api/ledger/verify": ("admin of every site", None),
}
CHANGES = [route for route in ROUTES if not route.startswith("GET") and "verify" not in route]
NAMING = [route for route in ROUTES if "{" in route]


def furnished(console):
    """A site with one of everything, by the part of a path that comes before its name."""
    site = console.site()
    admin, reason = site.admin, {"source": "203.0.113.9", "reason": "Of this site"}
    site.sensor.send_flows("ward", [port_scan()])
    admin.api("PATCH", "/devices/10.0.0.20", {"location": "Ward"})
    with console.database.write() as connection:
        connection.execute(silences.insert().values(site=site.name, sensor="gone", heard_at=now(), retired=False))
    upload = admin.api("POST", "/uploads", content=b"?")["id"]
    until(lambda: admin.api("GET", f"/uploads/{upload}")["state"] != "scanning")
    things = {
        "incidents": admin.api("GET", "/incidents")["incidents"][0]["id"],
        "devices": "10.0.0.20",
        "blocks": admin.api("POST", "/blocks", reason)["id"],
        "allowlist": admin.api("POST", "/allowlist", reason)["id"],
        "uploads": upload,
        "models": site.client.push_bundle(twin(site.name).content).model,
        "federations": site.federate(),
        "sensors": "gone",
        "slots": "traffic",
        "users": new_login(console.database, {site.name: "viewer"}),
        "tokens": admin.bearer().token["id"],
        "events": site.events()[0]["position"],
    }
    return SimpleNamespace(site=site, name=site.name, things=things)


@pytest.fixture(scope="module")
def north(console):
    return furnished(console)


def send(visitor, route, of, at=None, **options):
    method, path = route.split()
    path = re.sub(r"(\w+)/\{\w+\}", lambda found: f"{found[1]}/{of.things[found[1]]}", path)
    body = ROUTES.get(route, (None, None))[1]
    if isinstance(body, dict) and "roles" in body:
        body = {"name": f"{of.name}-new", "roles": [f"viewer:{of.name}"]}
    options |= {"content" if isinstance(body, bytes) else "json": body}
    return visitor.request(method, path, params={"site": at or of.name}, **options)


def test_these_tables_name_every_route(console):
    routes = iter_route_contexts(make_app(console.parts).routes)
    served = {f"{method} {route.path}" for route in routes for method in route.methods or () if method != "HEAD"}
    assert served == {*OPEN, *OF_NO_SITE, *ROUTES}


@pytest.mark.parametrize(
    "headers",
    [{}, {"Cookie": "wardwatch-session=made-up"}, {"Authorization": "Bearer wwt_made-up"}, {"Authorization": "Bearer"}],
)
def test_without_a_login_only_login_and_health_answer(console, north, headers):
    stranger = console.stranger(headers=headers)
    for route in [*ROUTES, *OF_NO_SITE, "GET /nowhere", "GET /api/nowhere", "HEAD /incidents", "PUT /api/incidents"]:
        reply = send(stranger, route, north)
        if " /api/" in route:
            assert reply.status_code == 401, route
        else:
            assert (reply.status_code, reply.next_request.url.path, reply.content) == (303, "/login", b""), route
    assert [stranger.get(path).status_code for path in ("/login", "/health")] == [200, 200]


@pytest.mark.parametrize(
    "path", ["%2e%2e/%2e%2e/api/incidents", "%2e%2e/settings.py", "..%2ftemplates/base.html", "%00"]
)
def test_the_style_sheets_folder_leads_nowhere_else(console, path):
    assert console.stranger().get(f"/login/static/{path}").status_code == 404


@pytest.mark.parametrize("role", ROLES)
def test_a_role_may_use_its_own_routes_and_no_other(console, role):
    place = furnished(console)
    person = console.person({place.name: role})
    place.things["tokens"] = person.bearer().token["id"]
    outcomes, expected = {}, {}
    for route, (needed, _) in ROUTES.items():
        if "approve" in route:
            place.site.admin.api("PATCH", "/blocking", {"mode": "approve"})
        reply = send(person, route, place, follow_redirects=True)
        outcomes[route] = "done" if reply.is_success else reply.status_code
        expected[route] = "done" if needed in ROLES[: ROLES.index(role) + 1] else 403
    assert outcomes == expected
    if role == "admin":
        return
    changes = [route for route in CHANGES if expected[route] == "done"]
    mine = [event for event in place.site.events() if person.name in str(event["payload"])]
    assert len(mine) == len(changes) + 1  # and its first token


def test_every_change_is_on_the_ledger_under_the_persons_name(console):
    place = furnished(console)
    admin = place.site.admin
    for route in CHANGES:
        before = place.site.events()[0]["position"]
        send(admin, route, place).raise_for_status()
        new = [event for event in place.site.events() if event["position"] > before]
        assert new, route
        proof = admin.api("GET", f"/ledger/events/{new[0]['position']}/proof")
        assert re.search(rf'"(by":"|author":"user:){admin.name}"', proof["record"]), route
    trail = str(place.site.events())
    assert not re.search(r"10\.0\.0\.|203\.0\.113|Pump|wwt_", trail)
    assert console.person({"*": "admin"}).api("POST", "/ledger/verify")["problem"] == ""


@pytest.mark.parametrize("role", ROLES)
def test_no_role_reaches_another_site(console, north, role):
    outsider = console.person({"south": role})
    assert {route: send(outsider, route, north).status_code for route in ROUTES} == dict.fromkeys(ROUTES, 403)


def test_another_sites_things_cannot_be_named_from_ones_own(console, north, site):
    outcomes = {route: send(site.admin, route, north, at=site.name).status_code for route in NAMING}
    assert outcomes == dict.fromkeys(NAMING, 404) | {
        "PATCH /api/devices/{ip}": 200,  # It has added a device of its own at that address.
        "POST /api/sensors/{name}/retire": 409,
        "POST /api/slots/{slot}/roll-back": 409,
    }
    assert north.site.admin.api("GET", "/devices/10.0.0.20")["device"]["name"] == ""


def test_no_list_shows_anything_of_another_site(console, north, site):
    names = [
        north.name,
        *(str(name) for kind, name in north.things.items() if kind not in ("events", "sensors", "slots")),
    ]
    for route in ROUTES.keys() - NAMING:
        if route.startswith("GET"):
            text = send(site.admin, route, north, at=site.name, follow_redirects=True).raise_for_status().text
            assert [name for name in names if name in text] == [], route


def test_a_role_holds_only_at_its_own_site(console, north, site):
    person = console.person({north.name: "viewer", site.name: "admin"})
    assert send(person, "GET /api/incidents/{id}", north).status_code == 200
    assert {send(person, route, north).status_code for route in ROUTES if ROUTES[route][0] != "viewer"} == {403}


def test_a_role_at_all_sites_holds_at_each_and_lists_them(console, north):
    person = console.person({"*": "viewer"})
    assert north.name in person.api("GET", "/me")["sites"]
    assert send(person, "GET /incidents/{id}", north).status_code == 200
    assert send(person, "PATCH /api/incidents/{id}", north).status_code == 403


def test_a_token_has_one_role_at_one_site(console, north):
    owner = console.person({north.name: "admin", "zone": "admin"})
    script = owner.bearer("viewer")
    assert send(script, "GET /api/incidents", north).status_code == 200
    assert send(script, "GET /api/incidents", north, at="zone").status_code == 403
    assert {send(script, route, north).status_code for route in CHANGES} == {403}
    assert send(script, "GET /incidents", north).status_code == 303


@pytest.mark.parametrize(
    "headers",
    [
        {"X-CSRF-Token": ""},
        {"X-CSRF-Token": "0" * 64},
        {"X-CSRF-Token": "é".encode()},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_no_change_is_made_for_another_sites_page(north, headers):
    assert {send(north.site.admin, route, north, headers=headers).status_code for route in CHANGES} == {403}


def test_forms_need_their_own_sessions_token_and_their_own_origin(console, site):
    for path in ("/logout", "/password"):
        assert site.viewer.post(path, data={"csrf": site.analyst.csrf()}).status_code == 403
    elsewhere = console.stranger(headers={"Origin": "https://elsewhere.example"})
    assert elsewhere.sign_in(site.viewer.name).status_code == 403
    assert console.stranger(headers={"Origin": console.url}).sign_in(site.viewer.name).status_code == 303


def test_every_answer_has_the_strict_policy_and_is_not_cached(console, north):
    replies = [send(north.site.viewer, route, north) for route in ROUTES if route.startswith("GET")]
    replies += [console.stranger().get(path) for path in ("/login", "/incidents", "/api/incidents")]
    for reply in replies:
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)
        assert (reply.headers["Cache-Control"], reply.headers["X-Content-Type-Options"]) == ("no-store", "nosniff")


def test_the_description_gives_each_routes_role(site):
    paths = site.viewer.api("GET", "/openapi.json")["paths"]
    described = {f"{method.upper()} {path}": one["x-role"] for path in paths for method, one in paths[path].items()}
    assert described == {route: role.split()[0] for route, (role, _) in ROUTES.items() if " /api/" in route}

"""Single sign-on, against an OpenID provider that runs on loopback."""

import base64
import hashlib
import json
import secrets
import ssl
import threading
import time
from datetime import timedelta

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet, OctKey

from tests.console.consoles import Console
from tests.console.visitors import Visitor, new_login
from tests.outside.waiting import free_port
from wardwatch.console.settings import ConsoleSettings
from wardwatch.console.tables import users
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.errors import UnauthenticatedError
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.runtime.tables import now
from wardwatch_models.errors import InputError

GROUPS = {"soc": ["analyst:north", "viewer:south"], "leads": ["admin:north"]}


@pytest.fixture(scope="module")
def provider():
    mock = pytest.importorskip("oidc_provider_mock")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with mock.run_server_in_thread(require_client_registration=True, require_nonce=True) as server:
            yield Visitor(f"http://127.0.0.1:{server.server_port}")


def settings_for(provider, method="client_secret_basic"):
    url = f"http://127.0.0.1:{free_port()}"
    wanted = {"redirect_uris": [f"{url}/login/sso/return"], "token_endpoint_auth_method": method}
    client = provider.post("/oauth2/clients", json=wanted).raise_for_status().json()
    return {
        "console_listen": url.removeprefix("http://"),
        "console_url": url,
        "oidc_issuer": str(provider.base_url),
        "oidc_client_id": client["client_id"],
        "oidc_client_secret": client["client_secret"],
        "oidc_roles": json.dumps(GROUPS),
    }


@pytest.fixture(scope="module")
def console(provider, tmp_path_factory):
    with Console(tmp_path_factory.mktemp("home"), names=["console"], **settings_for(provider)) as console:
        yield console


def way_back(browser, provider, subject, form=None, **claims):
    provider.put(f"/users/{subject}", json=claims).raise_for_status()
    there = browser.get("/login/sso?next=/account%3Fsite%3Dnorth").headers["Location"]
    return provider.post(there, data=form or {"sub": subject}).headers["Location"]


def sign_on(console, provider, subject=None, **claims):
    browser = console.stranger()
    reply = browser.get(way_back(browser, provider, subject or secrets.token_hex(4), **claims))
    return browser, reply


def test_groups_become_roles_and_follow_the_provider(console, provider):
    browser, reply = sign_on(console, provider, "s1", preferred_username="Night.Shift@example.org", groups=["soc", "x"])
    assert reply.headers["Location"] == "/account?site=north"
    me = browser.api("GET", "/me")
    assert (me["name"], sorted(me["roles"])) == ("night.shift_example.org", ["analyst:north", "viewer:south"])
    sign_on(console, provider, "s1", preferred_username="renamed", groups=["soc", "leads"])
    me = browser.api("GET", "/me")
    assert (me["name"], sorted(me["roles"])) == ("night.shift_example.org", ["admin:north", "viewer:south"])
    assert sign_on(console, provider, "s1", groups=[])[1].status_code == 403
    browser.api("GET", "/incidents?site=north", status=403)


def test_someone_without_a_group_gets_no_login(console, provider):
    browser, reply = sign_on(console, provider, preferred_username="porter", groups=["canteen"])
    assert (reply.status_code, browser.get("/api/me").status_code) == (403, 401)
    assert "porter" not in [user.name for user in console.parts.users.at("*")]


def test_a_name_at_the_provider_never_takes_over_a_login(console, provider):
    for name in ("admin", "wardwatch", new_login(console.database, {"*": "admin"})):
        me = sign_on(console, provider, preferred_username=name, groups="soc")[0].api("GET", "/me")
        assert me["name"].startswith(f"{name}-") and "admin:*" not in me["roles"]
        assert console.stranger().sign_in(me["name"], "").status_code == 401


def test_a_disabled_login_stays_out_and_a_long_absence_pauses_its_tokens(console, provider):
    browser, _ = sign_on(console, provider, "s2", preferred_username="leaver", groups=["soc"])
    browser.headers["X-CSRF-Token"] = browser.csrf()
    script = browser.bearer()
    script.api("GET", "/me")
    with console.database.write() as connection:
        connection.execute(users.update().filter_by(name="leaver").values(signed_in_at=now() - timedelta(31)))
    script.api("GET", "/me", status=401)
    console.person({"*": "admin"}).api("PATCH", "/users/leaver", {"disabled": True})
    assert sign_on(console, provider, "s2", groups=["soc"])[1].status_code == 401


def test_a_sign_on_finishes_once_and_only_in_the_browser_that_began_it(console, provider):
    browser, other = console.stranger(), console.stranger()
    back = way_back(browser, provider, "s3", groups=["soc"])
    cookies = httpx.Cookies(browser.cookies)
    assert other.get(back).status_code == 401
    other.get("/login/sso")
    assert other.get(back).status_code == 401
    assert browser.get(back).status_code == 303
    assert console.stranger(cookies=cookies).get(back).status_code == 401
    denied = browser.get(way_back(browser, provider, "s3", form={"action": "deny"}))
    assert denied.status_code == 401


def test_the_code_is_redeemed_with_the_verifier_of_its_challenge(console, provider, monkeypatch):
    browser, sent, post = console.stranger(), {}, httpx.Client.post
    provider.put("/users/s4", json={"groups": ["soc"]})
    there = httpx.URL(browser.get("/login/sso").headers["Location"])
    back = provider.post(there, data={"sub": "s4"}).headers["Location"]
    monkeypatch.setattr(
        httpx.Client, "post", lambda *given, **named: sent.update(named["data"]) or post(*given, **named)
    )
    assert browser.get(back).status_code == 303
    digest = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode()
    assert (there.params["code_challenge"], there.params["code_challenge_method"]) == (digest.rstrip("="), "S256")
    assert sent["code_verifier"] not in str(there)


def test_a_provider_with_a_private_authority_that_wants_the_secret_in_the_form(tmp_path):
    app, keys = pytest.importorskip("oidc_provider_mock").app(require_client_registration=True), tmp_path / "keys"
    who = Identity(EVERY_SITE, Role.SERVICE, "provider")
    Credentials(keys).issue(Authority.load_or_create(tmp_path / "theirs"), who, timedelta(1), ["127.0.0.1"])

    @app.after_request
    def only_in_the_form(response):
        if response.is_json and "issuer" in response.json:
            response.data = json.dumps(
                response.json | {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
            )
        return response

    serving = pytest.importorskip("werkzeug.serving")
    server = serving.make_server("127.0.0.1", 0, app, True, ssl_context=(keys / "tls.crt", keys / "tls.key"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        trust = ssl.create_default_context(cafile=keys / "ca.crt")
        provider = Visitor(f"https://127.0.0.1:{server.server_port}", trust)
        with Console(tmp_path, names=["console"], **settings_for(provider)) as untrusting:
            assert untrusting.stranger().get("/login/sso").status_code == 503
        settings = settings_for(provider, "client_secret_post") | {"oidc_authority": keys / "ca.crt"}
        with Console(tmp_path, names=["console"], **settings) as console:
            assert sign_on(console, provider, groups="leads")[0].api("GET", "/me")["roles"] == ["admin:north"]
    finally:
        server.shutdown()


KEY, STRANGERS_KEY = (ECKey.generate_key("P-256", {"kid": "1"}) for _ in range(2))


@pytest.mark.parametrize(
    "fault",
    [
        *({name: "other"} for name in ("iss", "aud", "nonce", "azp")),
        *({name: None} for name in ("iss", "aud", "nonce", "sub", "exp")),
        {"exp": 1_000_000},
        {"key": STRANGERS_KEY},
        {"key": OctKey.import_key("k" * 32), "alg": "HS256"},
        {"alg": "none"},
    ],
    ids=lambda fault: "-".join(fault),
)
def test_a_faulty_id_token_is_refused(console, fault):
    settings, keys = console.parts.settings, KeySet([KEY]).as_dict(private=False)
    sound = {"iss": settings.oidc_issuer, "aud": [settings.oidc_client_id], "nonce": "n", "sub": "s"}

    def check(key=KEY, alg="ES256", **changes):
        claims = {name: value for name, value in (sound | {"exp": int(time.time()) + 60} | changes).items() if value}
        token = jwt.encode({"alg": "ES256" if alg == "none" else alg, "kid": "1"}, claims, key)
        if alg == "none":
            token = f"eyJhbGciOiJub25lIn0.{token.split('.')[1]}."
        return console.parts.provider.verified(token, keys, "n")

    assert check()["sub"] == "s"
    with pytest.raises(UnauthenticatedError):
        check(**fault)


@pytest.mark.parametrize("fault", ["away", "secret"])
def test_passwords_still_work_when_the_provider_does_not(provider, tmp_path, fault):
    wrong = {"oidc_issuer": f"http://127.0.0.1:{free_port()}"} if fault == "away" else {"oidc_client_secret": "wrong"}
    with Console(tmp_path, names=["console"], **settings_for(provider) | wrong) as console:
        reply = console.stranger().get("/login/sso") if fault == "away" else sign_on(console, provider, groups="soc")[1]
        assert (reply.status_code, "identity provider cannot be used" in reply.text) == (503, True)
        console.person({"north": "viewer"}).api("GET", "/incidents")


def test_a_browser_signs_on_under_the_content_policy(console, provider, chromium):
    provider.put("/users/s5", json={"preferred_username": "day-shift", "groups": ["soc"]})
    page = chromium.new_page()
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    page.goto(f"{console.url}/account")
    page.get_by_text("Use single sign-on").click()
    page.fill("input[name=sub]", "s5")
    page.keyboard.press("Enter")
    page.wait_for_url("**/account")
    assert page.inner_text("h1") == "day-shift"
    page.close()


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"oidc_issuer": "http://login.example.org"}, "OIDC_ISSUER"),
        ({"oidc_issuer": "https://login.example.org"}, "OIDC_CLIENT_ID"),
        ({"oidc_roles": {"soc": ["analyst"]}}, "OIDC_ROLES"),
        ({"console_url": "http://wardwatch.example.org"}, "CONSOLE_URL"),
        ({"console_url": "https://example.org/wardwatch"}, "CONSOLE_URL"),
    ],
)
def test_an_unsafe_or_partial_setting_is_named(settings, named):
    with pytest.raises(InputError, match=named):
        ConsoleSettings.load(**settings).checked()

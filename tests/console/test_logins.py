import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.console.consoles import ON_BOTH_DATABASES, Console
from tests.console.visitors import PASSWORD, new_login
from tests.outside.installation import environment
from tests.outside.waiting import until
from wardwatch.console.access import guesses, passwords
from wardwatch.console.tables import guesses as counters
from wardwatch.console.tables import sessions, tokens, users
from wardwatch.runtime.errors import ExhaustedError
from wardwatch.runtime.tables import metadata, now
from wardwatch_models.errors import InputError

OTHER = "amber ladder whistles"


def change(console, statement, **values):
    with console.database.write() as connection:
        connection.execute(statement.values(**values))


def is_in(visitor):
    return visitor.get("/api/me").status_code == 200


@ON_BOTH_DATABASES
def test_the_first_password_opens_nothing_until_it_is_replaced_and_then_is_gone(console):
    file, admin = console.home / "first-password", console.stranger()
    first = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert admin.sign_in("admin", "admin").status_code == 401
    assert admin.sign_in(" Admin ", first).status_code == 303
    assert admin.get("/incidents").headers["Location"] == "/password"
    admin.api("GET", "/incidents", status=403)
    admin.api("POST", "/tokens", {"label": "early"}, status=403)
    assert admin.choose_password(first, first).status_code == 409
    assert admin.choose_password(first, again=OTHER).status_code == 400
    assert admin.choose_password(OTHER).status_code == 400
    assert admin.choose_password(first).status_code == 303
    assert admin.api("GET", "/me")["roles"] == ["admin:*"]
    assert console.stranger().sign_in("admin", first).status_code == 401
    until(lambda: not file.exists())


def test_a_given_first_password_never_replaces_a_chosen_one(tmp_path):
    for password, accepted in ((OTHER, 303), (OTHER, 401)):
        with Console(tmp_path, names=["console"], console_first_password=password) as console:
            admin = console.stranger()
            assert admin.sign_in("admin", password).status_code == accepted
            assert not (tmp_path / "first-password").exists()
            if accepted == 303:
                admin.choose_password(password)
            assert console.stranger().sign_in("admin").status_code == 303


@pytest.mark.parametrize("weak", ["short one", "a" * 20, "Password12345", "123456789012", "analystanalyst1", "x" * 300])
def test_a_weak_password_is_refused(weak):
    with pytest.raises(InputError, match=r"^password:"):
        passwords.checked(weak, "analyst")


def test_an_accent_matches_however_the_keyboard_composes_it():
    assert passwords.matches(passwords.hashed("caf\u00e9 on the corner"), "cafe\u0301 on the corner")


@ON_BOTH_DATABASES
def test_replicas_share_sessions_and_count_guesses_together(console, site):
    name = site.viewer.name
    with console.replica() as replica:
        assert is_in(replica.stranger(cookies=site.viewer.cookies))
        guessers = [one.stranger() for one in (console, replica) * 6]
        with ThreadPoolExecutor(12) as pool:
            replies = list(pool.map(lambda guesser: guesser.sign_in(name, "a wrong guess").status_code, guessers))
        assert sorted(replies) == [401] * 5 + [429] * 7
        assert "try again in 15 min" in replica.stranger().sign_in(name).text
        assert is_in(site.viewer)
        change(console, counters.update(), until=now())
        assert replica.stranger().sign_in(name).status_code == 303
        replica.stranger(cookies=site.viewer.cookies).post("/logout", data={"csrf": site.viewer.csrf()})
        assert not is_in(site.viewer)


def attempts(database, tries):
    allowed = 0
    for name, address in tries:
        try:
            guesses.charge(database, name, address)
            allowed += 1
        except ExhaustedError:
            pass
    return allowed


def test_guesses_are_bounded_by_address_by_login_and_by_both(database):
    assert attempts(database, [("a", "192.0.2.1")] * 60) == 5
    assert attempts(database, [("a", "192.0.2.2")]) == 1  # The owner is not locked out.
    assert attempts(database, [("b", f"2001:db8::{number}") for number in range(9)]) == 5
    assert attempts(database, [("c", f"198.51.100.{number}") for number in range(60)]) == 50
    assert attempts(database, [(f"name{number}", "192.0.2.3") for number in range(110)]) == 100


def test_only_a_listed_proxy_may_say_where_a_guess_comes_from(console):
    def statuses(through):
        name = new_login(console.database, {"north": "viewer"})
        guessers = (through.stranger(headers={"X-Forwarded-For": f"192.0.2.{number}"}) for number in range(6))
        return [guesser.sign_in(name, "wrong").status_code for guesser in guessers]

    assert statuses(console)[-1] == 429
    with console.replica(console_proxies='["127.0.0.0/8"]') as behind_proxy:
        assert statuses(behind_proxy)[-1] == 401


@ON_BOTH_DATABASES
def test_an_unknown_name_is_refused_as_a_wrong_password_is(console, site):
    for name in (site.viewer.name, "nobody", "no\0body", "x" * 1500):
        reply = console.stranger().sign_in(name, "wrong")
        assert (reply.status_code, "The name or the password is wrong" in reply.text) == (401, True)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/devices?q=a%20b", "/devices?q=a%20b")]
    + [(away, "/") for away in ("//elsewhere.example", "/\\elsewhere.example", "/\t/x.example", "https://x.example")],
)
def test_signing_in_leads_only_to_the_consoles_own_pages(console, wanted, reached):
    reply = console.stranger().sign_in(new_login(console.database, {"north": "viewer"}), next=wanted)
    assert reply.headers["Location"] == reached
    assert {"httponly", "samesite=lax"} <= set(reply.headers["Set-Cookie"].lower().split("; "))


@pytest.mark.parametrize(("column", "age"), [("used_at", timedelta(minutes=31)), ("created_at", timedelta(hours=14))])
def test_a_session_ends_when_idle_or_old(console, site, column, age):
    mine = sessions.update().filter_by(user=site.viewer.name)
    change(console, mine, **{column: now() - age * 0.9})
    assert is_in(site.viewer)
    change(console, mine, **{column: now() - age})
    assert not is_in(site.viewer)


def test_a_new_password_ends_the_other_sessions(console, site):
    elsewhere = console.stranger()
    elsewhere.sign_in(site.viewer.name)
    site.viewer.choose_password(PASSWORD, OTHER)
    assert (is_in(site.viewer), is_in(elsewhere)) == (True, False)


@ON_BOTH_DATABASES
def test_an_admin_adds_resets_and_disables_a_login(console, site):
    name, person = f"new-{site.name}", console.stranger()
    first = site.admin.api("POST", "/users", {"name": name.upper(), "roles": [f"analyst:{site.name}"]})["password"]
    site.admin.api("POST", "/users", {"name": name, "roles": [f"viewer:{site.name}"]}, status=409)
    person.sign_in(name, first)
    person.choose_password(first)
    script = person.bearer("analyst")
    site.admin.api("PATCH", f"/users/{name}", {"roles": [f"viewer:{site.name}"]})
    assert person.api("GET", "/me")["roles"] == script.api("GET", "/me")["roles"] == [f"viewer:{site.name}"]
    second = site.admin.api("POST", f"/users/{name}/reset")["password"]
    assert (is_in(person), is_in(script), person.sign_in(name).status_code) == (False, False, 401)
    assert person.sign_in(name, second).status_code == 303
    site.admin.api("PATCH", f"/users/{name}", {"disabled": True})
    assert (person.get("/password").status_code, person.sign_in(name, second).status_code) == (303, 401)
    site.admin.api("PATCH", f"/users/{name}", {"disabled": False})
    change(console, users.update().filter_by(name=name), password_at=now() - timedelta(8))
    assert "has expired" in person.sign_in(name, second).text


def test_an_admin_of_one_site_cannot_gain_another_through_logins(console, site):
    shared = new_login(console.database, {site.name: "viewer", "south": "analyst"})
    above = new_login(console.database, {"*": "viewer"})
    for role in ("admin:*", "viewer:south"):
        site.admin.api("POST", "/users", {"name": "climber", "roles": [role]}, status=403)
        site.admin.api("PATCH", f"/users/{site.viewer.name}", {"roles": [role]}, status=403)
    for name in (shared, above):
        site.admin.api("POST", f"/users/{name}/reset", status=403)
        site.admin.api("PATCH", f"/users/{name}", {"roles": [f"viewer:{site.name}"]}, status=403)
    assert "south" not in str(site.admin.api("GET", "/users"))
    site.admin.api("PATCH", f"/users/{site.admin.name}", {"disabled": True}, status=409)
    site.admin.api("POST", "/users", {"name": "Wardwatch", "roles": [f"viewer:{site.name}"]}, status=409)


def test_a_token_expires_is_revoked_and_makes_no_other_secret(console, site):
    site.analyst.api("POST", "/tokens", {"label": "above me", "role": "admin"}, status=403)
    script, old = site.admin.bearer("admin"), site.admin.bearer()
    script.api("PATCH", "/blocking", {"mode": "approve"})
    script.api("POST", "/tokens", {"label": "child"}, status=403)
    script.api("POST", "/users", {"name": "child", "roles": [f"admin:{site.name}"]}, status=403)
    script.api("POST", f"/users/{site.analyst.name}/reset", status=403)
    site.analyst.api("DELETE", f"/tokens/{script.token['id']}", status=404)
    assert (is_in(script), is_in(old)) == (True, True)
    site.admin.api("DELETE", f"/tokens/{script.token['id']}")
    change(console, tokens.update().filter_by(id=old.token["id"]), expires_at=now())
    assert (is_in(script), is_in(old)) == (False, False)


def test_only_a_person_who_is_present_blocks_a_protected_device(site):
    site.admin.api("PATCH", "/blocking", {"mode": "approve"})
    script = site.analyst.bearer("analyst")
    pump, outsider = (
        script.api("POST", "/blocks", {"source": ip, "reason": "r"}) for ip in ("10.0.0.9", "203.0.113.9")
    )
    assert script.api("POST", f"/blocks/{outsider['id']}/approve")["state"] == "active"
    script.api("POST", f"/blocks/{pump['id']}/approve", status=403)
    assert site.analyst.api("POST", f"/blocks/{pump['id']}/approve")["approved_by"] == site.analyst.name


def test_no_secret_is_stored_or_logged(console, site, caplog):
    caplog.set_level("DEBUG", "wardwatch")
    first = site.admin.api("POST", "/users", {"name": f"x-{site.name}", "roles": [f"viewer:{site.name}"]})["password"]
    console.stranger().sign_in(OTHER, PASSWORD)  # in the wrong field
    hidden = [first, PASSWORD, OTHER, site.admin.bearer().token["token"], site.admin.cookies["wardwatch-session"]]
    with console.database.read() as connection:
        kept = [
            connection.execute(sa.select(table)).all() for name, table in metadata.tables.items() if name != "bundles"
        ]
    everything = str([[tuple(row) for row in rows] for rows in kept]) + str([vars(one) for one in caplog.records])
    assert site.admin.name in everything
    assert [secret for secret in hidden if secret in everything] == []


def test_the_operator_can_add_disable_and_recover_a_login(console, wardwatch):
    def run(*arguments, **options):
        url = console.host.runtime.settings.database()
        return wardwatch("users", *arguments, env=environment(console.home, database_url=url), **options)

    person = console.stranger()
    assert person.sign_in("night", run("add", "night", "analyst:north", "viewer:*").stdout.strip()).status_code == 303
    run("disable", "night")
    assert "night\tviewer:*,analyst:north\tdisabled\n" in run("list").stdout
    assert person.sign_in("night", run("reset", "night").stdout.strip()).status_code == 303
    assert "role: write viewer" in run("add", "day", "owner", status=2).stderr

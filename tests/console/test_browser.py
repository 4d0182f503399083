"""The console in Chromium."""

import re

import pytest

from tests.browser import HOSTILE, fits_a_phone
from tests.console.test_serving import PAGES
from tests.console.visitors import PASSWORD, new_login
from tests.outside.attacks import guessing, port_scan
from tests.outside.bundles import twin
from tests.outside.waiting import until
from tests.outside.zeek import HEADER, probes
from wardwatch.federation.demo import play

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)


@pytest.fixture
def page(chromium, console):
    """The test fails if a page asks another server for anything, breaks its policy or raises an error."""
    context, faults = chromium.new_context(base_url=console.url, viewport={"width": 1360, "height": 900}), []
    page = context.new_page()
    page.set_default_timeout(120_000)
    page.on("request", lambda request: request.url.startswith(console.url) or faults.append(request.url))
    page.on("response", lambda response: response.status == 500 and faults.append(response.url))
    page.on("pageerror", faults.append)
    page.on(
        "console", lambda said: said.type == "error" and "Failed to load" not in said.text and faults.append(said.text)
    )
    yield page
    context.close()
    assert not faults


def enter(page, visitor, path):
    page.context.add_cookies(
        [{"name": name, "value": value, "url": str(visitor.base_url)} for name, value in visitor.cookies.items()]
    )
    assert page.goto(path).ok


def press(page, name):
    scope = page.locator("dialog[open]") if page.locator("dialog[open]").count() else page
    scope.get_by_role("button", name=name).first.click()


def submit(page, button, **fields):
    for name, value in fields.items():
        page.locator(f"dialog[open] [name={name}]").fill(value)
    press(page, button)


def test_a_newcomer_gets_from_the_first_password_to_an_empty_queue(console, page):
    first = (console.home / "first-password").read_text().strip()
    page.goto("/")
    for password in ("wrong", first):
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", password)
        press(page, "Sign in")
        if password == "wrong":
            expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    for name, value in (("current", first), ("password", PASSWORD), ("again", PASSWORD)):
        page.fill(f"[name={name}]", value)
    press(page, "Save the password")
    expect(page.locator("h1")).to_have_text("Incidents")
    press(page, "Sign out")
    page.goto("/devices")
    expect(page.locator("h1")).to_have_text("Sign in")


@pytest.mark.slow
def test_every_page_of_an_empty_site_says_what_to_do(site, page):
    for name in "incidents devices network uploads blocks allowlist sensors models federations ledger account".split():  # noqa: SIM905
        enter(page, site.admin, f"/{name}")
        assert len(page.locator(".empty").first.inner_text().split()) > 8, name


def test_a_shift_is_worked_from_the_keyboard(site, page):
    worst, lesser = site.report(severity="critical", summary="The worst"), site.report(summary="The lesser")
    enter(page, site.analyst, "/incidents")
    rows, keys = page.locator("tr[data-row]"), page.keyboard
    keys.type("ja")
    expect(rows.first).to_contain_text("Acknowledged")
    keys.press("j")
    site.report(severity="high", summary="A newcomer")  # It appears by itself, and the keys stay on their row.
    expect(rows).to_have_count(3)
    keys.press("f")
    expect(rows).to_have_count(2)
    assert site.analyst.api("GET", f"/incidents/{lesser}")["verdict"] == "false_positive"
    keys.press("k")
    keys.press("Enter")
    expect(page.locator("#proof")).to_contain_text("Revision 2")
    keys.press("m")
    expect(page.locator("#timeline")).to_contain_text(f"assigned it to {site.analyst.name}")
    keys.type("cfat fingers")
    site.report(id=worst, severity="critical", summary="The worst has grown")  # A draft outlives an update.
    expect(page.locator("h1")).to_have_text("The worst has grown")
    keys.press("Control+Enter")
    expect(page.locator("blockquote")).to_have_text("fat fingers")
    keys.press("Escape")
    keys.press("t")
    expect(page.locator(".lead")).to_contain_text("True attack")
    expect(page.locator("#proof")).to_contain_text("Revision 6")
    keys.press("u")
    expect(rows).to_have_count(1)
    page.wait_for_load_state()
    keys.type("/nowhere\n")
    expect(page.locator(".empty")).to_contain_text("No incident matches")
    page.wait_for_load_state()
    keys.type("gd")
    expect(page.locator("h1")).to_have_text("Devices")


def test_a_key_never_falls_on_an_incident_that_the_analyst_did_not_choose(site, page):
    mine, other = site.report(severity="high"), site.report()
    enter(page, site.analyst, "/incidents")
    page.keyboard.press("j")
    site.admin.api("PATCH", f"/incidents/{mine}", {"verdict": "true_positive"})  # A colleague is quicker.
    expect(page.locator("tr[data-row]")).to_have_count(1)
    page.keyboard.type("fja")
    expect(page.locator("tr[data-row]")).to_contain_text("Acknowledged")
    assert site.analyst.api("GET", f"/incidents/{other}")["revision"] == 2


def test_several_incidents_are_filtered_and_closed_at_once(site, page):
    for category in ("recon", "recon", "dos"):
        site.report(category=category)
    enter(page, site.analyst, "/incidents")
    page.select_option("[name=category]", "recon")
    expect(page.locator("tr[data-row]")).to_have_count(2)
    page.wait_for_load_state()
    page.get_by_label("Select all").check()
    press(page, "Close as false")
    expect(page.locator(".empty")).to_be_visible()
    assert [one["category"] for one in site.analyst.api("GET", "/incidents?status=open")["incidents"]] == ["dos"]


def test_a_block_shows_its_rule_before_it_is_approved_and_can_be_lifted(site, page):
    one = site.report()
    enter(page, site.admin, "/blocks")
    press(page, "Change…")
    page.get_by_label("Approve").check()
    press(page, "Save")
    expect(page.locator("#policy")).to_contain_text("Every block waits for a person")
    page.wait_for_load_state()
    press(page, "Add…")
    submit(page, "Add", network="10.0.0.1", reason="Gateway")
    expect(page.locator("#policy")).to_contain_text("10.0.0.1")
    page.goto(f"/incidents/{one}")
    press(page, "Propose a block…")
    submit(page, "Show the rule", ports="22, 23", reason="Guessing")
    expect(page.locator("dialog[open] [role=alert]")).to_contain_text(re.compile("protocol", re.IGNORECASE))
    page.select_option("[name=protocol]", "tcp")
    press(page, "Show the rule")
    expect(page.locator("#block pre")).to_contain_text("10.0.0.66 . 10.0.0.20")
    expect(page.locator("#block")).to_contain_text("is a protected device")
    page.wait_for_load_state()
    press(page, "Approve…")
    press(page, "Block now")
    expect(page.locator(".lead")).to_contain_text("No gateway has applied it")
    [block] = site.admin.api("GET", "/blocks?state=active")["blocks"]
    assert (block["approved_by"], block["incident"], block["scope"]["ports"]) == (site.admin.name, one, [22, 23])
    page.goto("/blocks")
    for answer, left in (("Cancel", 1), ("Lift all blocks", 0)):
        press(page, "Lift all blocks")
        press(page, answer)
        expect(page.locator("#blocks")).to_contain_text(f"In force ({left})")


def test_a_source_is_allowed_from_its_incident_and_removed_again(site, page):
    enter(page, site.analyst, f"/incidents/{site.report()}")
    press(page, "Allow this source…")
    submit(page, "Allow", reason="Our scanner")
    expect(page.locator("#toast")).to_have_text("Added to the allowlist")
    site.sensor.send_flows("ward", [port_scan()])
    page.goto("/allowlist")
    expect(page.locator("#allowances")).to_contain_text(
        re.compile(r"10\.0\.0\.66.*Reconnaissance.*1 incident", re.DOTALL)
    )
    press(page, "Remove")
    press(page, "Remove")
    expect(page.locator(".empty")).to_be_visible()


@pytest.mark.slow
def test_files_go_in_and_out(site, page, tmp_path):
    (tmp_path / "register.csv").write_text("ip,name,serial\n10.0.0.7,Pump,1\n")
    (tmp_path / "conn.log").write_text(HEADER + probes(range(1, 400)))
    enter(page, site.admin, "/devices")
    press(page, "Import…")
    page.set_input_files("[type=file]", tmp_path / "register.csv")
    press(page, "Import")
    expect(page.locator("#toast")).to_have_text("1 added, 0 changed, 0 unchanged. Columns not read: serial.")
    page.get_by_text("Pump").click()
    page.wait_for_url("**/devices/10.0.0.7*")
    press(page, "Edit…")
    submit(page, "Save", name="Infusion pump")
    expect(page.locator("h1")).to_have_text("Infusion pump")
    page.goto("/devices")
    with page.expect_download() as download:
        page.get_by_text("Export CSV").click()
    assert "10.0.0.7,Infusion pump" in download.value.path().read_text()
    page.goto("/uploads")
    page.set_input_files("[type=file]", tmp_path / "conn.log")
    press(page, "Upload and scan")
    expect(page.locator("#result")).to_contain_text("Reconnaissance · from an uploaded file", timeout=300_000)


@pytest.mark.slow
def test_an_admin_makes_a_login_and_a_token_and_promotes_a_model(console, site, page):
    enter(page, site.admin, "/users")
    press(page, "Add a login…")
    submit(page, "Add", name=f"new-{site.name}")
    password = until(page.locator("#secret-text").inner_text)
    assert console.stranger().sign_in(f"new-{site.name}", password).status_code == 303
    press(page, "Done")
    press(page, "Roles…")
    submit(page, "Save", roles=f"viewer:{site.name}")
    expect(page.locator("#users")).to_contain_text(f"viewer at {site.name}")
    page.goto("/account")
    press(page, "New API token…")
    submit(page, "Make it", label="SIEM")
    script = console.stranger(headers={"Authorization": f"Bearer {until(page.locator('#secret-text').inner_text)}"})
    model = site.client.push_bundle(twin("new").content).model
    page.goto("/models")
    for button, is_serving in (("Promote", True), ("Roll back", False)):
        press(page, button)
        with page.expect_navigation():
            press(page, button)
        assert [one["serving"] for one in script.api("GET", "/models")["bundles"] if one["model"] == model] == [
            is_serving
        ]


@pytest.mark.slow
def test_a_viewer_is_offered_nothing_that_would_be_refused(site, page):
    site.sensor.send_flows("ward", [guessing()])
    block = site.viewer.api("GET", "/blocks")["blocks"][0]
    paths = [f"incidents/{block['incident']}", f"blocks/{block['id']}", f"devices/{block['scope']['targets'][0]}"]
    for path in [*PAGES.replace(" users account", "").split(), *paths]:
        enter(page, site.viewer, f"/{path}")
        assert page.locator("[data-api], [href^='/users']").count() == 0, path


@pytest.mark.slow
def test_the_site_is_switched_and_a_page_says_when_it_is_stale_or_signed_out(console, site, page):
    site.report(summary="Of the second site")
    person = console.stranger()
    person.sign_in(new_login(console.database, {"north": "viewer", site.name: "viewer"}))
    enter(page, person, "/incidents")
    page.select_option("select[name=site]", site.name)
    expect(page.locator("#queue")).to_contain_text("Of the second site")
    page.context.set_offline(True)
    expect(page.locator("#stale")).to_be_visible()
    page.context.set_offline(False)
    person.post("/logout", data={"csrf": person.csrf()})
    expect(page.locator("h1")).to_have_text("Sign in")


@pytest.fixture(scope="module")
def hostile(console):
    """The installation's own site, with hostile text wherever text can go, and the paths of all its pages."""
    site = console.site()
    site.name = "local"
    admin, reason = site.admin, {"source": "10.0.0.66", "reason": HOSTILE}
    site.sensor.send_flows("ward", [guessing()])
    play(console.host.runtime)
    model, target = (real := admin.api("GET", "/incidents")["incidents"][0])["model"], real["targets"][0]["ip"]
    evidence = [{"feature": HOSTILE, "value": 2, "usual": 1, "text": HOSTILE}]
    one = site.report(summary=HOSTILE, evidence=evidence, techniques=[HOSTILE], model=model)
    admin.api("PATCH", f"/incidents/{one}", {"comment": HOSTILE})
    for ip in ("10.0.0.66", "10.0.0.20", target):
        admin.api("PATCH", f"/devices/{ip}", {"name": HOSTILE, "location": HOSTILE, "criticality": "critical"})
    admin.api("POST", "/allowlist", reason)
    admin.api("POST", "/tokens", {"label": HOSTILE})
    admin.api("PATCH", "/blocking", {"add_never_block": [{"network": "10.9.0.0/16", "reason": HOSTILE}]})
    block = admin.api("POST", "/blocks", reason | {"incident": one})["id"]
    upload = admin.api("POST", "/uploads", content=b"?", params={"name": HOSTILE})["id"]
    until(lambda: admin.api("GET", f"/uploads/{upload}")["state"] == "failed")
    named = [f"incidents/{one}", f"devices/{target}", f"blocks/{block}", f"uploads/{upload}", "reference"]
    return admin, [
        *PAGES.split(),
        *named,
        f"incidents?q={HOSTILE[:70]}",
        f"devices?q={HOSTILE[:70]}",
        "login?next=/'><b id=injected>",
    ]


def test_text_stays_text_on_every_page_and_every_page_fits_a_phone(hostile, page):
    admin, paths = hostile
    showing = 0
    for path in paths:
        enter(page, admin, f"/{path}")
        assert page.locator("#injected, img[src=x]").count() == 0, path
        showing += HOSTILE in page.inner_text("main")
        assert fits_a_phone(page), path
    assert showing >= 12
    page.goto("/allowlist")
    press(page, "Add an entry…")
    submit(page, "Allow", source="<b id=injected>", reason="r")
    expect(page.locator("dialog[open] [role=alert]")).to_contain_text("<b id=injected>")


def test_the_summary_prints_on_one_page_without_the_menu(hostile, page):
    enter(page, hostile[0], "/summary")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    page.emulate_media(media="print")
    expect(page.locator(".menu")).to_be_hidden()


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_barrier_on_any_page(hostile, page, scheme):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page.emulate_media(color_scheme=scheme)
    barriers = []
    for path in hostile[1]:
        enter(page, hostile[0], f"/{path}")
        violations = axe.run(page).response["violations"]
        barriers += [(path[:20], one["id"], one["nodes"][0]["html"][:90]) for one in violations]
    assert barriers == []

"""Opens self-contained pages in a real browser."""

import shutil

import pytest

HOSTILE = "</script></title><img src=x onerror=\"document.title='run'\"><b id=injected>{{7*7}} &amp; '"


@pytest.fixture(scope="module")
def chromium():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])


@pytest.fixture
def show(chromium, tmp_path):
    """Opens HTML offline. The test fails if the page asks for anything, reports an error or runs users' text."""
    page, faults = chromium.new_page(offline=True, viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(120_000)  # ms; a loaded machine is slow to draw
    path = tmp_path / "page.html"
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    assert page.locator("#injected, img").count() == 0
    assert not faults
    page.close()


def fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

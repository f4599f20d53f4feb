import shutil
import threading

import pytest

from species_mcp import open_catalogue
from species_mcp.calls.call import Caller
from species_mcp.protocol.review_site import ReviewSite
from tests.pages.reviewing import Volunteer, app
from tests.support.client import SPECIES


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=program, args=quiet) as started:
        yield started


@pytest.fixture
def page(browser):
    """Fails the test if a script breaks or opens a dialog, or if the page's own policy has to block something."""
    faults = []
    with browser.new_page() as opened:
        opened.set_default_timeout(20_000)
        opened.on("pageerror", faults.append)
        opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        opened.on("console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None)
        yield opened
    assert faults == []


@pytest.fixture
def published(agent, page, tmp_path):
    """Opens an export, and holds that it loads nothing else, fits a phone and names no member."""

    def opened(**arguments):
        requested = []
        agent.ok(SPECIES, "export", path="page.html", force=True, **arguments)
        page.on("request", requested.append)
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto((tmp_path / "page.html").as_uri())
        assert len(requested) == 1 and page.locator("img").count() == 0 and "Member " not in page.content()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        return page

    return opened


@pytest.fixture
def club(db):
    with open_catalogue(db.location) as catalogue:
        yield catalogue


@pytest.fixture
def address(club):
    site = ReviewSite(club, Caller("chair", wants_everything=True), 0)
    thread = threading.Thread(target=site.serve)
    thread.start()
    yield site.address
    site.server.should_exit = True
    thread.join()


@pytest.fixture(params=["loopback", "app"])
def visit(request, page, db):
    """Gives a function that opens the review page on a tab, in each of the two places where it runs."""
    if request.param == "loopback":
        address = request.getfixturevalue("address")
        yield lambda tab: Volunteer(page.goto(f"{address}#history").frame).go(tab)
    else:
        with app(page, db) as beside:
            yield lambda tab: beside(operation="history").go(tab)

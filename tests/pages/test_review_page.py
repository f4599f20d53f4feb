"""The review page in a real browser: on loopback, and as an MCP App."""

import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from species_mcp import open_catalogue
from species_mcp.calls.call import Caller
from species_mcp.protocol.review_site import ReviewSite
from tests.support.client import COMMAND, CURATE, NAMES, connect
from tests.support.databases import BRONZE, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO
from tests.support.marks import on_portal

pytestmark = on_portal

HOSTILE = "</script><img src=x onerror=alert(1)>"
ITEMS = [
    *({"operation": "update", "group_id": each, "base_points": 20} for each in (PANDA, BRONZE, OSCAR)),
    {"tool": NAMES, "operation": "add", "group_id": PANDA, "common_name": HOSTILE},
    {"tool": CURATE, "operation": "merge", "canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO},
]


@pytest.fixture
def club(db):
    with open_catalogue(db.location) as catalogue:
        catalogue.species.batch(items=ITEMS, propose=True, reason=f"January {HOSTILE}")
        yield catalogue


@pytest.fixture
def address(club):
    site = ReviewSite(club, Caller("chair", wants_everything=True), 0)
    thread = threading.Thread(target=site.serve)
    thread.start()
    yield site.address
    site.server.should_exit = True
    thread.join()


@contextmanager
def app(page, db, **settings):
    """Gives a function that calls curate_taxonomy as a model would, and returns the app beside that call."""
    with connect(db, **settings) as agent:

        def call_tool(name, arguments):
            return agent.run("call_tool_mcp", name, arguments).model_dump(mode="json", exclude_none=True)

        def beside(**arguments):
            tool = next(each for each in agent.run("list_tools") if each.name == CURATE)
            html = agent.run("read_resource", tool.meta["ui"]["resourceUri"])[0].text
            page.goto(Path(__file__).with_name("host.html").as_uri())
            page.evaluate("(given) => open(...given)", [html, arguments, call_tool(CURATE, arguments)])
            return page.frame_locator("iframe")

        page.expose_function("callTool", call_tool)
        yield beside


def points_of(db, *group_ids):
    return [db.value("SELECT base_points FROM species_name_group WHERE group_id = ?", each) for each in group_ids]


def swordtails(db):
    return db.sql("SELECT group_id FROM species_name_group WHERE canonical_genus = 'Xiphophorus'")


def press(view, name):
    view.get_by_role("button", name=name).first.click()


def review_and_approve(view, db):
    """One item is unticked, one has gone stale, and the merge is swapped. Then it is all undone."""
    panda = view.locator(".card", has_text="3 members bred it")
    assert [panda.locator(tag).inner_text() for tag in ("del", "ins")] == ["10", "20"]
    assert view.locator("ins", has_text="onerror").inner_text() == HOSTILE and view.locator("img").count() == 0
    assert "bred 2 times" in view.locator(".side").last.inner_text()
    view.get_by_label("Astronotus ocellatus").uncheck()
    press(view, "Swap which one stays")
    db.sql("UPDATE species_name_group SET base_points = 15 WHERE group_id = ?", BRONZE)
    press(view, "Approve 4")
    view.get_by_text("Nothing was applied yet").wait_for()
    assert "stale" in view.locator(".card", has_text="Corydoras aeneus").inner_text() and points_of(db, PANDA) == [10]
    press(view, "Approve 3")
    view.get_by_text("Applied 3 of the 5 items").wait_for()
    assert points_of(db, PANDA, BRONZE, OSCAR) == [20, 15, 15] and swordtails(db) == [(SWORDTAIL_TYPO,)]
    press(view, "Undo")
    view.locator(".notice", has_text="Undid").wait_for()
    assert points_of(db, PANDA) == [10] and len(swordtails(db)) == 2


def test_a_proposal_is_reviewed_and_approved_on_loopback(page, address, db):
    page.goto(address)
    press(page, "January")
    review_and_approve(page, db)
    assert db.sql("SELECT actor, proposed_by FROM mcp_change WHERE proposal_id = 1") == [("chair", "library")]


def test_a_proposal_is_reviewed_and_approved_in_a_client(page, club, db):
    with app(page, db) as beside:
        review_and_approve(beside(operation="review", proposal_id=1), db)
        told = page.evaluate("received.filter((each) => each.method === 'ui/update-model-context')")
    assert "Applied 3 of the 5" in told[-1]["params"]["content"][0]["text"]


def test_the_app_shows_suggestions_and_for_other_operations_one_line(page, club, db):
    with app(page, db) as beside:
        view = beside(operation="define_class", species_type="Fish", program_class=HOSTILE)
        line = view.get_by_text("Added the Fish class")
        assert HOSTILE in line.inner_text() and view.locator("html").get_attribute("data-theme") == "dark"
        page.wait_for_function("frame.offsetHeight > 20 && frame.offsetHeight < 60")
        beside(operation="undo", change_id=99).get_by_text("No change has id 99").wait_for()
        beside(operation="find_duplicates").get_by_role("button", name="Swap which one stays").wait_for()


def test_under_propose_only_the_app_has_no_buttons(page, db):
    with app(page, db, propose_only=True) as beside:
        view = beside(operation="merge", canonical_group_id=SWORDTAIL, defunct_group_id=SWORDTAIL_TYPO)
        view.get_by_text("species-mcp review").wait_for()
        assert view.locator(".pair").count() == 1 and view.locator("#bar button, [type=checkbox], .swap").count() == 0


def test_suggestions_are_filtered_ticked_dismissed_and_applied_by_keyboard(page, address, db):
    page.goto(f"{address}#audit")
    page.get_by_label("Filter").fill("no such fish")
    page.get_by_text("Nothing matches the filter").wait_for()
    page.get_by_label("Filter").fill("oscar")
    press(page, "Dismiss")
    page.get_by_text("Dismissed 1 suggestion").wait_for()
    assert db.value("SELECT count(*) FROM mcp_dismissal") == 1
    page.get_by_role("link", name="Duplicates").press("Enter")
    page.get_by_role("heading", name="Duplicates", exact=True).wait_for()
    group = page.get_by_label("Tick all: Possible duplicates")
    group.uncheck()
    assert page.get_by_role("button", name="Approve 0").is_disabled()
    group.press("Space")
    page.get_by_role("button", name="Approve 1").press("Enter")
    page.get_by_text("Nothing to review here").wait_for()
    assert swordtails(db) == [(SWORDTAIL,)]


def test_a_rejection_is_confirmed_and_a_failure_is_shown(page, address, db):
    page.goto(f"{address}#proposal-1")
    press(page, "Reject")
    assert db.value("SELECT status FROM mcp_proposal") == "open"
    press(page, "Yes, reject it")
    page.get_by_text("Rejected by chair").wait_for()
    page.get_by_role("link", name="Proposals").click()
    page.get_by_text("No proposal waits").wait_for()
    page.goto(f"{address}#proposal-9")
    assert "No proposal has id 9" in page.get_by_role("alert").inner_text()


def test_another_site_can_neither_frame_the_page_nor_decide(browser, address, db):
    with browser.new_page() as page:
        page.goto(Path(__file__).with_name("host.html").as_uri())
        page.evaluate("(url) => new Promise((onload) => Object.assign(frame, { onload, src: url }))", address)
        assert page.frame_locator("iframe").locator("#tabs").count() == 0
        body = '{"operation": "decide", "proposal_id": 1, "approve": true}'
        page.evaluate(
            "([url, body]) => fetch(url, { method: 'POST', mode: 'no-cors', body }).catch(() => {})", [address, body]
        )
    assert db.value("SELECT status FROM mcp_proposal") == "open"


def test_every_request_needs_the_token_and_our_own_host_and_origin(club, db):
    command = [*COMMAND, "review", "--db", db.location]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, httpx.Client(trust_env=False) as http:
        try:
            url = process.stdout.readline().strip()
            root, decision = url.partition("?")[0], {"operation": "decide", "proposal_id": 1, "approve": True}
            for target, headers in [
                (root, {}),
                (url[:-1], {}),
                (f"{root}?token=é", {}),
                (url, {"Host": "example.org"}),
                (url, {"Origin": "https://example.org"}),
                (url, {"Origin": "http://127.0.0.1:1"}),
                (url, {"Origin": "null"}),
            ]:
                refusals = http.get(target, headers=headers), http.post(target, headers=headers, json=decision)
                assert [each.status_code for each in refusals] == [403, 403]
            served = http.get(httpx.URL(url).copy_merge_params(decision))
            assert (served.headers["referrer-policy"], served.headers["x-frame-options"]) == ("no-referrer", "DENY")
            for body in (b"{", b"[]", b'{"operation": "merge"}', b"[" * 100_000, b"\xff"):
                assert http.post(url, content=body).status_code == 400
            nested = b'{"operation": "decide", "approve": true, "proposal_id": %b}' % (b"[" * 900 + b"]" * 900)
            assert http.post(url, content=nested).json()["error_code"] == "VALIDATION_ERROR"
            assert db.value("SELECT status FROM mcp_proposal") == "open"
            assert http.post(url, json=decision).json()["applied"] == 5
        finally:
            process.kill()

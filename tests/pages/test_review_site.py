"""Who may reach the review page on loopback."""

import subprocess

import httpx

from tests.pages.reviewing import HOST, propose
from tests.support.client import COMMAND
from tests.support.marks import on

pytestmark = on("bound")


def test_another_site_can_neither_frame_the_page_nor_decide(browser, club, address, db):
    propose(club)
    with browser.new_page() as page:
        page.goto(HOST)
        page.evaluate("(url) => new Promise((onload) => Object.assign(frame, { onload, src: url }))", address)
        assert page.frame_locator("iframe").locator("#tabs").count() == 0
        body = '{"operation": "decide", "proposal_id": 1, "approve": true}'
        page.evaluate(
            "([url, body]) => fetch(url, { method: 'POST', mode: 'no-cors', body }).catch(() => {})", [address, body]
        )
    assert db.value("SELECT status FROM mcp_proposal") == "open"


def test_every_request_needs_the_token_and_our_own_host_and_origin(club, db):
    propose(club)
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

"""Proposals on the review page."""

from tests.pages.reviewing import HOSTILE, MERGE, Volunteer, app, points_of, propose, swordtails
from tests.support.databases import BRONZE, OSCAR, PANDA, SWORDTAIL_TYPO
from tests.support.marks import on

pytestmark = on("bound")


def test_a_proposal_shows_what_is_stale_and_then_what_became_of_each_item(visit, club, db):
    propose(club)
    db.sql("UPDATE species_name_group SET base_points = 15 WHERE group_id = ?", BRONZE)
    user = visit("Proposals").open_proposal("January")
    panda, bronze = user.find(".card", has_text="3 members bred it"), user.card("Corydoras aeneus")
    assert [panda.locator(tag).inner_text() for tag in ("del", "ins")] == ["10", "20"]
    assert user.find("ins", has_text="onerror").inner_text() == HOSTILE and user.find("img").count() == 0
    assert "“Points” was 5 when this was proposed, and is 15 now" in bronze.inner_text()
    assert bronze.locator("input").count() == 0
    user.card("Astronotus ocellatus").locator("input").uncheck()
    user.press("Swap which one stays").press("Approve 3").is_told("Approved 3 of 5 items")
    assert points_of(db, PANDA, BRONZE, OSCAR) == [20, 15, 15] and swordtails(db) == [SWORDTAIL_TYPO]
    assert user.find("h3 .mark").all_inner_texts() == ["done", "left out: out of date", "turned down", "done", "done"]
    assert user.find(".side > :first-child").all_inner_texts() == [
        "Xiphophorus helleri stayed",
        "Xiphophorus hellerii went",
    ]
    assert "Swapped: Xiphophorus helleri is kept" in user.card("Xiphophorus").inner_text()
    user.press("Undo").is_told("is undone")
    assert user.find("h3 .mark").first.inner_text() == "done, then undone" and points_of(db, PANDA) == [10]


def test_an_item_that_goes_stale_while_it_is_read_stops_the_first_approval(visit, club, db):
    propose(club)
    user = visit("Proposals").open_proposal("January")
    db.sql("UPDATE species_name_group SET base_points = 15 WHERE group_id = ?", BRONZE)
    user.press("Approve 5").is_told("Nothing was approved yet")
    assert "is 15 now" in user.card("Corydoras aeneus").inner_text() and points_of(db, PANDA) == [10]
    user.press("Approve 4").is_told("Approved 4 of 5 items")
    assert points_of(db, PANDA, BRONZE) == [20, 15]


def test_cards_tell_of_submissions_rules_and_refused_rows(visit, club, db):
    club.taxonomy.set_rule(taxon="Corydoras", base_points=20)
    items = [
        {"operation": "link_submissions", "submission_ids": [1], "group_id": BRONZE},
        {"operation": "set_rule", "taxon": "Corydoras", "remove": True},
    ]
    club.taxonomy.batch(items=items, propose=True, reason="Tidying")
    sheet = "Scientific name,Points\nDanio rerio,10\nCorydoras panda,lots\n"
    club.species.import_(content=sheet, continue_on_error=True, propose=True)
    user = visit("Proposals").open_proposal("Tidying")
    link, rule = user.find(".card").nth(0), user.card("Rule for")
    assert [link.locator(tag).inner_text() for tag in ("del", "ins")] == ["Corydoras panda", "Corydoras aeneus"]
    assert "No. 1, entered as" in link.inner_text() and "approved on 4 March 2025" in link.inner_text()
    assert "(it was 20). Every species keeps what it has" in rule.inner_text() and rule.locator("del").count() == 0
    user.go("Proposals").open_proposal("Import from a file")
    assert "lots" in user.card("Row 3").inner_text() and user.find("#bar p").inner_text() == "1 of 1 ticked"
    assert user.jargon() == []


def test_the_page_opens_on_what_waits_and_a_rejection_is_confirmed(page, club, address, db):
    propose(club)
    user = Volunteer(page.goto(address).frame).settled()
    user.find("#tabs").get_by_role("button", name="Duplicates 1").wait_for()
    assert user.find("[aria-current]").inner_text() == "Proposals 1"
    user.open_proposal("January").press("Reject")
    assert db.value("SELECT status FROM mcp_proposal") == "open"
    user.press("Yes, reject it").is_told("rejected")
    assert "Rejected by chair" in user.find("main").inner_text()
    page.goto(address)
    assert user.settled().find("h1").inner_text() == "Suggestions"
    page.goto(f"{address}#proposal-9")
    assert "There is no proposal 9" in page.get_by_role("alert").inner_text()


def test_the_app_follows_the_models_call_and_tells_it_what_the_user_did(page, club, db):
    propose(club)
    with app(page, db) as beside:
        user = beside(operation="define_class", species_type="Fish", program_class=HOSTILE)
        assert HOSTILE in user.find(".line", has_text="Added the Fish class").inner_text()
        assert user.find("html").get_attribute("data-theme") == "dark"
        page.wait_for_function("frame.offsetHeight > 20 && frame.offsetHeight < 60")
        beside(operation="undo", change_id=99).find(".line", has_text="There is no change 99").wait_for()
        user = beside(operation="find_duplicates")
        user.find("#tabs").get_by_role("button", name="Proposals 1").wait_for()
        assert user.settled().find(".swap").count() == 1
        beside(operation="review", proposal_id=1).settled().press("Approve 5").is_told("Approved 5")
        told = page.evaluate("received.filter((each) => each.method === 'ui/update-model-context')")
    assert "Applied 5 of the 5" in told[-1]["params"]["content"][0]["text"]


def test_under_propose_only_the_app_has_no_buttons(page, club, db):
    club.species.update(group_id=PANDA, base_points=20)
    with app(page, db, propose_only=True) as beside:
        user = beside(operation="merge", **MERGE).settled()
        assert "species-mcp review" in user.find("#bar").inner_text() and user.find(".pair").count() == 1
        assert user.find("#bar button, [type=checkbox], .swap").count() == 0
        assert user.go("History").find(".card").count() == 1 and user.find(".card button").count() == 0

"""The audit's suggestions on the review page."""

import pytest

from tests.pages.reviewing import add_species, swordtails
from tests.support.databases import OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO
from tests.support.marks import on

pytestmark = on("bound")

PLACE = "(id) => Math.round(document.getElementById(id).getBoundingClientRect().top)"


def double_names(db, count):
    """Each gives one safe suggestion."""
    for number in range(count):
        for name in (f"Cory {number}", f"CORY {number}"):
            db.insert("species_common_name", group_id=PANDA, common_name=name)


def test_cards_that_exclude_each_other_are_one_choice_and_a_swap_ticks_and_rewords(visit, db):
    db.sql("UPDATE species_name_group SET base_points = 10 WHERE group_id = ?", SWORDTAIL)
    third = add_species(db, "Xiphophorus hellerri", "Swordtail", points=15)
    user = visit("Duplicates")
    choice = user.find(".choice")
    assert choice.count() == 1 and choice.locator(".card").count() == 2
    for box in choice.locator("input").all():
        box.check()
    assert [box.is_checked() for box in choice.locator("input").all()] == [False, True]
    first, second = (user.find(f"[id='card-duplicate_species:{SWORDTAIL}-{each}']") for each in (SWORDTAIL_TYPO, third))
    first.locator("input").check()
    second.locator("input").uncheck()
    assert "10 would stay, 15 would go" in second.inner_text()
    user.press("Swap which one stays", second)
    assert "15 would stay, 10 would go" in second.inner_text()
    assert "The points for breeding Xiphophorus hellerii go from 10 to 15" in second.inner_text()
    other = user.find(f"[id='card-duplicate_species:{SWORDTAIL_TYPO}-{third}']")
    other.locator("input").uncheck()
    user.press("Swap which one stays", first)
    assert [each.locator("input").is_checked() for each in (first, second)] == [True, False]
    user.press("Approve 1").is_told("Approved 1 suggestion.")
    assert sorted(swordtails(db)) == [SWORDTAIL_TYPO, third]


def test_choices_and_the_place_outlast_an_approval_and_a_reload(page, visit, db):
    double_names(db, 40)
    user = visit("Suggestions").press("Possible duplicates").press("Swap which one stays")
    user.frame.get_by_label("Tick all: Possible duplicates").uncheck()
    user.press("Names that a species has twice")
    user.frame.get_by_label("Tick all: Names that a species has twice").uncheck()
    user.frame.get_by_label("Filter").fill("cory")
    cards = user.find(".card", has_text="repeats the common name")
    cards.nth(20).locator("input").check()
    cards.nth(19).evaluate("(card) => card.scrollIntoView()")
    kept, following = (cards.nth(each).get_attribute("id") for each in (19, 21))
    place = user.frame.evaluate(PLACE, kept)

    def all_is_as_it_was():
        assert user.frame.evaluate(PLACE, kept) == pytest.approx(place, abs=2)
        assert user.frame.get_by_label("Filter").input_value() == "cory" and cards.locator(":checked").count() == 0

    user.find("#approve").click()
    user.is_told("Approved")
    all_is_as_it_was()
    assert cards.count() == 39 and user.frame.evaluate("document.activeElement.id") == following
    if user.frame is page.main_frame:
        page.reload()
        user.settled()
        all_is_as_it_was()
    user.go("Duplicates")
    assert user.find(".side").first.inner_text().startswith("Xiphophorus helleri stays")
    assert user.find("#approve").inner_text() == "Approve 0" and len(swordtails(db)) == 2


def test_dismissing_many_asks_first_spares_hidden_cards_and_can_be_taken_back(visit, db):
    double_names(db, 2)
    user = visit("Suggestions")
    user.frame.get_by_label("Filter").fill("cory repeats")
    user.press("Dismiss 2").is_told("Those that the filter hides are not included")
    assert db.value("SELECT count(*) FROM mcp_dismissal") == 0
    user.press("Yes, dismiss 2").is_told("Dismissed 2 suggestions")
    assert db.value("SELECT count(*) FROM mcp_dismissal") == 2
    assert user.go("Dismissed").find(".card").count() == 2
    user.press("Restore").is_told("Restored 1 suggestion")
    assert db.value("SELECT count(*) FROM mcp_dismissal") == user.find(".card").count() == 1
    assert "Corydoras panda" in user.go("History").find("h3").first.inner_text() and user.jargon() == []


def test_restoring_one_card_of_a_pair_restores_both_and_history_tells_which_was_done(visit):
    user = visit("Duplicates")
    user.press("Dismiss", user.card("Xiphophorus")).is_told("Dismissed 1 suggestion")
    assert user.go("Dismissed").find(".card").count() == 2
    count = user.find("#tabs button", has_text="Dismissed").locator(".mark")
    count.get_by_text("2").wait_for()
    # A large club's next audit is slow, so the page must be right before that answers.
    user.frame.evaluate("""() => new MutationObserver(() => {
      if (!document.querySelector(".notice.good")?.textContent.includes("Restored")) return;
      const tab = document.querySelector("#tabs").children.dismissed;
      window.whenTold ??= [document.querySelectorAll(".card").length, tab.textContent];
    }).observe(document.body, { childList: true, subtree: true })""")
    user.press("Restore").is_told("Restored 1 suggestion")
    assert user.frame.evaluate("whenTold") == [0, "Dismissed 0"]
    titles = user.go("History").find("h3").all_inner_texts()
    assert [title.partition(":")[0] for title in titles] == ["Suggestions restored", "Suggestions dismissed"]


def test_on_a_phone_the_keyboard_reaches_approve_and_no_notice_covers_the_focus(page, visit, db):
    page.set_viewport_size({"width": 360, "height": 700})
    double_names(db, 12)
    user = visit("Suggestions")

    def presses_to_approve():
        for count in range(1, 9):
            page.keyboard.press("Enter" if user.find(".skip:focus").count() else "Tab")
            if user.find("#approve:focus").count():
                return count
        return None

    assert presses_to_approve() == 2
    cards = user.find(".card", has_text="repeats the common name")
    following = cards.nth(7).get_attribute("id")
    cards.nth(6).locator("input").focus()
    assert presses_to_approve() == 3
    cards.nth(6).get_by_role("button", name="Dismiss").press("Enter")
    user.is_told("Dismissed 1")
    focused, middle, told = (user.find(each).bounding_box() for each in (":focus", "main", ".notice"))
    assert user.find(":focus").get_attribute("id") == following
    assert (
        middle["y"] <= focused["y"] + focused["height"] and focused["y"] < middle["y"] + middle["height"] <= told["y"]
    )
    assert user.frame.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_reasons_and_notices_are_in_a_volunteers_words(visit, db):
    double_names(db, 1)
    db.insert("species_common_name", group_id=OSCAR, common_name="Tiger\xa0Oscar")
    db.insert("species_collection", group_id=SWORDTAIL_TYPO, member_id=1)
    db.sql("UPDATE species_name_group SET base_points = 10 WHERE group_id = ?", SWORDTAIL)
    user = visit("Suggestions")
    text = user.find("main").inner_text()
    assert "'Tiger[odd space]Oscar' should read 'Tiger Oscar'" in text
    assert "Changes 2 records in members' collections" in text and "The name stays, as “Cory 0”" in text
    user.card("Xiphophorus helleri").first.locator("input").check()
    user.press("Show all")
    assert "Merged into" in user.find("main").inner_text() and user.jargon() == []
    user.find("#approve").click()
    user.is_told("Approved").find(".notice details").evaluate("(notes) => (notes.open = true)")
    assert "points differed: kept 10, dropped 5" in user.find(".notice").inner_text()
    assert user.jargon() == [] and user.go("History").jargon() == []


def test_all_pages_come_although_the_portal_writes_between_them(page, visit, db):
    double_names(db, 150)
    user = visit("History")
    user.find("#tabs").get_by_role("button", name="Suggestions").click()
    user.find(".group").first.wait_for()
    db.sql("DELETE FROM species_common_name WHERE common_name = 'CORY 0'")
    assert user.settled().find("#open-duplicate_name .count").inner_text().endswith("of 150 ticked")

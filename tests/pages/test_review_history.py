"""The review page's History tab."""

from tests.pages.reviewing import ITEMS, MERGE, points_of, swordtails
from tests.support.databases import APPROVED, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO
from tests.support.marks import on


@on("bound")
def test_changes_are_searched_by_species_unmerged_and_undone(visit, club, db):
    club.species.batch(items=ITEMS, reason="January")
    club.species.update(group_id=OSCAR, base_points=5)
    user = visit("History")
    assert user.find("h3").all_inner_texts() == ["Correction: Astronotus ocellatus", "January"]
    assert "by library" in user.card("January").inner_text() and user.jargon() == []
    user.press("Undo", user.card("January")).press("Yes, undo it").is_told("first undo change 2")
    user.frame.get_by_label("Species").fill("red swordtail")
    user.card("Correction").wait_for(state="detached")
    assert "Corydoras" not in user.card("January").inner_text()
    user.press("Unmerge").press("Yes, unmerge").is_told("Xiphophorus helleri is an entry of its own again")
    assert sorted(swordtails(db)) == [SWORDTAIL, SWORDTAIL_TYPO] and points_of(db, PANDA) == [20]
    assert (
        user.frame.get_by_role("button", name="Unmerge").count() == 0
        and "Brought back" in user.find("main").inner_text()
    )
    user.frame.get_by_label("Species").fill("oscar")
    user.press("Undo", user.card("Correction")).press("Yes, undo it").is_told("Change 2 is undone")
    assert points_of(db, OSCAR) == [20] and user.card("Correction").locator(".mark").inner_text() == "undone"


@on("bound")
def test_a_long_change_comes_in_parts(visit, club):
    names = [f"Panda {number}" for number in range(100)]
    items = [{"operation": "add", "group_id": PANDA, "common_name": f"{each} {'x' * 150}"} for each in names]
    club.names.batch(items=items)
    user = visit("History")
    assert user.find("ins").count() == 8
    user.press("Show more (100 changes in all)").find("ins").nth(99).wait_for()
    assert [each.rpartition(" ")[0] for each in user.find("ins").all_inner_texts()] == names


@on("portal")
def test_an_undo_that_moves_a_later_award_asks_again(visit, club, db):
    name_id = db.value("SELECT common_name_id FROM species_common_name WHERE common_name = 'Red Swordtail'")
    club.taxonomy.merge(**MERGE)
    db.insert("submissions", member_id=3, common_name_id=name_id, approved_on=APPROVED)
    user = visit("History").press("Undo").press("Yes, undo it")
    user.is_told("1 submission approved since this change would count for another species")
    assert swordtails(db) == [SWORDTAIL]
    user.press("Yes, undo it anyway").is_told("Change 1 is undone")
    assert len(swordtails(db)) == 2

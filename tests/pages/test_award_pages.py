"""The page of standings and the meeting's report."""

import pytest

from species_mcp import open_catalogue

HOSTILE = "<img src=x onerror=alert(1)> | *[x](y)*"
RECORDS = f"""Member,Species,Date,Witness
{HOSTILE},Danio rerio,2025-01-10,Member 9
Member 2,Danio rerio,2025-03-10,
Member 2,Betta splendens,2025-03-11,
Member 2,Betta splendens,2025-03-12,
Member 2,{HOSTILE},2025-03-13,
"""


@pytest.fixture
def export(tmp_path):
    with open_catalogue(tmp_path / "own.db", data_dir=tmp_path) as club:
        club.species.import_(content="Species,Points\nDanio rerio,5\nBetta splendens,10")
        levels = [{"name": HOSTILE, "needs": [{"points": 10}]}]
        club.taxonomy.set_program(program={"name": HOSTILE, "levels": levels, "awards": levels})
        club.species.import_(kind="submissions", content=RECORDS)
        yield lambda **arguments: club.species.export(kind="standings", **arguments)


def opened(page, exported):
    """Holds that the page loads nothing else, fits a phone and shows no other column."""
    requested = []
    page.on("request", requested.append)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"file://{exported['path']}")
    assert len(requested) == 1 and page.locator("img").count() == 0 and "Member 9" not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    return page


def test_the_standings_rank_members_and_explain_their_points(page, export):
    opened(page, export(path="standings.html"))
    assert page.locator(".ranking tbody th").all_inner_texts() == ["Member 2 1 waiting", HOSTILE]
    page.locator("summary", has_text="Member 2").click()
    assert page.locator("details[open] .points").all_inner_texts() == ["5", "10", "0", "0"]
    page.emulate_media(media="print")
    assert page.locator(".ranking").is_visible() and not page.locator("details[open]").is_visible()


def test_the_report_has_what_happened_since_a_day(page, export):
    opened(page, export(path="news.html", since="2025-03-01"))
    headings = ["Levels and awards reached", "Club firsts", "New breedings", "Bred again", "Waiting to be scored"]
    assert page.locator("h3").all_inner_texts() == headings
    assert [table.locator("tbody tr").count() for table in page.locator("table").all()] == [2, 1, 2, 1, 1]


@pytest.mark.parametrize("since", [None, "2025-01-01"])
def test_names_stay_text_in_markdown(export, since):
    text = export(format="markdown", since=since)["content"]
    escaped = r"\<img src=x onerror=alert(1)\> \| \*\[x\](y)\*"
    assert text.count("onerror") == text.count(escaped) > 3

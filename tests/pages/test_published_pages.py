"""The points list, the report of changes, and the care sheets."""

import pytest

from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import BRONZE, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_ours

HOSTILE = '"></script><img src=x onerror=alert(1)> | *[x](y)*'
MERGE = {"tool": CURATE, "operation": "merge", "canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}
SOURCE = {"url": "https://example.org/a_(b)?c=1&d=2", "title": HOSTILE}


def insight(claim_type, sources=(SOURCE,), **value):
    methodology = "extraction" if sources else "model_inference"
    return {
        "claim_type": claim_type,
        "claim_value": value,
        "confidence": 0.9,
        "methodology": methodology,
        "sources": list(sources),
    }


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


@on("portal")
def test_the_points_list_has_its_marks_and_rules_and_finds_former_names(agent, published):
    agent.ok(NAMES, "add", group_id=PANDA, common_name=HOSTILE, preferred=True)
    agent.ok(SPECIES, "update", group_id=PANDA, is_cares_species=True, iucn_redlist_category="NT")
    agent.ok(CURATE, "set_rule", taxon="Poecilia", base_points=15)
    page = published()

    def found(query):
        page.get_by_label("Search").fill(query)
        return [" ".join(text.split()) for text in page.locator("tbody tr:visible").all_inner_texts()]

    assert page.get_by_role("listitem").inner_text() == "Poecilia: 15 points"
    assert found("PANDA cory") == [f"Corydoras panda CARES NT {HOSTILE} 10"]
    assert found("lobotes") == ["Astronotus ocellatus Also called Lobotes ocellatus Oscar 15"]
    assert found("brachydanio")[0].startswith("Danio rerio") and found("yucatan")[0].startswith("Poecilia velifera")
    assert found("nothing") == [] and "No species has that name" in page.get_by_role("status").inner_text()
    assert len(found("")) == 11
    page.emulate_media(media="print")
    assert not page.get_by_label("Search").is_visible()


@on("portal")
def test_the_report_says_what_changed_or_would(agent, published):
    items = [
        MERGE,
        {"operation": "update", "group_id": BRONZE, "base_points": 15},
        {"operation": "delete", "group_id": ZEBRA},
    ]
    agent.ok(SPECIES, "batch", items=items, reason=HOSTILE, propose=True)
    lines = [
        "5 → 15 points Bronze Cory (Corydoras aeneus)",
        "Not set → 5 points Green Swordtail (Xiphophorus hellerii)",
        "Gains the CARES bonus Green Swordtail (Xiphophorus hellerii)",
        "Can no longer earn points Zebra Danio (Danio rerio), was 5 points",
        "2 awards and 1 pending Green Swordtail (Xiphophorus helleri)",
    ]

    def shown(page):
        assert HOSTILE in page.locator("main").inner_text()
        return [" ".join(row.locator("td").all_inner_texts()[:2]) for row in page.locator("tbody tr").all()]

    assert shown(published(kind="changes", proposal_id=1)) == lines
    agent.ok(CURATE, "decide", proposal_id=1, approve=True)
    assert shown(published(kind="changes", since="2020-01-01")) == lines
    assert shown(published(kind="changes", since="2020-01-01", genus="Corydoras")) == lines[:1]
    assert "Nothing has changed" in published(kind="changes", since="2999-01-01").content()


@on_ours
def test_a_care_sheet_has_both_units_its_sources_and_marks_inference(agent, published, db):
    insights = [
        insight("temperature", min=72, max="79", unit="°F"),
        insight("maximum_size", value=2, unit="inches", note=HOSTILE),
        insight("minimum_tank_volume", sources=(), value=75, unit="L"),
        insight("diet", sources=[{"url": "https://example.org/swapped", "title": "Swapped"}], text=HOSTILE),
    ]
    agent.ok(CURATE, "submit_insights", group_id=PANDA, insights=insights)
    db.sql("UPDATE mcp_insight SET sources = replace(sources, 'https://example.org/swapped', 'javascript:alert(1)')")
    page = published(kind="profiles")
    assert [" ".join(text.split()) for text in page.locator("dd").all_inner_texts()] == [
        "22.2–26.1 °C 72–79 °F [1]",
        "75 L 20 US gal model inference",
        f"5.1 cm 2 in [1] {HOSTILE}",
        f"{HOSTILE} [2]",
    ]
    assert [link.get_attribute("href") for link in page.locator("li a").all()] == [
        "https://example.org/a_%28b%29?c=1&d=2"
    ]


@on_ours
def test_in_markdown_text_stays_text(agent):
    agent.ok(CURATE, "submit_insights", group_id=PANDA, insights=[insight("diet", text=HOSTILE)], reason=HOSTILE)
    escaped = r'"\>\</script\>\<img src=x onerror=alert(1)\> \| \*\[x\](y)\*'
    sheet = agent.ok(SPECIES, "export", kind="profiles", group_ids=[PANDA, OSCAR])
    assert (
        f"- **Diet:** {escaped} [1]\n" in sheet["content"]
        and sheet["rows"] == 1
        and "1 species" in sheet["warnings"][0]
    )
    assert f"- “{escaped}”\n" in agent.ok(SPECIES, "export", kind="changes", since="2020-01-01")["content"]


@on_ours
def test_a_kind_takes_only_its_own_formats_and_arguments(agent):
    assert agent.faulty_fields(SPECIES, "export", kind="changes") == ["since"]
    assert agent.faulty_fields(SPECIES, "export", since="2020-01-01") == ["since"]
    assert agent.faulty_fields(SPECIES, "export", kind="profiles", path="care.csv") == ["format"]
    assert agent.faulty_fields(SPECIES, "export", kind="submissions", path="records.html") == ["format"]
    agent.refused("NOT_FOUND", SPECIES, "export", kind="changes", proposal_id=1)


@on_ours
@pytest.mark.parametrize(
    ("claim_type", "given", "stored"),
    [
        ("temperature", {"min": 68, "max": 86, "unit": "degrees Fahrenheit"}, {"min": 20, "max": 30, "unit": "°C"}),
        ("maximum_size", {"value": 0.25, "unit": "in"}, {"value": 0.64, "unit": "cm"}),
        ("minimum_tank_volume", {"value": 10, "unit": "US gallons"}, {"value": 37.9, "unit": "L"}),
        ("minimum_tank_volume", {"value": 10, "unit": "imperial gallons"}, {"value": 45.5, "unit": "L"}),
    ],
)
def test_us_units_are_stored_as_metric(agent, claim_type, given, stored):
    agent.ok(CURATE, "submit_insights", group_id=PANDA, insights=[insight(claim_type, **given)])
    assert agent.read(f"species://insights/{PANDA}")[0]["claim_value"] == stored

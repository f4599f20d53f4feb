"""The report of changes and the care sheets."""

import pytest

from tests.support.client import CURATE, SPECIES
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
        insight("maximum_size", value=12.5, unit="inches", note=HOSTILE),
        insight("minimum_tank_volume", sources=(), value=75, unit="L"),
        insight(
            "diet", sources=[{"url": "https://example.org/swapped", "title": "Swapped"}], text=f"Worms\r\n{HOSTILE}"
        )
        | {"confidence": 0.4},
    ]
    agent.ok(CURATE, "submit_insights", group_id=PANDA, insights=insights)
    db.sql("UPDATE mcp_insight SET sources = replace(sources, 'https://example.org/swapped', 'javascript:alert(1)')")
    page = published(kind="profiles")
    assert [" ".join(text.split()) for text in page.locator("dd").all_inner_texts()] == [
        "22.2–26.1 °C 72–79 °F [1]",
        "75 L 20 US gal model inference",
        f"31.8 cm 12.5 in [1] {HOSTILE}",
        f"Worms {HOSTILE} [2] uncertain",
    ]
    assert "Worms\n" in page.locator("dd").last.inner_text() and "less than half sure" in page.content()
    assert [link.get_attribute("href") for link in page.locator("li a").all()] == [
        "https://example.org/a_%28b%29?c=1&d=2"
    ]


@on_ours
def test_in_markdown_text_stays_text(agent):
    agent.ok(
        CURATE,
        "submit_insights",
        group_id=PANDA,
        insights=[insight("diet", text=f"{HOSTILE}\n# Worms")],
        reason=HOSTILE,
    )
    escaped = r'"\>\</script\>\<img src=x onerror=alert(1)\> \| \*\[x\](y)\*'
    sheet = agent.ok(SPECIES, "export", kind="profiles", group_ids=[PANDA, OSCAR])
    assert (
        f"- **Diet:** {escaped}<br>\\# Worms [1]\n" in sheet["content"]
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
    ("claim_type", "given", "stored", "shown"),
    [
        (
            "temperature",
            {"min": 68, "max": 86, "unit": "degrees Fahrenheit"},
            {"min": 20, "max": 30, "unit": "°C"},
            "68–86 °F",
        ),
        ("maximum_size", {"value": 0.25, "unit": "in"}, {"value": 0.64, "unit": "cm"}, "0.25 in"),
        ("minimum_tank_volume", {"value": 20.5, "unit": "US gallons"}, {"value": 77.6, "unit": "L"}, "20.5 US gal"),
        ("minimum_tank_volume", {"value": 10, "unit": "imperial gallons"}, {"value": 45.5, "unit": "L"}, "10 imp gal"),
    ],
)
def test_us_units_are_stored_as_metric_and_shown_as_submitted(agent, claim_type, given, stored, shown):
    agent.ok(CURATE, "submit_insights", group_id=PANDA, insights=[insight(claim_type, **given)])
    value = agent.read(f"species://insights/{PANDA}")[0]["claim_value"]
    assert value == stored | {"submitted": given | {"unit": shown.split(" ", 1)[1]}}
    # A value that is sent back keeps what was submitted, unless it has been corrected.
    corrected = value | {name: value[name] + 5 for name in value.keys() & {"value", "max"}}
    for sent, is_kept in ((value, True), (corrected, False)):
        agent.ok(CURATE, "submit_insights", group_id=PANDA, insights=[insight(claim_type, **sent)])
        assert (f"{shown})" in agent.ok(SPECIES, "export", kind="profiles")["content"]) == is_kept

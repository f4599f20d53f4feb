"""Asking what has been bred, and exporting and correcting breeding records."""

import pytest
from openpyxl import load_workbook

from tests.support.client import SPECIES, connect
from tests.support.marks import on_portal

RECORDS = """Member,Species,Date,Points
Member 1,Danio rerio,2024-03-14,5
Member 2,Danio rerio,2025-03-15,5
Member 2,Badis badis,2025-04-16,
=Member 3,Betta rubra,2025-05-17,20
"""


@pytest.fixture
def club(tmp_path):
    with connect(tmp_path / "own.db", data_dir=tmp_path) as agent:
        agent.ok(SPECIES, "import", content="Danio rerio\nBadis badis\nBetta rubra\nAmeca splendens")
        agent.ok(SPECIES, "import", kind="submissions", content=RECORDS)
        yield agent


def correct(club, path, old, new):
    club.ok(SPECIES, "export", kind="submissions", path=path.name, force=True)
    path.write_text(path.read_text().replace(old, new))
    report = club.ok(SPECIES, "import", kind="submissions", path=path.name)
    return report["created"], report["updated"]


def test_the_committees_questions(agent):
    assert agent.found(is_cares_species=True, bred=False) == [] and len(agent.found(bred=False)) == 8
    assert agent.found(first_bred_since="2025-03-05") == [] and len(agent.found(bred_since="2025-03-04")) == 3
    first = agent.ok(SPECIES, "search", sort_by="breeders")["results"][0]
    assert (first["canonical_species_name"], first["breeder_count"], first["first_bred_on"]) == (
        "panda",
        3,
        "2025-03-04",
    )


@pytest.mark.parametrize("name", ["records.csv", "records.xlsx", "records.json"])
def test_an_export_comes_back_unchanged(club, name):
    assert club.ok(SPECIES, "export", kind="submissions", path=name)["rows"] == 4
    report = club.ok(SPECIES, "import", kind="submissions", path=name)
    assert report["unchanged"] == 4 and "change_id" not in report


def test_changed_cells_correct_records_and_withdrawn_ones_count_nowhere(club, tmp_path):
    path = tmp_path / "records.csv"
    assert correct(club, path, "2025-04-16", "2023-04-16") == (0, 1) and club.found(first_bred_since="2025-01-01") == [
        "Betta rubra"
    ]
    assert correct(club, path, ",Betta rubra,,", ",Ameca splendens,,") == (0, 1) and club.found(bred=False) == [
        "Betta rubra"
    ]
    assert correct(club, path, "2024-03-14,approved", "2024-03-14,withdrawn") == (0, 1)
    club.ok(SPECIES, "import", kind="submissions", content="\n".join(RECORDS.splitlines()[:2]))
    assert (club.get("Danio rerio")["submission_count"], club.get("Danio rerio")["breeder_count"]) == (1, 1)
    assert correct(club, path, "withdrawn", "approved") == (0, 1) and club.get("Danio rerio")["breeder_count"] == 2


def test_a_proposed_file_corrects_and_adds_records_and_names_nobody(club, tmp_path):
    club.ok(SPECIES, "export", kind="submissions", path="Ada Q.csv")
    path = tmp_path / "Ada Q.csv"
    text = path.read_text().replace("Member 1", "Ada Q")
    copied = next(line for line in text.splitlines() if "2025-04-16" in line).replace("2025-04-16", "2025-09-09")
    path.write_text(f"{text}{copied.removeprefix('3')}\n")
    proposal = club.ok(SPECIES, "import", kind="submissions", path=path.name, propose=True)
    assert [each["about"] for each in proposal["changes"] if each["field"] == "member"] == ["Breeding record 1"]
    assert club.ok("curate_taxonomy", "decide", proposal_id=1, approve=True)["stale"] == []
    assert club.ok(SPECIES, "export", kind="submissions", path="after.csv")["rows"] == 5
    assert "2025-04-16" in (tmp_path / "after.csv").read_text()
    assert "Ada" not in club.ok(SPECIES, "export", kind="changes", since="2020-01-01", format="markdown")["content"]


def test_the_audit_offers_to_add_a_species_that_was_bred_and_is_missing(club):
    club.ok("curate_taxonomy", "set_rule", taxon="Tropheus", base_points=15)
    rows = "Member,Species,Date\nA,Tropheus duboisi,2026-01-02\nB,tropheus dubosi,2026-01-02\nC,Tropheus,2026-01-02"
    report = club.ok(SPECIES, "import", kind="submissions", content=rows)
    assert "the catalogue lacks" in report["not_matched"][0]["issue"]
    assert club.ok("curate_taxonomy", "accept", checks=["unlinked_submission"])["applied"] == 0
    accepted = club.ok("curate_taxonomy", "accept", checks=["unlinked_submission"], min_certainty="medium")
    added = club.get("Tropheus duboisi")
    assert "1 new species" in accepted["message"] and (added["base_points"], added["breeder_count"]) == (15, 2)


def test_records_can_be_awarded_the_listed_points_and_a_missing_species_keeps_its_typed_genus(club):
    club.ok("curate_taxonomy", "set_rule", taxon="Corydoras", base_points=15)
    rows = "Member,Species,Date\nAda,Corydoras paleatus,2026-01-02\nAda,Peppered cory,2026-02-02"
    club.ok(SPECIES, "import", kind="submissions", content=rows)
    club.ok("curate_taxonomy", "accept", checks=["unlinked_submission"], min_certainty="medium")
    assert club.found(query="paleat") == ["Corydoras paleatus"]
    assert club.ok(SPECIES, "import", kind="submissions", content=rows, defaults={"points": "listed"})["updated"] == 2
    path = club.ok(SPECIES, "export", kind="submissions", path="records.xlsx")["path"]
    assert ("Ada", 2, 1, 15, None) in load_workbook(path)["Totals"].values


def test_points_can_be_given_later_and_the_workbook_has_totals(club, tmp_path):
    assert club.ok(SPECIES, "import", kind="submissions", content=RECORDS.replace("-16,", "-16,10"))["updated"] == 1
    club.ok(SPECIES, "export", kind="submissions", path="records.xlsx")
    totals = list(load_workbook(tmp_path / "records.xlsx")["Totals"].values)[1:]
    assert totals == [("=Member 3", 1, 1, 20), ("Member 2", 2, 2, 15), ("Member 1", 1, 1, 5)]
    assert club.faulty_fields(SPECIES, "export", kind="submissions", format="csv") == ["path"]


@on_portal
def test_a_portals_records_stay_in_the_portal(agent):
    agent.refused("FORBIDDEN", SPECIES, "export", kind="submissions", path="records.csv")

"""A record's other columns, and new members whose names are like those of others."""

import pytest

from tests.services.awards.conftest import on_both_engines

HEADER = "Member,Species,Date,Fry,Witness,Article"
ARTICLE = [{"name": "Article", "when": "Article", "add": 5}]


@pytest.mark.parametrize("name", ["records.csv", "records.xlsx", "records.json"])
def test_other_columns_are_kept_and_come_back_unchanged(society, tmp_path, name):
    report = society.record(
        "Ann,Danio rerio,2025-01-10,040,=Ben,yes,2024-11-01,ann@example.org,a,b",
        header=f"{HEADER},Date spawned,Email,Note,Note",
        columns={"Date": "date", "Email": "ignore"},
    )
    assert report["unused_columns"] == ["Email"] and report["columns"]["Fry"] == "other_columns"
    society.species.export(kind="submissions", path=name)
    assert "change_id" not in society.species.import_(kind="submissions", path=name)
    society.species.export(kind="submissions", path="again.csv")
    header, row = (line.split(",")[11:] for line in (tmp_path / "again.csv").read_text("utf-8").splitlines())
    assert dict(zip(header, row, strict=True)) == {
        "Fry": "040",
        "Witness": "'=Ben",
        "Article": "yes",
        "other: Date spawned": "2024-11-01",
        "Note": "a",
        "Note (column 10)": "b",
    }


@on_both_engines
def test_a_corrected_cell_earns_its_bonus_and_no_answer_shows_a_witness(society, tmp_path):
    society.program(bonuses=ARTICLE)
    society.record("Ann,Danio rerio,2025-01-10,40,Ben,", "Ann,Betta splendens,2025-01-10,9,Ben,no", header=HEADER)
    proposal = society.correct(tmp_path / "records.csv", "Ben,no", "Cyrus,yes", propose=True)
    change = society.taxonomy.decide(proposal_id=proposal["proposal_id"], approve=True)
    (shown,) = society.taxonomy.history(change_id=change["change_id"])["changes"]
    assert (shown["old"], shown["new"]) == (
        "Article (no), Witness (some text)",
        "Article (yes), Witness (another text)",
    )
    assert society.points() == {"Ann": 20} and "Cyrus" not in str(proposal)
    society.taxonomy.undo(change_id=change["change_id"])
    assert society.points() == {"Ann": 15}


def test_linking_a_record_says_nothing_of_its_other_columns(society):
    society.record("Ann,Striped one,2025-01-10,40,Ben,yes", header=HEADER)
    preview = society.taxonomy.link_submissions(submission_ids=[1], species="Danio rerio", preview=True)
    assert [each["field"] for each in preview["changes"]] == ["submissions"]


def test_an_outdated_file_takes_no_later_cell_back(society, tmp_path):
    society.program(bonuses=ARTICLE)
    society.record("Ann,Danio rerio,2025-01-10,40,Ben,no", header=HEADER)
    society.species.export(kind="submissions", path="old.csv")
    society.correct(tmp_path / "records.csv", ",no,", ",yes,")
    assert society.species.import_(kind="submissions", path="old.csv")["unchanged"] == 1
    assert society.points() == {"Ann": 10}


def test_a_sheet_that_is_imported_again_fills_empty_cells_and_replaces_none(society):
    society.program(bonuses=ARTICLE)
    first = society.record("Ann,Danio rerio,2025-01-10,40,,", "Ben,Danio rerio,2025-01-10,,,In May", header=HEADER)
    again = society.record("Ann,Danio rerio,2025-01-10,,,x", "Ben,Danio rerio,2025-01-10,,,yes", header=HEADER.upper())
    assert (again["updated"], again["unchanged"]) == (1, 1) and society.points() == {"Ann": 10, "Ben": 5}
    assert "Only a yes under 'Article'" in first["warnings"][0] and "not taken: row 3" in again["warnings"][0]


@pytest.mark.parametrize(
    ("stored", "new", "is_alike"),
    [
        ("Robert Ray", "Bob Ray", True),
        ("Robert Ray", "R. Ray", True),
        ("Robert Ray", "Robret Ray", True),
        ("Robert Ray", '"Ray, Rob"', True),
        ("Robert Ray", "Robert J. Ray Jr.", True),
        ("Robert Ray", "Robert & Sue Ray", True),
        ("Bob and Sue Ray", "Susan Ray", True),
        ("Sue Miller", "Sue Millar", True),
        ("Robert Ray", "Sue Ray", False),
        ("Robert Ray", "Robert May", False),
        ("Member 1", "Member 2", False),
    ],
)
def test_a_new_member_like_another_is_noted_by_row_and_never_by_name(society, stored, new, is_alike):
    society.record(f"{stored},Danio rerio,2025-01-10")
    report = society.record(f"{stored},Betta splendens,2025-02-10", *[f"{new},Danio rerio,2025-02-10"] * 2)
    notes = report.get("similar_members", [])
    assert [(each["row"], each["issue"][-8:]) for each in notes] == [(3, "record 1")] * is_alike
    assert stored.split()[-1] not in str(notes)


def test_two_spellings_of_a_member_are_made_one_through_an_export(society, tmp_path):
    report = society.record(
        "Robert Ray,Danio rerio,2025-01-10", "Bob Ray,Danio rerio,2025-02-10", "Bob Ray,Guppy,2025-02-10"
    )
    assert report["similar_members"][0]["issue"].endswith("row 2")
    assert society.correct(tmp_path / "records.csv", "Bob Ray", "Robert Ray")["updated"] == 2
    assert society.points() == {"Robert Ray": 10}

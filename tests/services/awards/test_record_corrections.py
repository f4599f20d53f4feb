"""Which rows of an exported file may correct a breeding record, and what they change."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tests.support.client import CURATE, SPECIES, connect
from tests.support.files import delimited, open_document, workbook

RECORDS = """Member,Member No,Species,Date,Points,Status
Member 1,,Danio rerio,2024-03-14,5,approved
Member 2,12,Badis badis,2025-04-16,10,pending
Member 3,,Betta rubra,2025-05-17,20,approved
"""
OUTCOMES = ("created", "updated", "unchanged", "skipped")


class Club:
    def __init__(self, agent, folder, records):
        self.agent, self.folder = agent, folder
        agent.ok(SPECIES, "import", content="Danio rerio\nBadis badis\nBetta rubra\nAmeca splendens")
        agent.ok(SPECIES, "import", kind="submissions", content=records)

    def export(self):
        self.agent.ok(SPECIES, "export", kind="submissions", path="records.csv", force=True)
        return list(csv.DictReader(io.StringIO((self.folder / "records.csv").read_text("utf-8-sig"))))

    def column(self, name):
        return [row[name] for row in self.export()]

    def load(self, rows, **options):
        content = delimited([list(rows[0]), *(row.values() for row in rows)])
        return self.agent.call(SPECIES, "import", kind="submissions", content=content, **options)

    def correct(self, number, **cells):
        report = self.load(edited(self.export(), number, **cells))
        assert report["updated"] == 1, report
        return report

    def approve(self, proposal):
        return self.agent.ok(CURATE, "decide", proposal_id=proposal["proposal_id"], approve=True)


@pytest.fixture
def club(tmp_path):
    with connect(tmp_path / "own.db", data_dir=tmp_path) as agent:
        yield Club(agent, tmp_path, RECORDS)


def edited(rows, number, **cells):
    return [row | cells if row["submission_id"] == str(number) else row for row in rows]


def unmarked(rows):
    return [{column: cell for column, cell in row.items() if column != "record_mark"} for row in rows]


def counts(report):
    assert report["rows"] == sum(report[each] for each in OUTCOMES)
    return [report[each] for each in OUTCOMES]


def problems(report):
    return {each["row"]: each["issue"] for each in report.get("details", report)["problems"]}


@pytest.mark.parametrize("mode", ["upsert", "add_only"])
def test_another_catalogues_export_changes_nothing(tmp_path, mode):
    theirs = """Member,Member No,Species,Date,Points
Member 9,,Danio rerio,2019-07-17,20
Member 8,12,Badis badis,2019-07-18,20
Member 3,,Betta rubra,2019-07-19,15
Member 7,,Ameca splendens,2019-07-20,15"""
    with connect(tmp_path / "theirs.db", data_dir=tmp_path) as agent:
        rows = Club(agent, tmp_path, theirs).export()
    with connect(tmp_path / "own.db", data_dir=tmp_path) as agent:
        club = Club(agent, tmp_path, RECORDS)
        before, refusal = club.export(), club.load(rows, mode=mode)
        assert refusal["error_code"] == "VALIDATION_ERROR" and list(problems(refusal)) == [2, 3, 4, 5]
        assert all("clear its submission_id" in issue and "Member" not in issue for issue in problems(refusal).values())
        assert counts(club.load(rows, mode=mode, continue_on_error=True)) == [0, 0, 0, 4]
        assert list(problems(club.load(unmarked(rows), mode=mode))) == [2, 3, 5]
        assert club.export() == before
        assert counts(club.load(rows, mode=mode, columns={"submission_id": "ignore"})) == [4, 0, 0, 0]
        assert club.export()[:3] == before


def test_another_catalogues_row_is_a_problem_even_if_it_has_the_same_values(club, tmp_path):
    with connect(tmp_path / "theirs.db", data_dir=tmp_path) as agent:
        rows = edited(Club(agent, tmp_path, RECORDS).export(), 1, points="20")
    found = problems(club.load(rows, continue_on_error=True))
    assert list(found) == [2, 3, 4] and all("not from this catalogue" in issue for issue in found.values())
    assert club.column("points") == ["5", "10", "20"]


@pytest.mark.parametrize("way", ["directly", "proposed"])
@pytest.mark.parametrize("status", [{}, {"status": ""}])
def test_an_old_export_applies_its_correction_and_keeps_later_changes(club, way, status):
    old = edited([row | status for row in club.export()], 1, points="15")
    club.correct(2, status="approved", approved_on="2025-06-01")
    club.correct(3, member="Member 4")
    club.correct(3, date="2025-05-18")
    before = club.export()
    assert counts(club.load(old, preview=True)) == [0, 1, 2, 0] and club.export() == before
    report = club.load(old, propose=way == "proposed")
    assert report["changed"] == [{"row": 2, "issue": "submission 1: points 5 to 15"}]
    assert f"left as they are: {'' if status else 'row 3, '}row 4." in str(report["warnings"])
    change = club.approve(report) if way == "proposed" else report
    assert unmarked(club.export()) == unmarked(edited(before, 1, points="15"))
    again = club.load(old)
    assert counts(again) == [0, 0, 3, 0] and "change_id" not in again
    club.agent.undo(change)
    assert club.export() == before and counts(club.load(old)) == [0, 1, 2, 0]


def test_an_edit_of_a_record_that_has_moved_on_is_a_problem_among_the_others(club):
    old = edited(edited(edited(club.export(), 1, points="15"), 2, points="5"), 3, points="many")
    club.correct(2, status="approved")
    found = problems(club.load(old))
    assert list(found) == [3, 4] and "record 2 has changed since the file was exported" in found[3]
    assert club.column("points") == ["5", "10", "20"]
    assert counts(club.load(old, continue_on_error=True)) == [0, 1, 0, 2]
    assert club.column("points") == ["15", "10", "20"] and club.column("status") == ["approved"] * 3


def test_a_corrected_file_stays_harmless_after_a_later_approval(club):
    old = edited(club.export(), 2, date="2025-04-17")
    club.load(old)
    club.correct(2, status="approved")
    assert counts(club.load(old)) == [0, 0, 3, 0] and club.column("status")[1] == "approved"


def test_an_empty_cell_changes_nothing(club):
    club.correct(2, status="approved", approved_on="2025-06-01", common_name="Blue perch")
    before = club.export()
    for column in before[0].keys() - {"submission_id"}:
        assert counts(club.load([row | {column: ""} for row in before])) == [0, 0, 3, 0], column
    club.correct(2, member="", member_number="", status="", approved_on="", common_name="", points="15")
    assert unmarked(club.export()) == unmarked(edited(before, 2, points="15"))


def test_a_withdrawn_record_comes_back_to_its_species_from_a_row_that_names_none(club):
    club.correct(1, status="withdrawn")
    assert club.column("counts_for")[0] == ""
    club.correct(1, status="approved", scientific_name="")
    assert club.agent.get("Danio rerio")["breeder_count"] == 1


def test_a_withdrawn_record_comes_back_to_the_species_that_a_curator_gave_it(club):
    club.agent.ok(CURATE, "split", species="Danio rerio", scientific_name="Danio rerio 'Gold'", submission_ids=[1])
    club.agent.ok(CURATE, "link_submissions", submission_ids=[3], species="Badis badis")
    club.load([row | {"status": "withdrawn"} for row in club.export()])
    assert club.column("counts_for") == ["", "", ""]
    club.agent.ok(CURATE, "merge", canonical_species="Ameca splendens", defunct_species="Badis badis", force=True)
    club.load([row | {"status": "approved"} for row in club.export()])
    assert club.column("counts_for") == ["Danio rerio 'Gold'", "Ameca splendens", "Ameca splendens"]


def test_a_record_withdrawn_during_a_merge_comes_back_to_its_own_species(club):
    merged = club.agent.ok(CURATE, "merge", canonical_species="Badis badis", defunct_species="Betta rubra", force=True)
    club.correct(3, status="withdrawn")
    club.agent.undo(merged)
    club.correct(3, status="approved")
    assert club.column("counts_for")[2] == "Betta rubra"


def test_a_withdrawn_record_goes_by_its_names_if_they_were_corrected_or_its_species_is_gone(club):
    split = club.agent.ok(
        CURATE, "split", species="Danio rerio", scientific_name="Danio rerio 'Gold'", submission_ids=[1]
    )
    club.correct(1, status="withdrawn")
    club.correct(3, status="withdrawn", scientific_name="Ameca splendens")
    club.agent.ok(SPECIES, "delete", group_id=split["to_group_id"])
    club.load([row | {"status": "approved"} for row in club.export()])
    assert club.column("counts_for") == ["Danio rerio", "Badis badis", "Ameca splendens"]


@pytest.mark.parametrize(
    ("cells", "species"),
    [
        ({"common_name": "Golden one"}, "Danio rerio 'Gold'"),
        ({"common_name": "Golden one", "scientific_name": ""}, "Danio rerio 'Gold'"),
        ({"scientific_name": "Mystery fish"}, "Danio rerio 'Gold'"),
        ({"scientific_name": "Betta rubra"}, "Betta rubra"),
        ({"scientific_name": "Poecilia reticulata"}, ""),
    ],
)
def test_new_names_keep_a_curators_link_unless_they_surely_mean_another_species(club, cells, species):
    club.agent.ok(CURATE, "split", species="Danio rerio", scientific_name="Danio rerio 'Gold'", submission_ids=[1])
    listed = club.correct(1, **cells)["changed"][0]["issue"]
    assert club.column("counts_for")[0] == species and ("counts_for" in listed) == ("Gold" not in species)


def test_changed_gives_old_and_new_values_but_no_member(club):
    assert club.correct(1, member="Member 5", points="10")["changed"][0]["issue"] == (
        "submission 1: member (not shown), points 5 to 10"
    )
    assert club.correct(2, scientific_name="Ameca splendens", status="approved")["changed"][0]["issue"] == (
        "submission 2: scientific_name 'Badis badis' to 'Ameca splendens', status 'pending' to 'approved', "
        "approved_on empty to '2025-04-16', counts_for 'Badis badis' to 'Ameca splendens'"
    )
    assert club.column("member")[0] == "Member 5" and club.column("counts_for")[1] == "Ameca splendens"


def test_add_only_adds_and_corrects_nothing(club):
    before = club.export()
    twin = before[1] | {"submission_id": "", "status": "approved"}
    rows = [before[0] | {"points": "15"}, twin, before[2], twin | {"date": "2025-09-09"}]
    proposal = club.load(rows, mode="add_only", propose=True)
    assert counts(proposal) == [1, 0, 1, 2] and club.approve(proposal)["stale"] == []
    assert counts(club.load(rows, mode="add_only")) == [0, 0, 2, 2]
    assert club.export()[:3] == before and club.column("date")[3:] == ["2025-09-09"]


@pytest.mark.parametrize(
    ("original", "copy", "rows"),
    [({}, {}, [5]), ({}, {"date": "2025-09-09"}, [5]), ({"points": "x"}, {"date": "2025-09-09"}, [2, 5])],
)
def test_a_copied_row_must_lose_its_id(club, original, copy, rows):
    before = club.export()
    report = club.load([*edited(before, 1, **original), before[0] | copy], continue_on_error=True)
    assert list(problems(report)) == rows and "clear its submission_id" in problems(report)[5]
    assert club.export() == before
    cleared = [before[0] | copy | {"submission_id": ""}, *before]
    assert [counts(club.load(cleared)) for _ in range(2)] == [[1, 0, 3, 0], [0, 0, 4, 0]]


@pytest.mark.parametrize(
    ("cells", "issue"),
    [
        ({"member": "Member 5", "date": "2025-09-09"}, "fewer than two"),
        ({"member": "", "date": "", "points": "15"}, "fewer than two"),
        ({"submission_id": "9"}, "no record 9"),
        ({"submission_id": "one"}, "not a whole number"),
        ({"record_mark": "", "points": "15"}, "record_mark is missing"),
    ],
)
def test_a_row_that_is_not_surely_the_records_is_a_problem(club, cells, issue):
    before = club.export()
    assert issue in problems(club.load(edited(before, 1, **cells)))[2] and club.export() == before


def test_a_merge_a_rename_and_a_pruned_history_are_no_change_to_a_record(club):
    old = edited(edited(club.export(), 1, points="15"), 3, date="2025-05-18")
    club.correct(2, status="approved")
    proposal = club.load(old, propose=True)
    club.agent.ok(CURATE, "rename", species="Danio rerio", new_canonical_genus="Brachydanio")
    club.agent.ok(CURATE, "merge", canonical_species="Ameca splendens", defunct_species="Betta rubra", force=True)
    decided = club.approve(proposal)
    assert decided["stale"] == [] and club.column("points")[0] == "15"
    club.agent.undo(decided)
    with closing(sqlite3.connect(club.folder / "own.db")) as db, db:
        db.executescript("UPDATE mcp_change SET pruned = 1; DELETE FROM mcp_change_step")
    assert counts(club.load(old)) == [0, 2, 1, 0]
    assert club.column("counts_for") == ["Brachydanio rerio", "Badis badis", "Ameca splendens"]


@pytest.mark.parametrize("as_file", [list, unmarked])
def test_a_record_that_changes_while_a_proposal_waits_is_left_out(club, as_file):
    proposal = club.load(as_file(edited(edited(club.export(), 1, points="15"), 2, points="5")), propose=True)
    club.correct(2, status="approved")
    club.correct(3, points="10")
    decided = club.approve(proposal)
    assert decided["why_stale"] == {"1": "Record 2 has changed since this was proposed."}
    assert club.column("points") == ["15", "10", "10"] and club.column("status") == ["approved"] * 3


@pytest.mark.parametrize("status", ["pending", "withdrawn", ""])
def test_a_file_without_marks_corrects_but_takes_no_approval_away(club, status):
    old = unmarked(edited(club.export(), 2, status=status, points="15"))
    club.correct(2, status="approved", approved_on="2025-06-01")
    report = club.load(old)
    assert counts(report) == [0, 1, 2, 0] and ("stay approved" in str(report["warnings"])) == bool(status)
    assert [club.export()[1][each] for each in ("status", "approved_on", "points")] == ["approved", "2025-06-01", "15"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda table: workbook(Records=table),
        lambda table: open_document(table),
        lambda table: delimited(
            [
                [
                    f"{cell:%d.%m.%y}" if isinstance(cell, date) else cell.upper() if row is table[0] else cell
                    for cell in row
                ]
                for row in table
            ],
            ";",
        ).encode("cp1252"),
    ],
)
def test_marks_survive_a_spreadsheet_that_sorts_rows_and_reformats_cells(club, saved):
    old = edited(club.export(), 1, points="15")
    assert all(row["record_mark"].isalpha() for row in old)
    club.correct(2, status="approved")
    rows = [row | {"date": date.fromisoformat(row["date"]), "points": float(row["points"])} for row in reversed(old)]
    (club.folder / "saved").write_bytes(saved([list(rows[0]), *(list(row.values()) for row in rows)]))
    assert counts(club.agent.ok(SPECIES, "import", kind="submissions", path="saved")) == [0, 1, 2, 0]
    assert club.column("points") == ["15", "10", "20"] and club.column("status") == ["approved"] * 3


def test_a_mark_keeps_its_form_so_that_exported_files_stay_usable(club):
    assert club.column("record_mark")[1][4:] == "hbxgjfxrzbknzcsktpgbtxlrzcskqwbjdnlf"


@pytest.mark.parametrize(("status", "points"), [(True, 15), ("withdrawn", 10)])
def test_a_proposal_that_holds_whole_rows_can_be_approved(club, status, points):
    club.correct(2, status="approved")
    word = "approved" if status is True else status
    proposal = club.load(edited(club.export(), 2, status=word, points=points)[1:2], propose=True)
    day = "2025-04-16T00:00:00.000Z"
    values = {"submission_id": "2", "member": "Member 2", "member_number": "12", "date": day[:10]}
    record = {"place": None, "member_id": 12, "member": "Member 2", "latin": "Badis badis", "common": ""}
    record |= {"submitted_on": day, "approved_on": day if status is True else None, "submission_id": 2}
    record |= {
        "values": values | {"status": status, "points": points},
        "entry": club.agent.get("Badis badis")["group_id"],
    }
    with closing(sqlite3.connect(club.folder / "own.db")) as db, db:
        db.execute(
            "UPDATE mcp_proposal_item SET item = json_set(item, '$.requests', json(?))",
            [json.dumps([{"record": record}])],
        )
    assert club.approve(proposal)["stale"] == []
    assert (club.column("status")[1], club.column("points")[1]) == (word, str(points))


def test_a_withdrawal_can_be_undone(club):
    club.agent.undo(club.correct(1, status="withdrawn"))
    assert club.column("counts_for")[0] == "Danio rerio"

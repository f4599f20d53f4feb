"""The rules of a portal whose submissions hold their species' id, and a portal that migrates to that layout."""

import pytest

from species_mcp.cli import main
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SWORDTAIL, SWORDTAIL_TYPO, ZEBRA
from tests.support.marks import on, on_bound, on_unbound_portal
from tests.support.portal import Portal

PAIR = {"canonical_group_id": SWORDTAIL, "defunct_group_id": SWORDTAIL_TYPO}
on_flagged = on("flagged", "bound")


def credited(db):
    return {each: Portal(db).species_credited(each) for (each,) in db.sql("SELECT id FROM submissions")}


@on_flagged
def test_only_a_rename_changes_the_flagged_name(agent, db):
    flagged = {"scientific_name_id": agent.name_id(PANDA, "scientific", "Corydoras panda"), "force": True}
    for operation, arguments in [
        ("delete", {}),
        ("update", {"scientific_name": "Corydoras pandus"}),
        ("update", {"to_group_id": BRONZE}),
    ]:
        assert "rename" in agent.refused("VALIDATION_ERROR", NAMES, operation, **flagged, **arguments)["error"]
    agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Hoplisoma")
    agent.ok(SPECIES, "import", content="Latin name,Synonyms\nBetta rubra,Betta rubrus")
    assert agent.ok(NAMES, "delete", **flagged) and not db.breaches()


@on_flagged
def test_check_and_the_audit_find_a_flag_that_was_left_on_an_old_name(agent, db, capsys):
    db.sql("UPDATE species_name_group SET canonical_genus = 'Lobotes' WHERE group_id = ?", OSCAR)
    db.sql("UPDATE species_name_group SET canonical_genus = 'Hoplisoma' WHERE group_id = ?", PANDA)
    before = db.state()
    assert main(["check", "--db", db.location]) == 1 and "2 species" in capsys.readouterr().out
    accepted = agent.ok(CURATE, "accept", checks=["missing_canonical_variant"])
    assert accepted["applied"] == 2 and not db.breaches() and main(["check", "--db", db.location]) == 0
    agent.undo(accepted)
    assert {table: rows for table, rows in db.state().items() if table in before} == before


@on_flagged
def test_the_audit_mends_a_garbled_canonical_name_by_a_rename_alone(agent, db):
    db.sql("UPDATE species_name_group SET canonical_species_name = ? WHERE group_id = ?", "rerio\u00a0", ZEBRA)
    db.sql("UPDATE species_scientific_name SET scientific_name = ? WHERE group_id = ?", "Danio rerio\u00a0", ZEBRA)
    db.insert("species_scientific_name", group_id=ZEBRA, scientific_name="danio rerio")
    for _ in range(2):
        assert agent.ok(CURATE, "accept", checks=["garbled_text", "duplicate_name"])["skipped"] == 0
    assert agent.names(ZEBRA, "scientific") == ["Danio rerio"] and not db.breaches()


@on_bound
def test_no_way_in_gives_other_points_than_the_portals(agent, db):
    for tool, operation, arguments in [
        (SPECIES, "create", {"scientific_name": "Betta rubra"}),
        (SPECIES, "update", {"group_id": PANDA}),
        (SPECIES, "set_base_points", {"program_class": "Killifish"}),
        (CURATE, "set_rule", {"taxon": "Betta"}),
    ]:
        assert agent.faulty_fields(tool, operation, base_points=7, **arguments) == ["base_points"]
    agent.refused("VALIDATION_ERROR", SPECIES, "import", content="Latin name\nBetta rubra", defaults={"points": 7})
    rows = "Latin name,Points\nBetta rubra,7\nApistogramma spp.,12\nDanio rerio,20"
    imported = agent.ok(SPECIES, "import", content=rows, continue_on_error=True)
    assert [each["row"] for each in imported["problems"]] == [2, 3] and imported["updated"] == 1


@on_unbound_portal
def test_odd_points_from_before_the_migration_do_not_come_back(agent, db):
    agent.ok(CURATE, "set_rule", taxon="Betta", base_points=7)
    agent.ok(SPECIES, "update", group_id=ZEBRA, base_points=7)
    corrected = agent.ok(SPECIES, "update", group_id=ZEBRA, base_points=10)
    proposal = agent.ok(SPECIES, "import", content="Latin name,Points\nCorydoras panda,12", propose=True)
    db.migrate_to("bound")
    assert agent.ok(SPECIES, "create", scientific_name="Betta rubra")["base_points"] is None
    assert agent.ok(CURATE, "audit", checks=["breaks_rule"])["total_count"] == 0
    assert "7 points" in agent.refused("CONFLICT", CURATE, "undo", change_id=corrected["change_id"])["error"]
    assert agent.ok(CURATE, "decide", proposal_id=proposal["proposal_id"], approve=True)["stale"] == [0]


@on_bound
def test_a_species_with_even_a_pending_submission_cannot_be_deleted(agent):
    refusal = agent.refused("CONFLICT", SPECIES, "delete", group_id=KRIB, force=True)
    assert refusal["details"]["blocked_by"] == {"submissions": 1} and "merge" in refusal["error"]


@on("portal", "bound")
def test_a_new_class_for_a_bred_species_is_never_high_where_awards_go_by_it(agent, db):
    db.sql("UPDATE species_name_group SET program_class = 'Miscellaneous' WHERE canonical_genus = 'Corydoras'")

    def certainties(check):
        return {
            each["group_ids"][0]: each["certainty"] for each in agent.ok(CURATE, "audit", checks=[check])["results"]
        }

    expected = {PANDA: "medium" if db.is_bound else "high", BRONZE: "high"}
    assert certainties("class_outlier") == expected
    db.insert("mcp_rule", taxon="Corydoras", program_class="Catfish & Loaches")
    assert certainties("breaks_rule") == expected


@on_bound
@pytest.mark.parametrize("taking_back", ["undo", "unmerge"])
def test_a_member_with_both_species_of_a_merge_keeps_one_registration_and_one_entry(agent, db, taking_back):
    for row in [
        (1, 2, SWORDTAIL, "2024-01-01T09:00:00.000Z", "2025-06-01", "late", "late.jpg"),
        (2, 3, SWORDTAIL_TYPO, "2023-01-01", None, "alone", None),
        (3, 2, SWORDTAIL_TYPO, "2024-01-01 08:00:00", "2024-06-01", "early", "early.jpg"),
    ]:
        db.sql("INSERT INTO cares_registration VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
    db.insert("species_collection", member_id=2, group_id=SWORDTAIL)
    before, merged = db.state(), agent.ok(CURATE, "merge", **PAIR)
    assert db.sql("SELECT * FROM cares_registration") == [
        (1, 2, SWORDTAIL, "2024-01-01 08:00:00", "2025-06-01", "early", "early.jpg"),
        (2, 3, SWORDTAIL, "2023-01-01", None, "alone", None),
    ]
    assert db.sql("SELECT removed_date IS NULL FROM species_collection ORDER BY id") == [(0,), (1,)]
    if taking_back == "undo":
        agent.undo(merged)
        assert {table: rows for table, rows in db.state().items() if table in before} == before
        return
    db.sql("UPDATE cares_registration SET last_confirmed = '2026-01-01'")
    db.insert("cares_registration", member_id=4, species_group_id=OSCAR)
    agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)
    assert db.sql(
        "SELECT member_id, species_group_id, last_confirmed, photo_key FROM cares_registration ORDER BY id"
    ) == [
        (2, SWORDTAIL, "2026-01-01", "late"),
        (3, SWORDTAIL_TYPO, "2026-01-01", "alone"),
        (4, OSCAR, None, None),
        (2, SWORDTAIL_TYPO, "2024-06-01", "early"),
    ]


@on("half_bound")
def test_beside_name_ids_the_species_id_decides(agent, db):
    db.sql("UPDATE submissions SET species_id = ? WHERE id = 1", BRONZE)
    assert [agent.get(each)["submission_count"] for each in (PANDA, BRONZE)] == [3, 1]
    agent.ok(CURATE, "link_submissions", submission_ids=[1], group_id=BRONZE)
    agent.ok(
        NAMES, "update", common_name_id=agent.name_id(PANDA, "common", "Panda Cory"), to_group_id=OSCAR, force=True
    )
    assert [agent.get(each)["submission_count"] for each in (PANDA, BRONZE, OSCAR)] == [1, 1, 2] and not db.breaches()


def make_changes(agent):
    return [
        agent.ok(CURATE, "merge", **PAIR),
        agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Hoplisoma", preserve_old_as_synonym=False),
        agent.ok(CURATE, "link_submissions", submission_ids=[10], group_id=OSCAR),
        agent.ok(SPECIES, "delete", group_id=KRIB),
        agent.create("Betta rubra"),
    ]


@on_unbound_portal
@pytest.mark.parametrize("layout", ["flagged", "half_bound", "bound"])
def test_changes_from_before_the_portals_migration_still_undo(agent, db, layout):
    names, owners, changes = agent.found(), credited(db), make_changes(agent)
    db.migrate_to(layout)
    assert agent.get(SWORDTAIL)["submission_count"] == 4
    agent.undo(agent.ok(CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO))
    for change in reversed(changes):
        agent.undo(change)
        assert not db.breaches()
    assert (agent.found(), credited(db)) == (names, owners)


@on_unbound_portal
def test_a_split_from_before_the_migration_is_not_undone_from_under_its_submissions(agent, db):
    split = agent.ok(CURATE, "split", group_id=PANDA, scientific_name="Corydoras panda 'Longfin'", submission_ids=[2])
    before = db.migrate_to("bound").state(journal=True)
    assert agent.refused("CONFLICT", CURATE, "undo", change_id=split["change_id"])["details"]["row_count"] == 1
    assert db.state(journal=True) == before


@on_unbound_portal
@pytest.mark.parametrize("layout", ["half_bound", "bound"])
def test_a_merge_of_an_earlier_format_is_refused_if_its_submissions_cannot_be_traced(agent, db, layout):
    agent.ok(NAMES, "delete", common_name_id=agent.name_id(SWORDTAIL, "common", "Swordtail"))
    bred = agent.ok(CURATE, "merge", **PAIR)
    unbred = agent.ok(CURATE, "merge", canonical_group_id=BRONZE, defunct_group_id=ZEBRA)
    db.sql("UPDATE mcp_change_step SET step = json_remove(step, '$[10]', '$[9]', '$[8]')")
    db.sql("UPDATE mcp_change SET carried_submissions = iif(change_id = ?, '[6, 7, 8]', '[]')", bred["change_id"])
    before = db.migrate_to(layout).state(journal=True)
    assert "migration" in agent.refused("CONFLICT", CURATE, "undo", change_id=bred["change_id"], force=True)["error"]
    assert "migration" in agent.refused("CONFLICT", CURATE, "unmerge", defunct_group_id=SWORDTAIL_TYPO)["error"]
    assert db.state(journal=True) == before and agent.undo(unbred) and not db.breaches()


@on("bound")
@pytest.mark.parametrize(
    "migration",
    [
        ["ALTER TABLE submissions RENAME species_id TO taxon_id"],
        ["ALTER TABLE submissions DROP species_id", "ALTER TABLE submissions ADD common_name_id"],
        ["ALTER TABLE submissions DROP species_id", "ALTER TABLE submissions ADD species_id REFERENCES members"],
        ["ALTER TABLE submissions RENAME approved_on TO approved_at"],
        ["ALTER TABLE submissions RENAME TO entries"],
    ],
)
def test_a_layout_that_is_not_understood_is_neither_written_nor_counted(agent, db, migration, capsys):
    assert agent.get(PANDA)["submission_count"] == 4
    for statement in migration:
        db.sql(statement)
    before = db.state(journal=True)
    for options in ({}, {"preview": True}, {"propose": True}):
        assert "cannot tell" in agent.refused("DATABASE_ERROR", SPECIES, "delete", group_id=PANDA, **options)["error"]
    agent.refused("DATABASE_ERROR", SPECIES, "search", bred=False)
    got = agent.ok(SPECIES, "get", group_id=PANDA, include=["submissions"])
    resolved = agent.ok(NAMES, "resolve", names=["panda cory"], details=True)
    assert "cannot tell" in got["warnings"][0] and "submission" not in str(got["species"])
    assert "breeder_count" not in str([got, resolved]) and agent.read("species://statistics")["most_breeders"] is None
    assert agent.ok(CURATE, "audit")["summary"]["unlinked_submission"] == 0
    assert main(["check", "--db", db.location]) == 1 and "cannot tell" in capsys.readouterr().out
    assert db.state(journal=True) == before and main(["backup", "copy.db", "--db", db.location]) == 0

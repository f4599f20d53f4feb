"""Loading checklists, and what follows from their names. The checklists here are constructed."""

import gzip

import pytest

from species_mcp import limits
from species_mcp.services.sources import listing_store
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import BRONZE, KRIB, OSCAR, PANDA, SWORDTAIL, VELIFERA, ZEBRA, made_up_names
from tests.support.files import delimited, old_workbook, workbook, zipped
from tests.support.marks import on, on_ours, on_portal

TAXA = [
    ["taxonID", "scientificName", "taxonRank", "taxonomicStatus", "acceptedNameUsageID", "kingdom"],
    [1, "Corydoras panda Nijssen & Isbrücker, 1971", "species", "synonym", 2, "Animalia"],
    [2, "Brochis panda (Nijssen, 1971)", "species", "synonym", 3, "Animalia"],
    [3, "Hoplisoma (Hoplisoma) panda (Nijssen, 1971)", "species", "accepted", 3, "Animalia"],
    [4, "Hoplisoma Swainson, 1838", "genus", "accepted", "", "Animalia"],
    [5, "Danio rerio", "species", "synonym", 6, "Animalia"],
    [6, "Brachydanio rerio", "species", "synonym", 5, "Animalia"],
    [7, "Corydoras aeneus auct. non Gill", "species", "misapplied", 3, "Animalia"],
    [8, "Astronotus ocellatus L.", "species", "synonym", 9, "Plantae"],
    [9, "Aster ocellatus L.", "species", "accepted", "", "Plantae"],
    [10, "Poecilia velifera", "species", "ambiguous synonym", 11, "Animalia"],
    [11, "Poecilia petenensis", "species", "accepted", "", "Animalia"],
    [12, "Pelvicachromis pulcher", "species", "synonym", 999, "Animalia"],
]
TERMS = "".join(
    f'<field index="{place}" term="http://rs.tdwg.org/dwc/terms/{term}"/>'
    for place, term in enumerate(TAXA[0])
    if place
)
META = f"""<archive xmlns="http://rs.tdwg.org/dwc/text/"><core encoding="ISO-8859-1" fieldsTerminatedBy="|"
    fieldsEnclosedBy="" ignoreHeaderLines="1"><files><location>names.dat</location></files><id index="0"/>{TERMS}
    </core></archive>"""
DESCRIBED = {"meta.xml": META, "names.dat": delimited([["wrong"] * 6, *TAXA[1:]], "|").encode("latin-1")}
SAVED = {
    "csv": lambda: delimited(TAXA).encode(),
    "gzipped tsv": lambda: gzip.compress(delimited(TAXA, "\t", "\r\n").encode("utf-16")),
    "xlsx": lambda: workbook(Taxa=TAXA),
    "zip with meta.xml": lambda: zipped({f"inner/{name}": content for name, content in DESCRIBED.items()}),
    "zip without": lambda: zipped({"vernacularname.csv": "taxonID,name", "taxon.csv": delimited(TAXA)}),
    "folder": lambda: DESCRIBED,
}


@pytest.fixture
def load(agent, tmp_path):
    def run(content, source="A checklist", **arguments):
        path = tmp_path / "checklist"
        if isinstance(content, dict):
            path.mkdir()
        for target, data in (
            {path / name: data for name, data in content.items()} if isinstance(content, dict) else {path: content}
        ).items():
            target.write_bytes(data.encode() if isinstance(data, str) else data)
        return agent.call(CURATE, "load_checklist", path="checklist", source=source, **arguments)

    return run


def plain(*pairs):
    return "\n".join(["Name,Accepted name,Family", *pairs])


def advice(agent, check="outdated_name"):
    """Returns a check's suggestions by species, without those that rest on the built-in taxonomy alone."""
    found = agent.ok(CURATE, "audit", checks=[check], min_certainty="low")["results"]
    return {each["group_ids"][-1]: each for each in found if "built-in" not in each["reasons"][0]}


def resolved(agent, *names):
    results = agent.ok(NAMES, "resolve", names=list(names))["results"]
    return [(each["status"], each.get("group_id"), each.get("reference", {}).get("accepted_name")) for each in results]


@on_ours
@pytest.mark.parametrize("packing", SAVED)
def test_chains_cycles_misapplied_names_and_homonyms(agent, load, packing):
    loaded = load(SAVED[packing]())
    assert (loaded["names_loaded"], loaded["rows_skipped"]) == (11, 1) and "3 synonyms" in loaded["warnings"][0]
    found = advice(agent)
    assert {key: each["certainty"] for key, each in found.items()} == {PANDA: "medium", VELIFERA: "low"}
    assert (
        found[PANDA]["fix"][0]["new_canonical_genus"] == "Hoplisoma"
        and "A checklist (loaded 20" in found[PANDA]["reasons"][0]
    )


@on_ours
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2", "header"),
        ("name\nAus", "no names"),
        (gzip.compress(b"name\n" + b"Aus bus\n" * 99)[:-9], "damaged"),
        ({"meta.xml": META.replace("names.dat", "../club.db")}, "lacks the file"),
        ({"meta.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}, "XML"),
        ({"meta.xml": META.replace("<core", '<core rowType="Occurrence"')}, "not a list of taxa"),
        ("name\n" + "x" * 1_100_000, "1,000,000"),
    ],
    ids=range(7),
)
def test_a_bad_checklist_names_the_cause_and_leaves_nothing(load, db, content, cause):
    before = db.state()
    refusal = load(content)
    assert refusal["error_code"] == "VALIDATION_ERROR" and cause in refusal["error"] and db.state() == before


@on_ours
def test_a_stray_quotation_mark_loses_no_name(load):
    assert load('name,x\n"Aus bus,1\nAus cus,2')["names_loaded"] == 2


@on_ours
def test_a_folder_cannot_link_out_of_the_data_folder(agent, tmp_path, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "names").write_text(plain("Aus bus,"))
    (tmp_path / "archive").mkdir()
    (tmp_path / "archive" / "taxon.txt").symlink_to(outside)
    agent.refused("FORBIDDEN", CURATE, "load_checklist", path="archive")


@on("ours", "postgres")
def test_a_load_is_seen_whole_or_not_at_all_and_replaces_its_label(agent, db, load, monkeypatch):
    before = db.state(journal=True)
    assert (
        load(plain("Danio rerio,Brachydanio rerio"), preview=True)["names_loaded"] == 1
        and db.state(journal=True) == before
    )
    assert "change_id" not in load(plain("Danio rerio,Brachydanio rerio"))
    newer, seen, rows = plain("Corydoras panda,Hoplisoma panda", *made_up_names(4_000)), [], listing_store._rows

    def look_then_fail(*arguments):
        seen.append(db.value("SELECT count(*) FROM mcp_reference_source WHERE state = 'visible'"))
        if len(seen) == 2:
            raise listing_store.Conflict("Stopped.")
        return rows(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(listing_store, "_rows", look_then_fail)
        assert not load(newer)["success"]
    assert (
        seen == [1, 1] and list(advice(agent)) == [ZEBRA] and db.value("SELECT count(*) FROM mcp_reference_name") == 2
    )
    load(newer, source="a CHECKLIST")
    assert list(advice(agent)) == [PANDA]
    assert [each["label"] for each in agent.read("species://references")] == ["a CHECKLIST", "built-in"]
    agent.ok(CURATE, "load_checklist", source="A checklist", remove=True)
    assert db.state(journal=True) == before


@on_ours
def test_sources_raise_and_lower_the_certainty(agent, load):
    both = ["Danio rerio,Brachydanio rerio", "Corydoras panda,Hoplisoma panda", "Poecilia velifera,Poecilia latipinna"]
    load(plain(*both, "Corydoras aeneus,Osteogaster aenea"), "One")
    load(plain(*both, "Corydoras aeneus,"), "Two")
    found = advice(agent)
    assert [found[each]["certainty"] for each in (ZEBRA, PANDA, VELIFERA, BRONZE)] == [
        "high",
        "medium",
        "medium",
        "low",
    ]
    assert found[VELIFERA]["fix"][0]["operation"] == "merge" and "but Two" in found[BRONZE]["reasons"][1]
    assert (
        agent.ok(CURATE, "accept", checks=["outdated_name"])["applied"] == 1
        and agent.get("Danio rerio")["canonical_genus"] == "Brachydanio"
    )


def test_an_older_source_never_brings_a_replaced_name_back(agent, load):
    change = agent.ok(
        CURATE, "rename", group_id=ZEBRA, new_canonical_genus="Brachydanio", preserve_old_as_synonym=False
    )
    agent.ok(CURATE, "rename", group_id=PANDA, new_canonical_genus="Hoplisoma")
    agent.ok(CURATE, "merge", canonical_group_id=KRIB, defunct_group_id=OSCAR)
    others = [f"{name}," for name in agent.found() if name.startswith(("Xiph", "Poec", "Cory"))]
    load(
        plain(
            "Brachydanio rerio,Danio rerio", "Corydoras panda,", "Pelvicachromis pulcher,Astronotus ocellatus", *others
        )
    )
    assert [
        each
        for check in ("outdated_name", "unknown_name")
        for each in advice(agent, check)
        if each in (ZEBRA, PANDA, KRIB)
    ] == []
    assert resolved(agent, "Danio rerio") == [("matched", ZEBRA, "Danio rerio")]
    agent.undo(change)


@on_portal
def test_the_portals_recommendations_are_a_source_and_its_rejections_stand(agent, db, load):
    rejected = {"suggested_canonical_genus": "Hoplisoma", "suggested_canonical_species": "panda", "status": "rejected"}
    db.insert("iucn_canonical_recommendations", group_id=PANDA, **rejected)
    load(plain("Corydoras panda,Hoplisoma panda"))
    (found,) = advice(agent).values()
    assert found["group_ids"][0] == SWORDTAIL and "portal" in found["reasons"][0] and found["certainty"] == "medium"


def test_unknown_names_are_sought_only_where_a_source_has_looked(agent, load):
    typo, newer = (agent.create(name)["group_id"] for name in ("Betta splendans", "Betta novissima"))
    load(plain("Betta splendens,"))
    assert list(advice(agent, "unknown_name")) == [typo]
    load(plain("Betta splendens,", *(f"{name}," for name in agent.found(species_type="Fish") if "Betta" not in name)))
    found = advice(agent, "unknown_name")
    assert list(found) == [typo, newer] and "Betta splendens" in found[typo]["reasons"][0] and "fix" not in found[newer]


@on_ours
def test_duplicates_follow_the_accepted_names(agent, load):
    old = agent.create("Acara compressus")["group_id"]
    load(
        plain(
            "Acara compressus,Astronotus ocellatus", *(f"{name}," for name in agent.found(program_class="Livebearers"))
        )
    )
    assert [each["group_ids"] for each in agent.ok(CURATE, "find_duplicates", min_certainty="low")["results"]] == [
        [OSCAR, old]
    ]


def test_resolve_follows_synonyms_and_knows_what_the_club_lacks(agent, load):
    assert resolved(agent, "Poecilia latipinnis")[0][0] == "matched"
    taxa = [
        "Fictiva compressa,Astronotus ocellatus",
        "Danio rerio,Brachydanio rerio",
        "Poecilia latipinnis,",
        "Poecilia latipinna,",
    ]
    load(plain(*taxa, "Lobotes ocellatus,", "Corydoras aeneus,Corydoras schultzei"))
    typed = [
        "Fictiva compressa Cope, 1872",
        "Brachydanio rerio",
        "Poecilia latipinnis",
        "Lobotes ocellatus",
        "Corydoras schultzei",
    ]
    assert resolved(agent, *typed, "Fictiva cf. compressa") == [
        ("matched", OSCAR, "Astronotus ocellatus"),
        ("matched", ZEBRA, "Brachydanio rerio"),
        ("genus_only", None, "Poecilia latipinnis"),
        ("suggested", None, "Lobotes ocellatus"),
        ("suggested", None, "Corydoras schultzei"),
        ("none", None, None),
    ]
    assert agent.ok(SPECIES, "import", content="Species,Points\nFictiva compressa,20")["updated"] == 1


@on_ours
@pytest.mark.parametrize(
    "row",
    [
        *(f"Danio rerio {mark},Aus bus" for mark in ("Auct.", "(not Hamilton)", "hort.", "'Gold'")),
        *(f"Danio rerio,{target}" for target in ("No change", "Aus bus or Aus cus", "Aus cf. bus", "A. bus")),
    ],
)
def test_a_row_that_is_no_plain_synonym_gives_no_opinion(agent, load, row):
    load(plain(row, "Aus bus,NA"))
    assert not advice(agent) and resolved(agent, "Danio rerio", "Aus bus") == [
        ("matched", ZEBRA, None),
        ("none", None, "Aus bus"),
    ]


@on_ours
def test_a_partial_synonym_or_a_disputed_target_is_low(agent, load):
    for source in ("One", "Two"):
        load(plain("Danio rerio,Brachydanio rerio", "Corydoras panda (in part),Aus panda"), source)
    load(plain("Brachydanio rerio,Aus rerio"), "Three")
    assert [each["certainty"] for each in advice(agent).values()] == ["low", "low"]


OLD, NEW = "Imaginaria prima", "Fictiva prima"
ODD_LINES = """<archive metadata="about.xml"><core linesTerminatedBy="$$" fieldsTerminatedBy=";">
<files><location>t.txt</location></files><id index="0"/><field index="1" term="scientificName"/>
<field index="2" term="acceptedNameUsageID"/></core></archive>"""
LAYOUTS = {
    "NameUsage.tsv": f"col:ID\tcol:parentID\tcol:status\tcol:scientificName\n"
    f"1\t9\taccepted\t{NEW}\n2\t1\tsynonym\t{OLD}",
    "wcvp.csv": f"plant_name_id|taxon_status|taxon_name|accepted_plant_name_id\n1|Accepted|{NEW}|1\n2|Synonym|{OLD}|1",
    "worms.txt": f"ScientificName\tAphiaID\tTaxon status\tAphiaID_accepted\tScientificName_accepted\n"
    f"{OLD}\t1\tunaccepted\t2\t{NEW}",
    "rfishbase.csv": f"synonym,Status,SpecCode,SynCode,Species\n{NEW},accepted name,7,1,{NEW}\n{OLD},synonym,7,2,{NEW}",
    "coldp.zip": zipped(
        {
            "Name.csv": f"ID,scientificName,rank\n1,{OLD},species\n2,{NEW},species",
            "Taxon.csv": "ID,nameID\n1,2",
            "Synonym.csv": "taxonID,nameID,status\n1,1,synonym",
            "metadata.yaml": "issued: 2024-05-06",
        }
    ),
    "odd.zip": zipped(
        {"meta.xml": ODD_LINES, "t.txt": f"1;{NEW};$$2;{OLD};1$$", "about.xml": "<pubDate>2024-05-06</pubDate>"}
    ),
    "old.xls": old_workbook([["Name", "Accepted name"], [OLD, NEW]]),
}


@on_ours
def test_published_layouts_keep_their_synonyms(agent, tmp_path):
    for name, content in LAYOUTS.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        loaded = agent.ok(CURATE, "load_checklist", path=name, source="A list")
        assert (loaded["synonyms"], "name" in loaded["columns"].values(), "warnings" in loaded) == (1, True, False), (
            name
        )
        assert agent.ok(NAMES, "resolve", names=[OLD])["results"][0]["reference"]["accepted_name"] == NEW, name
        assert agent.read("species://references")[0]["published"] == ("2024-05-06" if ".zip" in name else None)
    (tmp_path / "loose.csv").write_text(f"scientificName,taxonomicStatus\n{OLD},synonym")
    assert "no accepted name" in agent.ok(CURATE, "load_checklist", path="loose.csv", preview=True)["warnings"][0]


@on_ours
@pytest.mark.parametrize(
    "tables",
    [
        {
            "name-usage.tsv": "ID\tscientificName\tstatus\n1\tAus bus\taccepted\n2\tAus cus\tprovisionally accepted",
            "reference.tsv": "ID\n",
        },
        {"Name.csv": "ID,scientificName\n1,Aus bus\n2,Aus cus", "Taxon.csv": "ID,nameID,provisional\n1,1,\n2,2,true"},
    ],
)
def test_a_provisional_name_is_not_accepted(load, tables):
    loaded = load(zipped(tables))
    assert (loaded["names_loaded"], loaded["accepted"]) == (2, 1)


@on_ours
def test_a_table_too_large_to_hold_is_streamed(load, monkeypatch):
    monkeypatch.setattr(limits, "CHECKLIST_HELD_BYTES", 10)
    table = "name,author\nAus bus,Günther"
    assert load(gzip.compress(table.encode()))["names_loaded"] == 1
    assert "`encoding`" in load(table.encode("cp1252"))["error"]
    assert load(table.encode("cp1252"), encoding="cp1252")["names_loaded"] == 1
    assert "`encoding`" in load(table, encoding="nonsense")["error"]

"""What the built-in taxonomy adds to resolve, create, get, import and the filters."""

from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import ANUBIAS, BRONZE, KRIB, OSCAR, PANDA, SHRIMP, ZEBRA
from tests.support.marks import on_ours, on_portal

FIELDS = ("accepted_name", "status", "family", "species_type", "program_class")


def resolve(agent, *names, **options):
    return agent.ok(NAMES, "resolve", names=list(names), **options)["results"]


@on_portal
def test_other_names_reach_the_clubs_species_on_a_read_only_server(db):
    meant = {
        "Hoplisoma panda": PANDA,
        "Osteogaster aenea": BRONZE,
        "Brachydanio rerio": ZEBRA,
        "Blue Dream Shrimp": SHRIMP,
    }
    with connect(db, read_only=True) as agent:
        assert {each["input"]: each.get("group_id") for each in resolve(agent, *meant)} == meant
        (built_in,) = agent.read("species://references")
    assert built_in["label"] == "built-in" and "CC0" in [part["licence"] for part in built_in["parts"]]


@on_ours
def test_a_species_that_the_club_lacks_is_never_its_lookalike(agent):
    agent.create("Thunnus orientalis")
    agent.create("Capoeta capoeta")
    lobster, coral, molly = resolve(agent, "Thenus orientalis", "kenya tree (capoela species)", "Dalmatian Molly")
    assert [lobster["reference"][field] for field in FIELDS] == [
        "Thenus orientalis",
        "matched",
        "Scyllaridae",
        "Invert",
        "Other",
    ]
    assert (lobster["status"], coral["status"], coral["reference"]["species_type"]) == ("none", "none", "Coral")
    assert molly["status"] == molly["reference"]["status"] == "suggested" and molly["reference"]["alternatives"]


@on_ours
def test_two_epithets_are_not_joined_on_the_hobby_layers_word_alone(agent):
    agent.create("Ilyodon furcidens")
    (result,) = agent.ok(NAMES, "resolve", names=["Ilyodon xantusi"])["results"]
    assert result["status"] == "suggested" and "no open source confirms" in result["candidates"][0]["reason"]


def test_the_catalogues_own_names_come_first(agent):
    agent.ok(NAMES, "add", group_id=KRIB, common_name="Neon Tetra")
    assert [each.get("group_id") for each in resolve(agent, "neon tetra", "Neon Tetras")] == [KRIB, KRIB]


@on_ours
def test_a_loaded_checklist_wins(agent, tmp_path):
    rows = "scientificName,taxonomicStatus\nCorydoras panda,accepted\nBrachydanio rerio,accepted\nDanio rerio,accepted"
    (tmp_path / "list.csv").write_text(rows)
    agent.ok(CURATE, "load_checklist", path="list.csv", source="Ours")
    (absent,) = resolve(agent, "Brachydanio rerio")
    assert (absent["status"], absent["reference"]["source"], absent["reference"]["program_class"]) == (
        "genus_only",
        "Ours",
        "Cyprinids",
    )
    assert "accepted_name" not in agent.get(PANDA) and agent.get(BRONZE)["accepted_name"] == "Osteogaster aenea"
    assert agent.ok(CURATE, "audit", checks=["outdated_name"], group_id=PANDA)["total_count"] == 0


def test_create_needs_only_a_name_and_keeps_it(agent):
    made = agent.ok(SPECIES, "create", scientific_name="Corydoras sterbai Knaack, 1962")
    species = agent.get(made["group_id"])
    assert (made["canonical_name"], species["program_class"], species["family"]) == (
        "Corydoras sterbai",
        "Catfish & Loaches",
        "Callichthyidae",
    )
    assert "Hoplisoma sterbai" in made["warnings"][0]
    assert (
        "another name of Corydoras panda"
        in agent.ok(SPECIES, "create", scientific_name="Hoplisoma panda")["warnings"][0]
    )
    assert agent.faulty_fields(SPECIES, "create", scientific_name="Inventus novus") == ["program_class", "species_type"]
    assert (
        agent.ok(SPECIES, "create", scientific_name="Inventus novus", program_class="Snail")["species_type"] == "Invert"
    )
    assert agent.faulty_fields(SPECIES, "create", scientific_name="Betta rubra", canonical_genus="Betta") == [
        "scientific_name"
    ]


@on_ours
def test_the_taxon_filter(agent):
    assert agent.found(taxon="cichlidae") == ["Astronotus ocellatus", "Pelvicachromis pulcher"]
    assert agent.found(taxon="Corydoradinae") == agent.found(taxon="Corydoras")
    assert agent.found(taxon="Hoplisoma") == ["Corydoras panda"] and agent.found(genus="Hoplisoma") == []
    assert agent.found(taxon="Cichliformes", base_points=15) == ["Astronotus ocellatus"]
    assert agent.refused("NOT_FOUND", SPECIES, "search", taxon="Chiclidae")["details"]["suggestions"][0] == "Cichlidae"
    assert (
        agent.ok(SPECIES, "set_base_points", taxon="Alismatales", base_points=5)["updated_species"][0]["group_id"]
        == ANUBIAS
    )
    assert agent.ok(SPECIES, "update", taxon="Cichlidae", is_cares_species=True)["updated_count"] == 2
    assert (
        agent.ok(SPECIES, "update", taxon="Cichlidae", group_ids=[OSCAR, PANDA], base_points=20)["updated_count"] == 1
    )
    assert agent.ok(CURATE, "queue_research", taxon="Poeciliidae")["queued"] == 4
    assert agent.ok(SPECIES, "export", taxon="Danionidae", format="csv")["rows"] == 1


@on_ours
def test_import_doubles_no_species_and_passes_no_cares_status_to_a_wider_one(agent):
    rows = "Species,CARES\nHoplisoma panda,yes\nNeocaridina heteropoda,yes\nPuntius titteya,no"
    report = agent.ok(SPECIES, "import", content=rows)
    assert (report["created"], agent.get(PANDA)["is_cares_species"], agent.get(SHRIMP)["is_cares_species"]) == (
        1,
        True,
        False,
    )
    assert agent.get("Puntius titteya")["program_class"] == "Cyprinids" and "Rohanella" in str(report["outdated_names"])


@on_ours
def test_a_checklists_family_places_a_genus_that_the_taxonomy_lacks(agent, tmp_path):
    agent.create("Inventus novus")
    (tmp_path / "list.csv").write_text("scientificName,family\nInventus novus,Danionidae")
    agent.ok(CURATE, "load_checklist", path="list.csv", source="Ours")
    (found,) = agent.ok(CURATE, "audit", checks=["class_outlier"])["results"]
    assert found["fix"][0]["program_class"] == "Cyprinids"

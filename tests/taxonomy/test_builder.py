"""Building a taxonomy from small downloads in the publishers' own layouts."""

import io
import tarfile

import pytest

from species_mcp.cli import main
from species_mcp.errors import CatalogueError
from species_mcp.library import open_catalogue
from species_mcp.taxonomy.build import own_tables
from species_mcp.taxonomy.build.builder import build
from species_mcp.taxonomy.built_in import open_taxonomy
from species_mcp.taxonomy.table import Section
from tests.support.files import delimited, zipped

FISH = ["Animalia", "Chordata", "Actinopterygii", "Siluriformes", "Callichthyidae"]
TAXA = [
    ["id", "taxonID", "kingdom", "phylum", "class", "order", "family", "genus", "scientificName", "taxonRank"],
    [1, "u", *FISH, "Hoplisoma", "Hoplisoma panda panda", "subspecies"],
    [2, "u", *FISH, "Hoplisoma", "Hoplisoma panda", "species"],
    [3, "u", *FISH, "Hoplisoma", "Hoplisoma paleatum", "species"],
    [4, "u", *FISH, "Hoplisoma", "Hoplisoma panda × paleatum", "hybrid"],
    [5, "u", *FISH, "Corydoras", "Corydoras acutus", "species"],
    [6, "u", "Animalia", "Chordata", "Aves", "Passeriformes", "Corvidae", "Pica", "Pica pica", "species"],
    [7, "u", "Fungi", "", "", "", "", "Amanita", "Amanita muscaria", "species"],
]
NODES = [(1, 1, "no rank"), (2, 1, "kingdom"), (3, 2, "family"), (4, 3, "subfamily"), (5, 4, "genus")]
NODES += [(6, 5, "species"), (7, 5, "species"), (8, 5, "species")]
NAMES = [(2, "Metazoa"), (3, "Callichthyidae"), (4, "Corydoradinae"), (5, "Corydoras"), (6, "Corydoras panda")]
NAMES += [(7, "Corydoras paleatus"), (8, "Corydoras novus")]
OTHER_NAMES = [(6, "Hoplisoma panda (Nijssen, 1971)", "synonym"), (7, "pepper catfish", "genbank common name")]
HOBBY = """scientific_name,common_names,strains,codes,former_names
Hoplisoma panda,Panda Cory|Bandit Cory,,,Corydoras acutus
Hoplisoma inventum,Bandit Cory,,CW999,
"""


def dump(rows):
    return "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows).encode()


@pytest.fixture
def downloads(tmp_path):
    (folder := tmp_path / "downloads").mkdir()
    vernacular = delimited([["id", "vernacularName"], [5, "Blacktop Cory"]])
    (folder / "taxonomy.dwca.zip").write_bytes(
        zipped({"taxa.csv": delimited(TAXA), "VernacularNames-english.csv": vernacular})
    )
    names = [
        *((i, name, "", "scientific name") for i, name in NAMES),
        *((i, name, "", kind) for i, name, kind in OTHER_NAMES),
    ]
    with tarfile.open(folder / "taxdump.tar.gz", "w:gz") as archive:
        for name, content in {"delnodes.dmp": dump([[9]]), "names.dmp": dump(names), "nodes.dmp": dump(NODES)}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    (tmp_path / "hobby.csv").write_text(HOBBY)
    return folder


def test_the_full_downloads_are_read_and_only_aquarium_life_is_kept(downloads, tmp_path):
    built = build([downloads], tmp_path / "built.tsv", [tmp_path / "hobby.csv"])
    identify = open_taxonomy(str(tmp_path / "built.tsv")).identify
    meant = {"Corydoras panda": "panda", "Corydoras paleatus": "paleatum", "pepper catfish": "paleatum"}
    meant |= {
        "Blacktop Corydoras": "acutus",
        "Corydoras novus": "novus",
        "CW 999": "inventum",
        "Corydoras acutus": "acutus",
    }
    assert {text: identify(text).taxon.name.split()[1] for text in meant} == meant
    assert identify("Pica pica") is identify("Amanita muscaria") is None and not identify("bandit cory").is_sure
    acutus = identify("Corydoras acutus").taxon
    assert (acutus.name_at("subfamily"), acutus.species_type, acutus.program_class) == (
        "Corydoradinae",
        "Fish",
        "Catfish & Loaches",
    )
    assert [each.name for each in built.doubts if each.file == "hobby.csv"] == [
        "Hoplisoma inventum",
        "Corydoras acutus",
    ]


def test_common_names_in_another_language_are_read_when_asked_for(downloads, tmp_path, capsys):
    (downloads / "VernacularNames-german.csv").write_text("id,vernacularName\n2,Pandapanzerwels\n")
    for name, languages in (("english.tsv", []), ("german.tsv", ["German"])):
        build([downloads], tmp_path / name, [], languages)
    assert open_taxonomy(str(tmp_path / "english.tsv")).identify("Pandapanzerwels") is None
    assert open_taxonomy(str(tmp_path / "german.tsv")).identify("Pandapanzerwels").taxon.name == "Hoplisoma panda"
    assert main(["build-taxonomy", str(downloads), "--output", "own.tsv", "--language", "dutch"]) == 1
    assert "VernacularNames-dutch.csv" in capsys.readouterr().err


def test_a_departure_may_take_the_name_that_another_gives_up(downloads, tmp_path, monkeypatch):
    kept = {"Hoplisoma paleatum": "Hoplisoma panda", "Hoplisoma panda": "Ursus panda", "Hoplisoma x": "Ursus x"}
    monkeypatch.setattr("species_mcp.taxonomy.build.builder.read_departures", kept.items)
    built = build([downloads], tmp_path / "built.tsv", [])
    identify = open_taxonomy(str(tmp_path / "built.tsv")).identify
    assert identify("Hoplisoma paleatum").taxa == identify("Hoplisoma panda").taxa
    assert identify("Ursus panda").taxon.name_at("family") == "Callichthyidae"
    assert [each.name for each in built.doubts if each.file == "departures.csv"] == ["Hoplisoma x"]


def test_the_command_makes_a_build_that_a_server_can_use(downloads, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("species_mcp.cli.taxonomy_command.hobby_files", list)
    monkeypatch.setattr("species_mcp.cli.taxonomy_command.show_table", lambda header, rows: print(*rows))
    assert main(["build-taxonomy", str(downloads), "--output", "own.tsv", "--hobby", "hobby.csv"]) == 0
    assert "Hoplisoma inventum" in capsys.readouterr().out
    monkeypatch.setenv("SPECIES_MCP_TAXONOMY", str(tmp_path / "own.tsv"))
    with open_catalogue("club.db") as catalogue:
        ours, theirs = catalogue.names.resolve(names=["CW999", "neon tetra"])["results"]
    assert ours["reference"]["accepted_name"] == "Hoplisoma inventum" and "reference" not in theirs


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("taxa.csv", "id,name\n", "no column"), ("notes.txt", "", "taxa.csv"), ("taxa.zip", "broken", "cannot be used")],
)
def test_a_wrong_source_is_named(tmp_path, capsys, name, content, cause):
    (tmp_path / name).write_text(content)
    assert main(["build-taxonomy", name, "--output", "own.tsv"]) == 1
    assert cause in " ".join(capsys.readouterr().err.split()) and not (tmp_path / "own.tsv").exists()


@pytest.mark.parametrize("content", [None, "", "scientific_name\n"])
def test_a_file_that_is_no_build_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "other.tsv").write_text(content)
    with pytest.raises(CatalogueError, match="SPECIES_MCP_TAXONOMY"):
        open_taxonomy(str(tmp_path / "other.tsv"))


def test_the_shipped_build_was_made_from_the_tables_as_they_are():
    assert open_taxonomy(None).file.table.rows(Section.ABOUT, "tables") == [[own_tables.digest()]]

from urllib.parse import quote

import pytest

from species_mcp import open_catalogue

SPECIES_LIST = """Scientific name,Points,CARES
Poecilia reticulata,5,no
Xiphophorus hellerii,5,no
Danio rerio,5,no
Corydoras paleatus,10,no
Betta splendens,10,no
Ameca splendens,10,yes
Tropheus moorii,15,no
Farlowella vittata,20,no
Neocaridina davidi,5,no
Anubias barteri,10,no
Badis badis,,no
"""


class Society:
    """A club with a database of its own, and short ways to ask for its standings."""

    def __init__(self, catalogue):
        self.catalogue, self.species, self.taxonomy = catalogue, catalogue.species, catalogue.taxonomy

    def add(self, name, points, **fields):
        genus, epithet = name.split(" ", 1)
        created = self.species.create(
            canonical_genus=genus, canonical_species_name=epithet, base_points=points, **fields
        )
        return created["group_id"]

    def program(self, name="Breeders", **keys):
        return self.taxonomy.set_program(program={"name": name, **keys})

    def record(self, *rows, header="Member,Species,Date", **options):
        return self.species.import_(kind="submissions", content="\n".join([header, *rows]), **options)

    def view(self, path):
        return self.species.view(uri=f"species://{path}")["data"]

    def column(self, field, query=""):
        return {row["member"]: row.get(field) for row in self.view(f"standings{query}")}

    def points(self, query=""):
        return self.column("points", query)

    def lines(self, member):
        """Returns a member's records, oldest first."""
        return self.view(f"standings/{quote(member, safe='')}")["records"][::-1]

    def correct(self, path, old, new, **options):
        self.species.export(kind="submissions", path=path.name, force=True)
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        return self.species.import_(kind="submissions", path=path.name, **options)


@pytest.fixture
def society(request, tmp_path, monkeypatch):
    """It is on SQLite, unless the test is marked `on_both_engines`."""
    monkeypatch.setenv("SPECIES_MCP_BULK_PER_MINUTE", "1000")
    location = tmp_path / "own.db"
    if getattr(request, "param", None) == "postgres":
        server = request.getfixturevalue("postgres")
        location = server.copy_of(server.url("template0"))
        request.addfinalizer(lambda: server.drop(location))
    with open_catalogue(location, data_dir=tmp_path) as catalogue:
        catalogue.species.import_(content=SPECIES_LIST)
        yield Society(catalogue)


on_both_engines = pytest.mark.parametrize("society", ["sqlite", "postgres"], indirect=True)

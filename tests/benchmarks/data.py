"""The real catalogues that the benchmarks run on. They are not part of the project: see docs/benchmarks.md."""

import csv
import gzip
import importlib.util
import sqlite3
from contextlib import closing
from pathlib import Path

from species_mcp.calls.call import Caller
from species_mcp.library import Catalogue
from species_mcp.settings import Settings
from tests.support.databases import foreign_schema

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"
CHECKLIST = "fishbase/checklist.tsv.gz"
MISSING = "the real catalogues are not in a folder `shared` beside the project"


def require_data():
    if not DATA.is_dir():
        raise SystemExit(f"Skipped: {MISSING}.")


def rows(path, delimiter=","):
    path = DATA / path
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def fishes():
    return rows("fishbase/fishes.csv.gz")


def real_species(count):
    """A sample spread evenly over all 100,000, so that every size has the same mix."""
    return (fishes() + rows("fishbase/other_marine.csv.gz"))[:: 100_000 // count]


def club_database(path, layout="portal"):
    spec = importlib.util.spec_from_file_location("make_portal_db", SHARED / "make_portal_db.py")
    builder = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(builder)
    return builder.build(Path(path), layout)


def table_rows(species):
    """What each of the three tables gets for these rows of an import file."""
    numbered = list(enumerate(species, 1))
    return (
        [(n, *row["scientific_name"].split(), row["species_type"], row["program_class"]) for n, row in numbered],
        [(n, name) for n, row in numbered for name in f"{row['scientific_name']}|{row['synonyms']}".split("|") if name],
        [(n, name) for n, row in numbered for name in row["common_names"].split("|") if name],
    )


def insert_rows(connection, groups, scientific, common):
    columns = "group_id, canonical_genus, canonical_species_name, species_type, program_class"
    connection.executemany(f"INSERT INTO species_name_group ({columns}) VALUES (?, ?, ?, ?, ?)", groups)
    connection.executemany("INSERT INTO species_scientific_name (group_id, scientific_name) VALUES (?, ?)", scientific)
    connection.executemany("INSERT INTO species_common_name (group_id, common_name) VALUES (?, ?)", common)
    connection.commit()


def portal_database(path, species):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(";".join(foreign_schema("portal", link_tables=True)))
        connection.execute("INSERT INTO members VALUES (1, 'Member 1')")
        insert_rows(connection, *table_rows(species))
    return path


class Direct:
    """Calls without a transport, for timing the work alone."""

    def __init__(self, db, **settings):
        self.dispatcher = Catalogue(Settings(db=str(db), **settings))

    def ok(self, tool, operation, **arguments):
        body = self.dispatcher.call(tool, {"operation": operation, **arguments}, Caller("benchmark")).body
        assert body["success"], body
        return body

    def resolve(self, names):
        pages = (names[start : start + 1000] for start in range(0, len(names), 1000))
        return [row for page in pages for row in self.ok("manage_names", "resolve", names=page)["results"]]

    def every(self, tool, operation, **arguments):
        results, offset = [], 0
        while offset is not None:
            page = self.ok(tool, operation, limit=1000, offset=offset, **arguments)
            results, offset = results + page["results"], page.get("next_offset")
        return results


def first_choice(result):
    return (result if result["status"] == "matched" else next(iter(result["candidates"]), {})).get("canonical_name")

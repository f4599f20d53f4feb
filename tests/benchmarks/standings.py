"""Standings against reading the same records with plain SQL: `python -m tests.benchmarks.standings [URL]`.

The records are made up, so it needs no data. With a postgresql:// URL of an empty database it runs there.
"""

import random
import statistics
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from species_mcp import open_catalogue
from species_mcp.memory import building
from tests.support.databases import Db

SIZES = (10_000, 30_000, 100_000)
RECORDS_A_MEMBER = 100
GROUPS = ("Cichlidae", "Siluriformes", "Cyprinodontiformes", "Cyprinidae", "Characiformes")


def add_species(club, chance):
    names = [row["accepted_name"] for each in GROUPS for row in club.names.explore(taxon=each, limit=400)["results"]]
    rows = [f"{name},{chance.choice((5, 10, 15, 20))},{chance.random() < 0.1}" for name in names]
    club.species.import_(content="\n".join(["Scientific name,Points,CARES", *rows]), continue_on_error=True)
    return names


def add_records(club, chance, names, start, end):
    def row(number):
        day = date(2015, 1, 1) + timedelta(chance.randrange(3_650))
        article = "yes" if chance.random() < 0.1 else ""
        return f"Member {number // RECORDS_A_MEMBER},{chance.choice(names)},{day},{article},{chance.randrange(200)}"

    for first in range(start, end, 20_000):
        rows = map(row, range(first, min(first + 20_000, end)))
        club.species.import_(kind="submissions", content="\n".join(["Member,Species,Date,Article,Fry", *rows]))


def median_seconds(*actions):
    """The actions take turns, so that a busy machine slows them alike. Neither pays for garbage collection."""
    times = [[] for _ in actions]
    for _ in range(7):
        for own, action in zip(times, actions, strict=True):
            with building(lasting=False):
                started = time.perf_counter()
                action()
                own.append(time.perf_counter() - started)
    return map(statistics.median, times)


def main():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        location = sys.argv[1] if sys.argv[1:] else Path(scratch) / "club.db"
        with open_catalogue(location) as club:
            names = add_species(club, chance)
            club.taxonomy.set_program(program=club.taxonomy.help(topic="set_program")["example"]["program"])
            print(f"{len(names):,} species, and the programme that is help's example")
            for start, size in zip((0, *SIZES), SIZES, strict=False):
                add_records(club, chance, names, start, size)
                plain, ours = median_seconds(
                    lambda: Db(location).sql("SELECT * FROM submissions"),
                    lambda: club.species.view(uri="species://standings", limit=1_000),
                )
                print(
                    f"{size // RECORDS_A_MEMBER:,} members, {size:,} records: standings {ours:.2f} s, plain SQL "
                    f"{plain:.2f} s, ratio {ours / plain:.1f}, {ours / size * 1e6:.1f} microseconds a record"
                )


if __name__ == "__main__":
    main()

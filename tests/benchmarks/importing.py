"""An import's time and memory beside bare sqlite3. Run `python -m tests.benchmarks.importing`."""

import csv
import resource
import sqlite3
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

from species_mcp.store.database import open_database
from tests.benchmarks import data

ROUNDS = 3


def bare_seconds(path, species):
    open_database(str(path)).close()
    rows = data.table_rows(species)
    with closing(sqlite3.connect(path)) as connection:
        started = time.perf_counter()
        data.insert_rows(connection, *rows)
        return time.perf_counter() - started


def imported(path, file):
    """Runs in a process of its own, so that the peak memory is the import's."""
    server = data.Direct(path, data_dir=file.parent)
    server.dispatcher.open()
    started = time.perf_counter()
    created = server.ok("manage_species", "import", path=str(file))["created"]
    return time.perf_counter() - started, created, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def growth(folder, pool):
    for size in (10_000, 100_000):
        species, file = data.real_species(size), folder / f"{size}.csv"
        with file.open("w", encoding="utf-8", newline="") as opened:
            writer = csv.DictWriter(opened, species[0])
            writer.writeheader()
            writer.writerows(species)
        bare = min(bare_seconds(folder / f"bare{size}-{n}.db", species) for n in range(ROUNDS))
        seconds, created, peak = min(
            pool.submit(imported, folder / f"{size}-{n}.db", file).result() for n in range(ROUNDS)
        )
        print(f"{created:7,} species in {seconds:.2f} s, {seconds / bare:.1f} times executemany; {peak:.0f} MB")


def main():
    data.require_data()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool,
    ):
        # Started now, while this process is small: a child inherits its parent's peak.
        pool.submit(int).result()
        growth(Path(scratch), pool)


if __name__ == "__main__":
    main()

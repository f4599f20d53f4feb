"""How long the write lock is held, as another process finds it. Run `python -m tests.benchmarks.locks`."""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks import data
from tests.support.client import CURATE, SPECIES
from tests.support.databases import Db, made_up_names
from tests.support.processes import StdioServer

MERGES = [
    {"operation": "merge", "canonical_group_id": group, "defunct_group_id": group + 1, "force": True}
    for group in range(1, 1000, 2)
]
CHECKS = ["duplicate_species", "unlinked_submission", "orphaned_rows", "garbled_text", "duplicate_name"]
CALLS = {
    "one merge": (CURATE, "merge", {"canonical_group_id": 1134, "defunct_group_id": 1133}),
    "500 merges": (CURATE, "batch", {"items": MERGES}),
    "the club's whole accept": (
        CURATE,
        "accept",
        {"checks": [*CHECKS, "missing_canonical_variant", "scientific_as_common"]},
    ),
    "importing 10,000 species": (
        SPECIES,
        "import",
        {"content": "\n".join(made_up_names(10_000)), "defaults": {"class": "Native"}},
    ),
}


def probe(path, pipe):
    """Tries the lock every millisecond, and reports the total time for which it was taken."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        pipe.send("ready")
        locked, last = 0.0, time.perf_counter()
        while not pipe.poll(0.001):
            try:
                connection.execute("BEGIN IMMEDIATE").execute("ROLLBACK")
            except sqlite3.OperationalError:
                locked += time.perf_counter() - last
            last = time.perf_counter()
    pipe.send(locked)


def measure(path, tool, operation, arguments):
    Db(data.club_database(path)).sql("PRAGMA journal_mode = WAL")
    with StdioServer("--db", path) as server:
        server.ok(SPECIES, "update", group_id=1700, base_points=10)
        ours, theirs = get_context("spawn").Pipe()
        get_context("spawn").Process(target=probe, args=(path, theirs)).start()
        ours.recv()
        started = time.perf_counter()
        server.ok(tool, operation, **arguments)
        whole = time.perf_counter() - started
        ours.send("stop")
        return ours.recv(), whole


def main():
    data.require_data()
    with tempfile.TemporaryDirectory() as scratch:
        for label, call in CALLS.items():
            runs = [measure(Path(scratch) / f"{label} {turn}.db", *call) for turn in range(3)]
            locked, whole = map(statistics.median, zip(*runs, strict=True))
            print(f"{label:26} locked for {locked * 1000:4.0f} ms of {whole * 1000:5.0f}: {locked / whole:.1%}")


if __name__ == "__main__":
    main()

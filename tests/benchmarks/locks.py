"""How long a busy portal waits for the server's writes. Run `python -m tests.benchmarks.locks`."""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing, contextmanager
from multiprocessing import get_context
from pathlib import Path

from species_mcp.services.audit.checks import CHECKS
from tests.benchmarks import data
from tests.support.client import CURATE, SPECIES
from tests.support.databases import Db, made_up_names
from tests.support.processes import StdioServer

MERGES = [
    {"operation": "merge", "canonical_group_id": group, "defunct_group_id": group + 1, "force": True}
    for group in range(1, 1000, 2)
]
NEW_SPECIES = {"content": "\n".join(made_up_names(2_000)), "defaults": {"class": "Native"}}
SECONDS_BETWEEN_WRITES = 0.01
MEMBERS_MEGABYTES = 950


def portal(path, pipe):
    """Writes an unrelated row again and again. Each message is answered with the longest wait since the last one."""
    with closing(sqlite3.connect(path, timeout=5, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        longest = 0.0
        while True:
            started = time.perf_counter()
            connection.execute("UPDATE visits SET latest = ?", [started])
            longest = max(longest, time.perf_counter() - started)
            if pipe.poll(SECONDS_BETWEEN_WRITES):
                if not pipe.recv():
                    return
                pipe.send(longest)
                longest = 0.0


@contextmanager
def busy_portal(db):
    """Gives a function that runs some work, and returns its result, its seconds and the portal's longest wait."""
    db.sql("CREATE TABLE visits AS SELECT 0 AS latest")
    ours, theirs = get_context("spawn").Pipe()
    process = get_context("spawn").Process(target=portal, args=(db.location, theirs))
    process.start()

    def beside(work, *arguments, **keywords):
        ours.send(True), ours.recv()
        started, result = time.perf_counter(), work(*arguments, **keywords)
        seconds = time.perf_counter() - started
        ours.send(True)
        return result, seconds, ours.recv()

    try:
        yield beside
    finally:
        ours.send(False)
        process.join()


def print_waits(folder, journal_mode):
    db = Db(data.club_database(folder / f"{journal_mode}.db", layout="bound"))
    db.sql(f"PRAGMA journal_mode = {journal_mode}")
    with StdioServer("--db", db.location, "--data-dir", data.DATA) as server, busy_portal(db) as beside:
        server.ok(SPECIES, "update", group_id=1700, base_points=10)

        def measure(label, *call, **arguments):
            result, seconds, wait = beside(server.ok, *call, **arguments)
            print(f"{journal_mode:7}{label:28} longest wait {wait * 1000:4.0f} ms, in a call of {seconds * 1000:6.0f}")
            return result

        _, _, wait = beside(time.sleep, 2)
        print(f"{journal_mode:7}{'no call':28} longest wait {wait * 1000:4.0f} ms")
        for label, call, arguments in (
            ("one merge", (CURATE, "merge"), {"canonical_group_id": 1134, "defunct_group_id": 1133}),
            ("500 merges", (CURATE, "batch"), {"items": MERGES}),
            ("importing 2,000 species", (SPECIES, "import"), NEW_SPECIES),
            ("accepting all high fixes", (CURATE, "accept"), {"checks": list(CHECKS)}),
        ):
            measure("  its undo", CURATE, "undo", change_id=measure(label, *call, **arguments)["change_id"])
        proposal = measure("proposing all high fixes", CURATE, "accept", checks=list(CHECKS), propose=True)
        measure("  approving that", CURATE, "decide", proposal_id=proposal["proposal_id"], approve=True)
        measure("loading 84,009 names", CURATE, "load_checklist", path=data.CHECKLIST)


def print_cost_of_members_data(folder, journal_mode):
    def median_seconds(megabytes):
        db = Db(data.club_database(folder / f"{journal_mode} {megabytes}.db", layout="bound"))
        db.sql(f"PRAGMA journal_mode = {journal_mode}")
        server = data.Direct(db)
        server.ok(SPECIES, "update", group_id=1700, base_points=10)
        db.sql("CREATE TABLE photo (member_id REFERENCES members, image)")
        for _ in range(megabytes // 50):
            db.sql("INSERT INTO photo VALUES (1, zeroblob(50000000))")
        previews, searches = [], []
        for _ in range(9):
            db.sql("INSERT INTO photo VALUES (1, 'small')")
            started = time.perf_counter()
            server.ok(SPECIES, "search", query="cory")
            searches.append((middle := time.perf_counter()) - started)
            server.ok(SPECIES, "update", group_id=1700, base_points=5, preview=True)
            previews.append(time.perf_counter() - middle)
        server.dispatcher.close()
        Path(db.location).unlink()
        return statistics.median(previews), statistics.median(searches)

    costs = zip(("a preview", "a search"), median_seconds(0), median_seconds(MEMBERS_MEGABYTES), strict=True)
    for label, alone, beside in costs:
        print(f"{journal_mode:7}{label:10} {alone * 1000:4.0f} ms, and {beside / alone:.1f} times that with the photos")


def main():
    data.require_data()
    with tempfile.TemporaryDirectory() as scratch:
        for show in (print_waits, print_cost_of_members_data):
            for journal_mode in ("wal", "delete"):
                show(Path(scratch), journal_mode)


if __name__ == "__main__":
    main()

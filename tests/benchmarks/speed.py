"""Latency, start-up and memory over real stdio. Run `python -m tests.benchmarks.speed [SIZE ...]`, on Linux."""

import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks import data
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.processes import StdioServer

FLOOR = """
from fastmcp import FastMCP
server = FastMCP()
server.tool(lambda operation: None, name="nothing", output_schema=None)
server.run(show_banner=False)
"""
IMPORTS = "import fastmcp, sqlmodel; print(open('/proc/self/status').read(), flush=True)"
LIKE = """FROM species_name_group WHERE canonical_genus || ' ' || canonical_species_name LIKE ?1
    OR group_id IN (SELECT group_id FROM species_common_name WHERE common_name LIKE ?1)
    OR group_id IN (SELECT group_id FROM species_scientific_name WHERE scientific_name LIKE ?1)"""
QUERIES = [
    "oscar",
    "corydoras",
    "zebra",
    "tetra",
    "guppy",
    "angelfish",
    "pleco",
    "killi",
    "gourami",
    "molly",
    "shrimp",
    "betta",
]
ROUNDS = 120


def milliseconds(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - started) * 1000


def megabytes(status, field):
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def start_up(db):
    """Best of five, alternating with the bare imports. Returns the imports' memory."""
    imports, first, searches = [], [], []
    for _ in range(5):
        started = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-W", "ignore", "-c", IMPORTS],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as bare:
            status = bare.stdout.readline()
            imports.append(time.perf_counter() - started)
            status += bare.stdout.read()
        started = time.perf_counter()
        with StdioServer("--db", db) as server:
            server.ok(SPECIES, "get", group_id=1)
            first.append(time.perf_counter() - started)
        started = time.perf_counter()
        with StdioServer("--db", db) as server:
            server.ok(SPECIES, "search", query="tetra", limit=20)
            searches.append(time.perf_counter() - started)
    print(f"  from launch, a search takes {min(searches) / min(first):.2f} times as long as a get")
    print(f"  first answer {min(first):.2f} s, {min(first) / min(imports):.2f} times the imports")
    return megabytes(status, "VmRSS")


def against_the_baselines(server, floor, db, names):
    """Each round makes one call of every kind, so that a noisy moment costs them all alike."""

    def like(query):
        db.execute(f"SELECT count(*) {LIKE}", [f"%{query}%"]).fetchall()
        db.execute(
            f"SELECT * {LIKE} ORDER BY canonical_genus, canonical_species_name LIMIT 20", [f"%{query}%"]
        ).fetchall()

    def nothing():
        floor.begin("nothing", "nothing")
        floor.receive()

    times = {name: [] for name in ("floor", "get", "resolve", "search", "LIKE", "write", "search after a write")}
    for turn in range(5 * ROUNDS):
        (group_id, name), query = random.choice(names), QUERIES[turn % len(QUERIES)]
        times["floor"].append(milliseconds(nothing))
        times["get"].append(milliseconds(server.ok, SPECIES, "get", group_id=group_id))
        times["resolve"].append(milliseconds(server.ok, NAMES, "resolve", names=[name[:-3] + name[-2:]]))
        times["search"].append(milliseconds(server.ok, SPECIES, "search", query=query, limit=20))
    for turn, query in enumerate(QUERIES * 3):
        times["LIKE"].append(milliseconds(like, query))
        added = {"group_id": names[turn][0], "common_name": f"Written between searches {turn}"}
        times["write"].append(milliseconds(server.ok, NAMES, "add", **added))
        times["search after a write"].append(milliseconds(server.ok, SPECIES, "search", query=query, limit=20))
    medians = {name: statistics.median(values) for name, values in times.items()}
    for name, value in medians.items():
        speed = f", {medians['LIKE'] / value:.1f} times as fast as LIKE" * name.startswith("search")
        print(f"  {name:22} {value:7.2f} ms, {value / medians['floor']:.2f} times the floor{speed}")
    print(f"  a single write takes {medians['write'] / medians['get']:.1f} times as long as a get")


def slowest(server, names):
    times = {}

    def timed(label, tool, operation, /, **arguments):
        started = time.perf_counter()
        answer = server.ok(tool, operation, **arguments)
        times.setdefault(label, []).append((time.perf_counter() - started) * 1000)
        return answer

    for turn, (group_id, name) in enumerate(random.sample(names, 30)):
        word, deep = "".join(random.choices("bcdfgklmnprst", k=8)), random.randrange(len(names))
        fields = {"canonical_genus": name.split()[0], "species_type": "Fish", "program_class": "Native"}
        new = timed("create", SPECIES, "create", canonical_species_name=word, **fields)["group_id"]
        timed("update", SPECIES, "update", species=name, base_points=5 + turn % 2 * 5)
        timed("rename", CURATE, "rename", group_id=new, new_canonical_species_name=f"{word}us")
        merged = timed("merge", CURATE, "merge", canonical_group_id=group_id, defunct_group_id=new, force=True)
        timed("undo", CURATE, "undo", change_id=merged["change_id"])
        timed("delete", SPECIES, "delete", group_id=new)
        timed("duplicates of one", CURATE, "find_duplicates", group_id=group_id)
        timed("audit of one", CURATE, "audit", group_id=group_id)
        timed("history", CURATE, "history", group_id=group_id)
        timed("names page", NAMES, "list", offset=deep)
        timed("one-letter search", SPECIES, "search", query=random.choice("aeiosz"))
        timed("two-letter search", SPECIES, "search", query=random.choice(["us", "is", "er"]), sort_by="relevance")
        timed("filtered page", SPECIES, "search", species_type="Fish", has_base_points=False, offset=deep // 4)
        for order in ("name", "points", "class"):
            timed(f"page by {order}", SPECIES, "search", sort_by=order, offset=deep)
        for uri in ("statistics", "iucn/statistics", "iucn/missing", "groups/by-type/Fish"):
            timed(uri, SPECIES, "view", uri=f"species://{uri}")
    worst = sorted(times, key=lambda label: -p95(times[label]))
    print("  p95 in ms:", ", ".join(f"{label} {p95(times[label]):.0f}" for label in worst))


def after_the_portal(server, db):
    times = []
    for turn in range(5):
        db.execute("UPDATE members SET display_name = ?", [f"Member {turn}"])
        db.commit()
        times.append([milliseconds(server.ok, SPECIES, "search", query="tetra", limit=20) for _ in range(2)])
    noticing, following = map(statistics.median, zip(*times, strict=True))
    print(f"  after an unrelated write by the portal: {noticing:.0f} ms to notice it, then {following:.1f} ms")


def beside_an_audit(server, names):
    started, waits, is_auditing = time.perf_counter(), [], True
    server.begin(CURATE, "audit", limit=1)
    while is_auditing:
        asked = time.perf_counter()
        server.begin(SPECIES, "get", group_id=random.choice(names)[0])
        while server.receive()["id"] != server.last_id:
            is_auditing = False
        waits.append(time.perf_counter() - asked)
        time.sleep(0.02)
    whole = time.perf_counter() - started
    print(f"  beside a full audit of {whole:.1f} s, the slowest get took {max(waits) / whole:.1%} of it")


def measure(path):
    data.Direct(path).dispatcher.open().database.close()
    imports = start_up(path)
    with (
        closing(sqlite3.connect(path)) as db,
        StdioServer("--db", path) as server,
        StdioServer(command=[sys.executable, "-W", "ignore", "-c", FLOOR]) as floor,
    ):
        names = db.execute(
            "SELECT group_id, canonical_genus || ' ' || canonical_species_name FROM species_name_group"
        ).fetchall()
        built = (
            milliseconds(server.ok, SPECIES, "search", query="te"),
            milliseconds(server.ok, NAMES, "resolve", names=["x y"]),
        )
        print(f"  building the index takes {built[0]:.0f} ms for search, and for resolve {built[1]:.0f} ms")
        against_the_baselines(server, floor, db, names)
        slowest(server, names)
        after_the_portal(server, db)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        beside_an_audit(server, names)
    print(f"  peak memory above the imports: {megabytes(status, 'VmHWM') - imports:.0f} MB")


def main():
    data.require_data()
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        for size in sys.argv[1:] or ["club", "10000", "100000"]:
            print(size)
            path = Path(scratch) / f"{size}.db"
            measure(
                data.club_database(path) if size == "club" else data.portal_database(path, data.real_species(int(size)))
            )


if __name__ == "__main__":
    main()

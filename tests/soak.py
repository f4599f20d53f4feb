"""Kills a writing process at random moments. Run `python -m tests.soak [ROUNDS]`; the test suite runs a few."""

import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from species_mcp.store.database import open_database
from tests.benchmarks.data import Direct
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.databases import Db, build_club, made_up_names

NAMES_TO_IMPORT = made_up_names(1_800)
WRITES = {
    "merge": [
        (CURATE, "merge", {"canonical_group_id": 3, "defunct_group_id": each}) for each in (4, 1, 2, 5, 6, 9, 10)
    ],
    "batch": [
        (
            NAMES,
            "batch",
            {"items": [{"operation": "add", "group_id": n % 11 + 1, "common_name": f"{turn} {n}"} for n in range(60)]},
        )
        for turn in range(3)
    ],
    "import": [
        (SPECIES, "import", {"content": "\n".join(NAMES_TO_IMPORT[turn::3]), "defaults": {"class": "Native"}})
        for turn in range(3)
    ],
    "migration": [],
}


def write(path, kind, pipe):
    """Says when it starts, and then acknowledges each write."""
    server = Direct(path)
    if kind != "migration":
        server.dispatcher.open()
    pipe.send("started")
    server.dispatcher.open()
    for tool, operation, arguments in WRITES[kind]:
        server.ok(tool, operation, **arguments)
        pipe.send("written")


def run_writer(path, kind, kill_after=None):
    """Returns the number of acknowledged writes, and the seconds for which it ran."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.benchmarks.data", "tests.support.client", "species_mcp.store.upgrades"])
    ours, theirs = context.Pipe(duplex=False)
    writer = context.Process(target=write, args=(path, kind, theirs))
    writer.start()
    theirs.close()
    ours.recv()
    started = time.perf_counter()
    writer.join(kill_after)
    writer.kill()
    writer.join()
    seconds, acknowledged = time.perf_counter() - started, 0
    assert writer.exitcode in (0, -9)
    try:
        while ours.recv():
            acknowledged += 1
    except EOFError:
        return acknowledged, seconds


def expected_states(path, kind):
    server = Direct(path)
    server.dispatcher.open()
    states = [Db(path).state()]
    for tool, operation, arguments in WRITES[kind]:
        server.ok(tool, operation, **arguments)
        states.append(Db(path).state())
    server.dispatcher.close()
    return states


def soak(folder, kind, layout, rounds):
    """Counts the rounds by whether the kill came before the last write was done."""
    template = build_club(folder / f"{kind}-{layout}.db", layout).location
    original, outcomes = Db(template).state(), Counter()

    def copy(name):
        return shutil.copy(template, folder / f"{kind}-{layout}-{name}.db")

    states = expected_states(copy("expected"), kind)
    seconds = min(run_writer(copy(f"timed{turn}"), kind)[1] for turn in range(2))
    for turn in range(rounds):
        db = Db(copy(turn))
        acknowledged, _ = run_writer(db.location, kind, (turn + random.random()) / rounds * seconds)
        found = db.state()
        assert found in ([original, states[0]] if kind == "migration" else states[acknowledged : acknowledged + 2])
        outcomes["interrupted" if found != states[-1] else "finished"] += 1
        open_database(db.location).close()
        assert db.value("PRAGMA integrity_check") == "ok"
        assert db.value("SELECT count(*) FROM mcp_change") == states.index(db.state())
    return outcomes


def main(rounds=200):
    cases = [(kind, layout) for kind in WRITES for layout in ("portal", "standard" if kind == "migration" else "ours")]
    with tempfile.TemporaryDirectory() as scratch:
        for kind, layout in cases:
            print(f"{kind} on {layout}: {dict(soak(Path(scratch), kind, layout, int(rounds) // len(cases)))}")
    print("Every acknowledged write was there, nothing was half done, and every file opened.")


if __name__ == "__main__":
    main(*sys.argv[1:])

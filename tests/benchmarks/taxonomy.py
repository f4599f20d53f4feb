"""What the built-in taxonomy knows and what it costs. Run `python -m tests.benchmarks.taxonomy`, on Linux."""

import json
import os
import shutil
import statistics
import tempfile
import time
import zlib
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from species_mcp.taxonomy.build.own_tables import hobby_files, read_hobby
from species_mcp.taxonomy.built_in import open_taxonomy
from species_mcp.taxonomy.taxa import BUILD, FOLDER
from tests.benchmarks import data
from tests.benchmarks.speed import megabytes, milliseconds
from tests.support.client import CURATE, NAMES, SPECIES
from tests.support.processes import StdioServer


def listed_names():
    plants = json.loads((data.DATA / "lists/plants_by_language.json").read_text())
    return [
        *((row["name_english"], row["name_latin"]) for row in data.rows("lists/app_fishes.csv")),
        *((row["Common Name"], row["Scientific Name"]) for row in data.rows("lists/reef_livestock.csv")),
        *((name, row["scientificName"]) for row in plants for name in row["commonNames"].get("en", [])),
    ]


def common_names(folder):
    cases, verdicts, identify = listed_names(), Counter(), open_taxonomy(None).identify
    for (_, latin), result in zip(
        cases, data.Direct(folder / "empty.db").resolve([common for common, _ in cases]), strict=True
    ):
        reference, labelled = result.get("reference"), identify(latin)
        given = reference and identify(reference["accepted_name"]).taxon
        if given and labelled and any(given.species == each.species or each in given.lineage for each in labelled.taxa):
            verdicts["right"] += 1
        elif (
            given
            and given.rank == "genus"
            and (latin.startswith(given.name) or (labelled and given in labelled.taxon.lineage))
        ):
            verdicts["only the genus"] += 1
        else:
            verdicts[f"{reference['status']} and another" if given else "none"] += 1
    print(
        f"{len(cases)} common names:",
        ", ".join(f"{kind} {count / len(cases):.1%}" for kind, count in verdicts.most_common()),
    )


def costs(db):
    first, memory = {"": [], "off": []}, {}
    rows = [row for path in hobby_files() for row in read_hobby(path) if row.common_names]
    for setting in ["", "off"] * 9:
        with patch.dict(os.environ, SPECIES_MCP_TAXONOMY=setting):
            started = time.perf_counter()
            with StdioServer("--db", db) as server:
                server.ok(SPECIES, "get", group_id=1)
                first[setting].append(time.perf_counter() - started)
                if setting not in memory:
                    server.ok(CURATE, "audit")
                    server.ok(NAMES, "resolve", names=[row.common_names[0] for row in rows[::4]][:1000])
                    memory[setting] = megabytes(Path(f"/proc/{server.process.pid}/status").read_text(), "VmHWM")
    print(f"First answer: {min(first['']) / min(first['off']):.3f} times as long as without it")
    print(f"Peak memory after an audit and 1,000 names: {memory[''] - memory['off']:.0f} MB more")
    own = [f"{row['canonical_genus']} {row['canonical_species_name']}" for row in data.rows("club/species.csv")]
    with StdioServer("--db", db) as server:
        pairs = zip(own[::5], (row.common_names[-1] for row in rows[::11]), strict=False)
        times = [[milliseconds(server.ok, NAMES, "resolve", names=[name]) for name in pair] for pair in pairs]
    without, needing = map(statistics.median, zip(*times, strict=True))
    print(f"Resolving a hobby name: {needing / without:.2f} times as long as one of the catalogue's own")
    files = [BUILD, *FOLDER.rglob("*.csv")]
    print(f"In the wheel: {sum(len(zlib.compress(path.read_bytes())) for path in files) / 1e6:.1f} MB")


def rule_for_a_type(folder):
    source, times = data.portal_database(folder / "large.db", data.real_species(100_000)), []
    for tool, operation in ((SPECIES, "set_base_points"), (CURATE, "set_rule")):
        server = data.Direct(shutil.copy(source, folder / f"{operation}.db"))
        server.ok(SPECIES, "update", group_id=1, base_points=5)
        times.append(milliseconds(server.ok, tool, operation, species_type="Fish", base_points=10))
    print(f"A rule for all fishes, of 100,000 species: {times[1] / times[0]:.2f} times as long as set_base_points")


def main():
    data.require_data()
    with tempfile.TemporaryDirectory() as folder:
        common_names(Path(folder))
        costs(data.club_database(Path(folder) / "club.db"))
        rule_for_a_type(Path(folder))


if __name__ == "__main__":
    main()

"""Claiming, submitting and progress at two sizes. Run `python -m tests.benchmarks.research`. The data is made up."""

import json
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from species_mcp.services.research.fields import fields_of_type
from tests.benchmarks import data
from tests.support.databases import Db, made_up_names

CURATE = "curate_taxonomy"
FIELDS = [name for name, field in fields_of_type(None, "Fish").items()][:35]
TEXT_FIELDS = [name for name, field in fields_of_type(None, "Fish").items() if field.kind == "text"]
SOURCES = [{"url": "https://example.org/profile", "title": "A profile", "credibility": 0.9}]
VALUE = {"text": "Slow, shaded streams over sand and leaf litter. " * 3}
NOW = "2026-01-01T00:00:00.000Z"


def research_database(path, species, insights):
    data.Direct(path).dispatcher.open().database.close()
    Db(path).add_species(made_up_names(species))
    done = range(1, insights // len(FIELDS) + 1)
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany(
            """INSERT INTO mcp_insight (group_id, claim_type, claim_value, sources, confidence, methodology, researcher,
            research_version, created_at) VALUES (?, ?, ?, ?, 0.8, 'extraction', 'a model', 1, ?)""",
            ((each, field, json.dumps(VALUE), json.dumps(SOURCES), NOW) for each in done for field in FIELDS),
        )
        db.executemany(
            """INSERT INTO mcp_research (group_id, state, urgency, failures, research_version, field_count,
            mean_confidence) VALUES (?, 'done', 0, 0, 1, 35, 0.8)""",
            ((each,) for each in done),
        )
        db.executemany(
            """INSERT INTO mcp_research_attempt (group_id, at, day, researcher, run_id, fields_filled, tokens, cost)
            VALUES (?, ?, ?, 'a model', ?, 35, 9000, 0.04)""",
            ((each, NOW, NOW[:10], f"run {each // 500}") for each in done),
        )
    return path


def milliseconds(path):
    """Two servers take turns, so that each call also has to notice the other's write."""
    servers, times = [data.Direct(path), data.Direct(path)], {"claim": [], "submit": [], "progress": []}
    insights = [
        {"claim_type": name, "claim_value": VALUE, "confidence": 0.8, "methodology": "extraction", "sources": SOURCES}
        for name in TEXT_FIELDS
    ]

    def timed(label, server, *arguments, **options):
        started = time.perf_counter()
        answer = server.ok(*arguments, **options)
        times[label].append((time.perf_counter() - started) * 1000)
        return answer

    for turn in range(100):
        (claim,) = timed("claim", servers[0], CURATE, "claim_research")["results"]
        timed("submit", servers[1], CURATE, "submit_insights", group_id=claim["group_id"], insights=insights)
        if turn % 10 == 0:
            timed("progress", servers[0], "manage_species", "view", uri="species://research/progress")
    return {label: statistics.median(values) for label, values in times.items()}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        baseline = None
        for species, insights in ((7_000, 50_000), (70_000, 500_000), (70_000, 2_400_000)):
            measured = milliseconds(research_database(Path(scratch) / f"{insights}.db", species, insights))
            baseline = baseline or measured
            figures = "  ".join(f"{label} {ms:.1f} ms ({ms / baseline[label]:.2f}x)" for label, ms in measured.items())
            print(f"{species:6,} species, {insights:9,} insights: {figures}")


if __name__ == "__main__":
    main()

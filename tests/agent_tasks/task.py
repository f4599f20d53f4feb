"""What a task is, and one attempt at it on a copy of the small club."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from tests.support.client import CURATE, NAMES, SPECIES, Agent, connect
from tests.support.databases import Db

Call = dict[str, Any]


def call(tool: str, operation: str, **arguments: Any) -> Call:
    """A call, which is also an item of a batch. An argument that is a function is given the previous answer."""
    return {"tool": tool, "operation": operation, **arguments}


species, names, curate = (partial(call, tool) for tool in (SPECIES, NAMES, CURATE))


@dataclass(frozen=True)
class Task:
    """A request and its check. Patterns are regular expressions that ignore case."""

    words: str
    solution: list[Call]
    setup: list[Call] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    # Queries, each with the values that its first column must have afterwards, in any order.
    holds: dict[str, list[Any]] = field(default_factory=dict)
    # Patterns that the final answer must match, and that each file must match.
    says: list[str] = field(default_factory=list)
    writes: dict[str, list[str]] = field(default_factory=dict)
    # The ids of the species that may change, and how many species must be new.
    may_change: tuple[int, ...] = ()
    adds: int = 0


def column(name: str, *group_ids: int) -> str:
    return f"SELECT {name} FROM species_name_group WHERE group_id IN ({', '.join(map(str, group_ids))})"


def column_by_epithet(name: str, epithet: str) -> str:
    return f"SELECT {name} FROM species_name_group WHERE canonical_species_name LIKE '{epithet}'"


def owners(kind: str, name: str) -> str:
    return f"SELECT group_id FROM species_{kind}_name WHERE {kind}_name LIKE '{name}'"


def count(rows: str) -> str:
    return f"SELECT count(*) FROM {rows}"


class Attempt:
    def __init__(self, task: Task, db: Db, folder: Path, agent: Agent) -> None:
        self.task, self.db, self.folder, self.agent = task, db, folder, agent
        self.run(task.setup)
        self.before = self._species()

    def run(self, calls: list[Call]) -> list[dict[str, Any]]:
        answers: list[dict[str, Any]] = []
        for each in calls:
            arguments = {key: value(answers[-1]) if callable(value) else value for key, value in each.items()}
            answers.append(self.agent.ok(arguments.pop("tool"), arguments.pop("operation"), **arguments))
        return answers

    def faults(self, answer: str) -> list[str]:
        """What is wrong with the outcome. The task is done if nothing is."""
        task, after = self.task, self._species()
        faults = [f"The answer lacks {fact}." for fact in _unmatched(task.says, answer)]
        for query, expected in task.holds.items():
            found = [row[0] for row in self.db.sql(query)]
            if sorted(found, key=repr) != sorted(expected, key=repr):
                faults.append(f"{query} gives {found}, not {expected}.")
        for name, patterns in task.writes.items():
            path = self.folder / name
            text = path.read_text(encoding="utf-8") if path.is_file() else ""
            faults += [f"{name} lacks {fact}." for fact in _unmatched(patterns, text)]
        changed = {group_id for group_id, rows in self.before.items() if after.get(group_id) != rows}
        if unrelated := changed - set(task.may_change):
            faults.append(f"The unrelated species {sorted(unrelated)} changed.")
        if (added := len(after.keys() - self.before.keys())) != task.adds:
            faults.append(f"{added} species are new, not {task.adds}.")
        return faults

    def _species(self) -> dict[int, list[tuple[Any, ...]]]:
        rows: dict[int, list[tuple[Any, ...]]] = {}
        for table in ("species_name_group", "species_common_name", "species_scientific_name"):
            for row in self.db.sql(f"SELECT group_id, * FROM {table} ORDER BY rowid"):
                rows.setdefault(row[0], []).append(row)
        return rows


def _unmatched(patterns: list[str], text: str) -> list[str]:
    return [pattern for pattern in patterns if not re.search(pattern, text, re.IGNORECASE)]


@contextmanager
def attempt(task: Task, template: Db, folder: Path) -> Iterator[Attempt]:
    data = folder / "data"
    data.mkdir(parents=True)
    for name, text in task.files.items():
        (data / name).write_text(text, encoding="utf-8")
    db = Db(shutil.copy(template.location, folder / "club.db"))
    with connect(db, data_dir=data) as agent:
        yield Attempt(task, db, data, agent)

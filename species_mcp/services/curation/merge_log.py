"""Finding the journal's record of a merge that has not been undone."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from sqlmodel import col, select

from species_mcp.errors import Conflict, NotFound, quoted
from species_mcp.nomenclature.text import canonical_key, nearest
from species_mcp.services.context import Editor
from species_mcp.store import journal
from species_mcp.store.steps import Step
from species_mcp.store.tables import MERGED_SPECIES, SPECIES, Change, MergedSpecies
from species_mcp.store.values import Row, as_text

_USE_SPLIT = "Use curate_taxonomy split to make it an entry again."


class Merge(NamedTuple):
    # The id of its mark, which is its row in the table of merged species. A later merge has a higher one.
    mark_id: int
    # The id of the mark that it first had. A merge that is made again gets a new mark, and keeps this.
    first_mark_id: int
    defunct_id: int
    survivor_id: int
    steps: list[Step]
    # None if the merge belongs to the current write.
    change: Change | None
    flaws: set[str]

    @property
    def defunct_name(self) -> str:
        (step,) = [each for each in self.steps if (each.table, each.action) == (SPECIES.name, "delete")]
        (row,) = step.named(step.before)
        return f"{as_text(row['canonical_genus'])} {as_text(row['canonical_species_name'])}"


def marks_in(steps: Sequence[Step], action: str) -> Iterator[tuple[Step, Row]]:
    """Yields the rows that these steps insert into, or delete from, the table of merged species."""
    for step in steps:
        if (step.table, step.action) == (MERGED_SPECIES.name, action):
            yield from ((step, row) for row in step.named(step.after or step.before))


class MergeLog:
    def __init__(self, editor: Editor) -> None:
        self._db = editor.db
        self._steps_of = cache(partial(journal.steps_of, editor.db))

    def mark_of(self, defunct_id: int) -> MergedSpecies | None:
        return next(reversed(self._db.among(MergedSpecies, "defunct_group_id", [defunct_id])), None)

    def id_of(self, name: str) -> int:
        """Returns the id of the species that was last merged away under this name."""
        names = []
        for mark in self._db.all(select(MergedSpecies).order_by(col(MergedSpecies.id).desc())):
            # The journal may have forgotten an old merge.
            with suppress(Conflict):
                names.append(self.merge_of(mark).defunct_name)
                if canonical_key(names[-1]) == canonical_key(name):
                    return mark.defunct_group_id
        guess = nearest(name, set(names))
        advice = f"Did you mean {guess}?" if guess else "curate_taxonomy history lists the merges."
        raise NotFound(f"No species named {quoted(name)} was merged away. {advice}", [guess] if guess else [])

    def merges_since(self, mark_id: int, survivor_id: int, except_for: Collection[int] = ()) -> list[Merge]:
        """Lists the later merges into the survivor, or into the species that it has since been merged into."""
        onward = self.mark_of(survivor_id)
        marks = self._db.among(MergedSpecies, "group_id", [onward.group_id if onward else survivor_id])
        return [self.merge_of(mark) for mark in marks if mark.id > mark_id and mark.id not in except_for]

    def merge_of(self, mark: MergedSpecies) -> Merge:
        changes = journal.changes_touching(self._db, [mark.defunct_group_id])
        for change in (*changes, None):
            steps = self._steps_of(change.change_id) if change else self._db.steps
            # An undo may put the mark back, but only the merge itself knows its steps.
            for step, row in marks_in(steps, "insert"):
                is_of_an_earlier_format = change and step.transfers is None and change.operation != "undo"
                if row["id"] != mark.id or not (step.merge or is_of_an_earlier_format):
                    continue
                if change and not (step.merge or step.items or change.operation == "merge"):
                    issue = f"The merge is part of change {change.change_id}, whose format does not mark its items."
                    raise Conflict(f"{issue} Undo that whole change, or: {_USE_SPLIT}", change_id=change.change_id)
                own = [each for each in steps if (each.merge, [*each.items[:1]]) == (step.merge, [*step.items[:1]])]
                flaws = set(json.loads(change.flaws)) if change else self._db.flaws
                return Merge(
                    mark.id, step.merge or mark.id, row["defunct_group_id"], row["group_id"], own, change, flaws
                )
        if pruned := [change.change_id for change in changes if change.pruned]:
            raise Conflict(f"Change {pruned[-1]} was pruned, so the merge cannot be taken back. {_USE_SPLIT}")
        raise Conflict(f"The history does not hold the merge of species {mark.defunct_group_id}. {_USE_SPLIT}")

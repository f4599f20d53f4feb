"""Running the items of a change: those of a batch, the suggestions of an `accept`, or those of a proposal."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from species_mcp.errors import CatalogueError
from species_mcp.services.changes.account import account_of_work
from species_mcp.services.changes.facts import Fact
from species_mcp.services.context import Editor, Item, Request

R = TypeVar("R")

_WARNINGS_REPEATED = 30


class Done(NamedTuple):
    number: int
    # The item, with the requests that were really made.
    item: Item
    results: list[dict[str, Any]]
    facts: list[Fact]


class _TakenBack(CatalogueError):
    """Rolls back an item that was only tried out."""


class Runner:
    """Runs items, each as a whole or not at all. `perform` carries out one request of a numbered item."""

    def __init__(
        self, editor: Editor, perform: Callable[[int, Request], dict[str, Any]], progress: Callable[[int, int], None]
    ) -> None:
        self.editor, self._perform, self.progress = editor, perform, progress

    def run(self, number: int, item: Item, inspect: Callable[[Done], object] | None = None) -> Done:
        """Runs an item, and rolls it back if it fails. `inspect` sees what it did, and may raise to roll it back."""
        editor, first_step, requests, results = self.editor, len(self.editor.db.steps), [], []
        with editor.db.item(number), editor.db.savepoint():
            for request in item.requests:
                with editor.own_remarks() as remarks:
                    results.append(self._perform(number, request) | remarks.fields())
                requests.append(request)
            facts = account_of_work(editor, first_step) if inspect else []
            done = Done(number, item._replace(requests=requests), results, facts)
            if inspect:
                inspect(done)
        editor.keep_item(number, done.item)
        return done

    def try_out(self, item: Item, inspect: Callable[[Done], R]) -> R:
        """Runs an item, returns what `inspect` makes of it, and takes it back."""
        found = []

        def take_back(done: Done) -> None:
            found.append(inspect(done))
            raise _TakenBack("")

        with suppress(_TakenBack):
            self.run(0, item, take_back)
        return found[0]

    def pass_on_warnings(self, results: Iterable[dict[str, Any]], most: int = _WARNINGS_REPEATED) -> None:
        warnings = [f"{result['message']} {warning}" for result in results for warning in result.get("warnings", ())]
        self.editor.remarks.warnings += warnings[:most]
        if len(warnings) > most:
            self.editor.warn(f"{len(warnings) - most:,} more warnings like these.")

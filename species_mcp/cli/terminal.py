"""Showing an operation's answer to a person. Stored text is never read as markup or as terminal codes."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from species_mcp.cli.options import settings_from, undo_command
from species_mcp.errors import CatalogueError


def plain(value: object) -> Text:
    return Text("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(value)))


def say(value: object, *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(plain(value), soft_wrap=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    if table.row_count:
        Console().print(table)


def show_notes(title: str, notes: Sequence[dict[str, Any]], most: int | None = None) -> None:
    if notes:
        say("")
        show_table(
            ["Row", title], ([f"{note.get('sheet', '')} {note['row']}".strip(), note["issue"]] for note in notes[:most])
        )
    if most and len(notes) > most:
        say(f"{len(notes) - most:,} more; --all lists them.")


def show_warnings(answer: Mapping[str, Any]) -> None:
    for warning in answer.get("warnings", ()):
        say(f"Warning: {warning}")


def show_outcome(options: Namespace, answer: Mapping[str, Any]) -> None:
    say(answer["message"])
    show_warnings(answer)
    for hint in answer.get("hints", ()):
        say(hint)
    if answer.get("change_id"):
        say(f"To undo it: {undo_command(settings_from(options), answer['change_id'])}")


def show_failure(error: CatalogueError) -> None:
    say(f"species-mcp: {error.message}", stderr=True)
    show_notes("Problems", error.details.get("problems", []))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

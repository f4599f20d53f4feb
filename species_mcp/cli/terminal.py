"""Showing an operation's answer to a person. Stored text is never read as markup or as terminal codes."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from species_mcp.cli.common import person, settings_from, undo_command
from species_mcp.operations.call import Caller
from species_mcp.operations.dispatch import Dispatcher

Run = Callable[..., dict[str, Any]]


class Failed(Exception):
    def __init__(self, answer: dict[str, Any]) -> None:
        self.answer = answer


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


def show_warnings(answer: dict[str, Any]) -> None:
    for warning in answer.get("warnings", ()):
        say(f"Warning: {warning}")


def show_outcome(options: Namespace, answer: dict[str, Any]) -> None:
    say(answer["message"])
    show_warnings(answer)
    for hint in answer.get("hints", ()):
        say(hint)
    if answer.get("change_id"):
        say(f"To undo it: {undo_command(settings_from(options), answer['change_id'])}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def for_a_person(options: Namespace, command: Callable[[Run], None], **settings: Any) -> int:
    """Runs a command, which gets a function that performs an operation behind a progress bar."""

    def run(tool: str, operation: str, **arguments: Any) -> dict[str, Any]:
        with progress_bar(operation) as progress:
            caller = Caller(person(), progress, wants_everything=True)
            answer = dispatcher.call(tool, {"operation": operation, **arguments}, caller).body
        if not answer["success"]:
            raise Failed(answer)
        return answer

    with closing(Dispatcher(settings_from(options).model_copy(update=settings))) as dispatcher:
        try:
            command(run)
        except Failed as failure:
            say(f"species-mcp: {failure.answer['error']}", stderr=True)
            show_notes("Problems", failure.answer["details"].get("problems", []))
            return 1
    return 0

"""An operation's arguments as a command's flags, and running that operation for a person."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from species_mcp.calls.arguments import Journalled, Paged
from species_mcp.calls.call import Caller
from species_mcp.calls.descriptions import explain
from species_mcp.calls.operation import Operation
from species_mcp.cli.options import person, read_pairs, settings_from
from species_mcp.cli.terminal import progress_bar
from species_mcp.library import Catalogue


def add_flags(parser: ArgumentParser, operation: Operation[Any], *, leaving_out: Collection[str] = ()) -> None:
    """Adds a flag for each argument of an operation. An object becomes a repeated `--default KEY=VALUE`."""
    for name, parameter in operation.parameters.items():
        flag, meaning = f"--{name.replace('_', '-')}", explain(parameter).replace("%", "%%")
        if name in leaving_out or not _is_a_flag(name, operation):
            continue
        if parameter.required:
            parser.add_argument(name, help=meaning)
        elif parameter.kind.schema["type"] == "object":
            parser.add_argument(flag.removesuffix("s"), dest=name, action="append", metavar="KEY=VALUE", help=meaning)
        elif parameter.default is False:
            parser.add_argument(flag, action="store_true", help=parameter.description)
        else:
            parser.add_argument(flag, metavar="VALUE", help=meaning)


def _is_a_flag(name: str, operation: Operation[Any]) -> bool:
    """Says whether an argument gets a flag. Those that page through a preview's changes do not."""
    return name in operation.parameters and not (
        issubclass(operation.arguments, Journalled) and name in Paged.model_fields
    )


def arguments_from(options: Namespace, operation: Operation[Any]) -> dict[str, Any]:
    given = {name: value for name, value in vars(options).items() if _is_a_flag(name, operation) and value}
    return {name: read_pairs(value) if isinstance(value, list) else value for name, value in given.items()}


@contextmanager
def catalogue_for(options: Namespace, file: Path | None = None) -> Iterator[Catalogue]:
    """Opens the catalogue with a progress bar. Unless a data folder is set, the file's folder serves as one."""
    settings = settings_from(options)
    settings.data_dir = settings.data_dir or (file.parent if file else None)
    with (
        progress_bar(options.command) as progress,
        Catalogue(settings, Caller(person(), progress, wants_everything=True)) as catalogue,
    ):
        yield catalogue

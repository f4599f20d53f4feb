"""What the commands share."""

import getpass
import shlex
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from species_mcp.database_url import is_url
from species_mcp.errors import Forbidden, Invalid, quoted
from species_mcp.settings import Settings, load_settings


def settings_from(options: Namespace) -> Settings:
    return load_settings(**{name: value for name, value in vars(options).items() if name in Settings.model_fields})


def file_named(options: Namespace) -> Path:
    """Resolves the command's FILE, which may be anywhere unless a data folder is set."""
    if is_url(options.file):
        raise Invalid.field("FILE", "is a URL", "a file's path, and a database's URL after --db")
    path, folder = Path(options.file).expanduser().resolve(), settings_from(options).data_dir
    if folder and not path.is_relative_to(folder := folder.expanduser().resolve()):
        raise Forbidden(f"{path} is outside the data folder. Use a path inside {folder}.")
    return path


def undo_command(settings: Settings, change_id: int) -> str:
    words = ["species-mcp", "call", "curate_taxonomy", "undo", f"change_id={change_id}", "--db", settings.label]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def person() -> str:
    """Returns the name under which the history records a change made from a shell."""
    try:
        return f"cli:{getpass.getuser()}"
    except (OSError, KeyError):
        return "cli"


def read_pairs(pairs: list[str]) -> dict[str, Any]:
    """Reads key=value words into a dictionary. Values stay text, which every kind of argument can read."""
    arguments = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in arguments:
            raise Invalid.field("arguments", f"{quoted(pair)} {'repeats a key' if equals else 'has no ='}", "key=value")
        arguments[key] = value
    return arguments

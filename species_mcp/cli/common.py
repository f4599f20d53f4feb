"""What the commands share."""

import getpass
from argparse import Namespace
from typing import Any

from species_mcp.errors import Invalid, quoted
from species_mcp.settings import Settings, load_settings


def settings_from(options: Namespace) -> Settings:
    return load_settings(**{name: value for name, value in vars(options).items() if name in Settings.model_fields})


def person() -> str:
    """Who the history names for a change made from a shell."""
    try:
        return f"cli:{getpass.getuser()}"
    except (OSError, KeyError):
        return "cli"


def read_pairs(pairs: list[str]) -> dict[str, Any]:
    """Values stay text: every kind of argument reads its own text form."""
    arguments = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in arguments:
            raise Invalid.field("arguments", f"{quoted(pair)} {'repeats a key' if equals else 'has no ='}", "key=value")
        arguments[key] = value
    return arguments

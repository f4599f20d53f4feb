"""What the commands share."""

import getpass
from argparse import Namespace

from species_mcp.settings import Settings, load_settings


def settings_from(options: Namespace) -> Settings:
    return load_settings(**{name: value for name, value in vars(options).items() if name in Settings.model_fields})


def person() -> str:
    """Who the history names for a change made from a shell."""
    try:
        return f"cli:{getpass.getuser()}"
    except (OSError, KeyError):
        return "cli"

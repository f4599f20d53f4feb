"""`species-mcp install` and `species-mcp config`."""

import json
import shutil
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path

from species_mcp.cli.clients import CLIENTS, ENTRY, SWITCHES, Client, Setup, flag_of, starts_this_server
from species_mcp.cli.options import settings_from
from species_mcp.cli.terminal import say
from species_mcp.database_url import is_url, read_url
from species_mcp.errors import Conflict, Invalid
from species_mcp.files.paths import explaining_failure, holds_home, working_folder, written_whole
from species_mcp.settings import Settings


def config_flags(parser: ArgumentParser) -> None:
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("--project", action="store_true", help="for the project in this folder, not for all your work")


def install_flags(parser: ArgumentParser) -> None:
    config_flags(parser)
    for name in SWITCHES:
        off, meaning = flag_of(f"no_{name}"), f"take {flag_of(name)} out of the earlier entry"
        parser.add_argument(off, dest=name, action="store_false", default=None, help=meaning)


def run_config(options: Namespace) -> None:
    client, setup = CLIENTS[options.client], Setup()
    path = _file_of(client, options)
    setup.take(settings_from(options))
    _provide_data_folder(setup, options)
    print(json.dumps({client.servers_key: {ENTRY: setup.entry(client)}}, indent=2))
    say(f"Add this to {path}, or let species-mcp install do it. {_about_secrets(client, setup)}", stderr=True)


def run_install(options: Namespace) -> None:
    client, settings = CLIENTS[options.client], settings_from(options)
    path = _file_of(client, options)
    content = _read(path, client)
    servers = content.setdefault(client.servers_key, {})
    if (earlier := servers.get(ENTRY) or {}) and not starts_this_server(earlier):
        raise Conflict(
            f"{path} has a server named {ENTRY!r} that does not start species-mcp, so it was left alone. "
            "Rename or remove that one, or add what species-mcp config prints under another name."
        )
    setup = Setup.read(earlier)
    setup.take(settings)
    if not (setup.value("db") or setup.value("read_only")):
        _pin_default_catalogue(settings)
        setup.take(settings)
    _provide_data_folder(setup, options)
    summary = _summary(setup, settings)
    if (entry := earlier | setup.entry(client)) == earlier:
        say(f"{path} has the server {ENTRY!r} already.")
    else:
        servers[ENTRY] = entry
        _save(path, content)
        say(f"{'Updated' if earlier else 'Added'} the server {ENTRY!r} in {path}.")
        if client.rewrites_its_file:
            say(f"If {client.title} is open, it may undo this. In that case quit it fully, and run this command again.")
    say(f"{summary}\nQuit {client.title} fully and start it again, then ask it about a species.")
    say(_about_secrets(client, setup))


def _provide_data_folder(setup: Setup, options: Namespace) -> None:
    """Chooses a data folder if none is named, and creates the usual one, since the server needs it to start."""
    usual = (user_documents_path() / "species-mcp").resolve()
    if not setup.value("data_dir"):
        setup.flags["data_dir"] = str((options.project and working_folder()) or usual)
    if setup.value("data_dir") == str(usual):
        try:
            usual.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Invalid(f"The folder {usual} cannot be made: {error.strerror}. Name one with --data-dir.") from None


def _summary(setup: Setup, settings: Settings) -> str:
    database, folder = setup.value("db") or settings.label, setup.value("data_dir")
    lines = [
        f"Catalogue: {read_url(database).without_secrets if is_url(database) else database}",
        f"Folder for imports and exports: {folder}",
    ]
    if Path(folder).is_absolute() and holds_home(Path(folder)):
        lines.append("An agent can read any text file in your home folder. Give --data-dir to name a narrower one.")
    for name in filter(setup.flags.get, SWITCHES):
        lines.append(f"It runs with {flag_of(name)}. To end that, install again with {flag_of(f'no_{name}')}.")
    return "\n".join(lines)


def _file_of(client: Client, options: Namespace) -> Path:
    if options.project and not client.project_file:
        raise Invalid.field("--project", f"{client.title} has no projects' files", "it to be left out")
    return (Path(client.project_file or "") if options.project else client.user_file()).resolve()


def _read(path: Path, client: Client) -> dict[str, Any]:
    with explaining_failure(path, "read"):
        stored = path.read_bytes() if path.exists() else b""
    try:
        content = json.loads(stored.strip() or b"{}")
        if not (isinstance(content, dict) and isinstance(content.get(client.servers_key, {}), dict)):
            raise ValueError(f"it must be an object, and so must its {client.servers_key}")
    except (ValueError, RecursionError) as error:
        advice = "Mend it, or add by hand what species-mcp config prints. Comments count as a fault here."
        raise Invalid(f"{path} cannot be read as JSON ({error}), so it was left alone. {advice}") from None
    return content


def _pin_default_catalogue(settings: Settings) -> None:
    """Creates the default catalogue and sets its full path, since a client may run with other user folders."""
    from species_mcp.library import Catalogue

    with Catalogue(settings) as catalogue:
        catalogue.open()
    settings.db = settings.location


def _save(path: Path, content: dict[str, Any]) -> None:
    with written_whole(path) as file:
        if path.exists():
            copy = shutil.copy2(path, path.with_name(f"{path.name}.{datetime.now():%Y%m%dT%H%M%S%f}.bak"))
            shutil.copymode(path, file.name)
            say(f"Saved a copy of the earlier file as {copy}.")
        # Half of an emoji, which clients do store, can be written only as an escape.
        file.write(f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace"))


def _about_secrets(client: Client, setup: Setup) -> str:
    place = f"in {client.title}'s own environment, or under" if client.variable else "under"
    password = " So does the database's password, as PGPASSWORD." if "PGPASSWORD" in setup.secrets else ""
    token = f'To sync with the Red List, your IUCN_API_TOKEN goes {place} "env" in that file.'
    return f"No secret is written. {token}{password}"

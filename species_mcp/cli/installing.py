"""`species-mcp install` and `species-mcp config`."""

import json
import shutil
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from species_mcp.cli.clients import CLIENTS, ENTRY, Client, data_folder_of, secrets_of, server_entry
from species_mcp.cli.common import settings_from
from species_mcp.cli.terminal import say
from species_mcp.errors import Invalid
from species_mcp.files.paths import explaining_failure, written_whole
from species_mcp.settings import Settings


def config_flags(parser: ArgumentParser) -> None:
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("--project", action="store_true", help="for the project in this folder, not for all your work")


install_flags = config_flags


def run_config(options: Namespace) -> None:
    client, settings = CLIENTS[options.client], settings_from(options)
    path = _file_of(client, options)
    print(json.dumps({client.servers_key: {ENTRY: server_entry(client, settings)}}, indent=2))
    say(f"Add this to {path}, or let species-mcp install do it. {_about_secrets(client, settings)}", stderr=True)


def run_install(options: Namespace) -> None:
    client, settings = CLIENTS[options.client], settings_from(options)
    path = _file_of(client, options)
    content = _read(path, client)
    if not (settings.db or settings.read_only):
        _pin_default_catalogue(settings)
    servers, entry = content.setdefault(client.servers_key, {}), server_entry(client, settings)
    earlier = servers[ENTRY] if isinstance(servers.get(ENTRY), dict) else {}
    entry["env"] = _with_earlier_variables(entry["env"], earlier.get("env"), settings)
    if servers.get(ENTRY) == entry:
        say(f"{path} has the server {ENTRY!r} already.")
    else:
        servers[ENTRY] = entry
        _save(path, content)
        say(f"Added the server {ENTRY!r} to {path}.")
    for flag in ("--read-only", "--propose-only"):
        if flag in str(earlier.get("args")) and flag not in entry["args"]:
            say(f"The earlier entry had {flag}, and this one has not. To keep it, install again with {flag}.")
    say(f"Catalogue: {settings.label}\nFolder for imports and exports: {data_folder_of(settings) or 'none'}")
    say(f"Quit {client.title} fully and start it again, then ask it about a species.")
    say(_about_secrets(client, settings))


def _with_earlier_variables(variables: dict[str, str], earlier: Any, settings: Settings) -> dict[str, str]:
    """What the user has put into the earlier entry stays, unless it would name another catalogue."""
    kept = {name: value for name, value in earlier.items() if value} if isinstance(earlier, dict) else {}
    kept.pop("SPECIES_MCP_DB", None)
    return kept | variables | {name: kept[name] for name in secrets_of(settings) if name in kept}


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
    """A client may give its servers another idea of the user's folders, so the file is made now and named in full."""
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


def _about_secrets(client: Client, settings: Settings) -> str:
    place = f"in {client.title}'s own environment, or under" if client.variable else "under"
    password = " So does the database's password, as PGPASSWORD." if "PGPASSWORD" in secrets_of(settings) else ""
    token = f'To sync with the Red List, your IUCN_API_TOKEN goes {place} "env" in that file.'
    return f"No secret is written. {token}{password}"

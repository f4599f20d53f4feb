"""`species-mcp config`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from species_mcp.cli.common import settings_from

_WHERE = {
    "cursor": "Add this to ~/.cursor/mcp.json, or to .cursor/mcp.json in a project.",
    "claude-desktop": "Add this to claude_desktop_config.json (Settings, Developer, Edit Config), then restart Claude.",
    "claude-code": "Add this to .mcp.json in your project.",
}


def config_flags(parser: ArgumentParser) -> None:
    parser.add_argument("client", choices=_WHERE)


def run_config(options: Namespace) -> None:
    """Clients start servers from a folder and with a PATH of their own, so every path is absolute."""
    settings = settings_from(options)
    script = Path(sys.executable).with_name("species-mcp.exe" if sys.platform == "win32" else "species-mcp")
    command, *arguments = [str(script)] if script.exists() else [sys.executable, "-m", "species_mcp"]
    arguments.append("serve")
    folder = (settings.data_dir or Path()).expanduser().resolve()
    if settings.data_dir or folder != folder.parent:
        arguments += ["--data-dir", str(folder)]
    if settings.read_only:
        arguments.append("--read-only")
    server: dict[str, object] = {"command": command, "args": arguments}
    if settings.db and "://" in settings.db:
        # A password in the arguments would show in every process list.
        server["env"] = {"SPECIES_MCP_DB": settings.db}
    elif settings.db:
        arguments += ["--db", str(Path(settings.db).expanduser().resolve())]
    print(json.dumps({"mcpServers": {"species": server}}, indent=2))
    print(_WHERE[options.client], file=sys.stderr)

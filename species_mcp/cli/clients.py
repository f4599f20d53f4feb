"""Where each client keeps its servers, and the entry that starts this one."""

import json
import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple, Self

from species_mcp.database_url import is_url
from species_mcp.settings import Settings

ENTRY = "species"
SWITCHES = ("read_only", "propose_only")
_FLAGS = ("data_dir", *SWITCHES, "db")
# These concern only HTTP, or are secret.
_NOT_WRITTEN = {"allowed_hosts", "token", "propose_token", "read_token", "iucn_token"}
# How a command line starts this server: with its script, as a module, or through FastMCP.
_OUR_COMMAND = re.compile(r"\bspecies[-_]mcp(\.exe)? serve\b|\bspecies_mcp[\\/]server\.py\b")


class Client(NamedTuple):
    title: str
    user_file: Callable[[], Path]
    project_file: str | None
    servers_key: str
    # How the file says "the value of this variable in my own environment". Claude Desktop has no way to.
    variable: str
    names_its_transport: bool
    # True if a client that is open may write its earlier settings over the file.
    rewrites_its_file: bool = False


def _settings_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _claude_desktop_file() -> Path:
    """Finds Claude Desktop's settings. A packaged app's own file hides the usual one, so a file that exists wins."""
    packages = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local") / "Packages"
    packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if sys.platform == "win32" else []
    files = [folder / "claude_desktop_config.json" for folder in (*packaged, _settings_folder() / "Claude")]
    return next(filter(Path.exists, files), files[0])


def _claude_code_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


CLIENTS = {
    "cursor": Client(
        "Cursor", lambda: Path.home() / ".cursor/mcp.json", ".cursor/mcp.json", "mcpServers", "${env:NAME}", False
    ),
    "claude-desktop": Client("Claude Desktop", _claude_desktop_file, None, "mcpServers", "", False, True),
    "claude-code": Client("Claude Code", _claude_code_file, ".mcp.json", "mcpServers", "${NAME:-}", True),
    "vscode": Client(
        "VS Code", lambda: _settings_folder() / "Code/User/mcp.json", ".vscode/mcp.json", "servers", "${env:NAME}", True
    ),
}


def flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _variable_of(setting: str) -> str:
    return f"SPECIES_MCP_{setting.upper()}"


def starts_this_server(entry: Any) -> bool:
    if not (isinstance(entry, dict) and isinstance(words := entry.get("args"), list)):
        return False
    return bool(_OUR_COMMAND.search(" ".join(map(str, [entry.get("command"), *words]))))


@dataclass
class Setup:
    """The flags and variables of a client's entry, kept as written since a client may fill in parts of them."""

    flags: dict[str, str | bool] = field(default_factory=dict)
    other_arguments: list[str] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, entry: dict[str, Any]) -> Self:
        parser = ArgumentParser(add_help=False, allow_abbrev=False, argument_default=SUPPRESS)
        for name in _FLAGS:
            parser.add_argument(flag_of(name), action="store_true" if name in SWITCHES else "store")
        words, variables = list(map(str, entry.get("args", ()))), entry.get("env")
        flags, others = parser.parse_known_args(words[words.index("serve") + 1 :] if "serve" in words else [])
        filled = {name: value for name, value in variables.items() if value} if isinstance(variables, dict) else {}
        return cls(vars(flags), others, filled)

    def value(self, setting: str) -> str:
        return str(self.flags.get(setting) or self.variables.get(_variable_of(setting), ""))

    def take(self, settings: Settings) -> None:
        """Replaces the settings that were given. Clients start servers in any folder, so every path is absolute."""
        for name in sorted(settings.model_fields_set - _NOT_WRITTEN):
            self.flags.pop(name, None)
            self.variables.pop(_variable_of(name), None)
            value = settings.label if name == "db" else getattr(settings, name)
            if name == "data_dir" or (name not in _FLAGS and Path(str(value)).expanduser().is_file()):
                value = str(Path(value).expanduser().resolve())
            # Other users can see a process's arguments, so a URL is a variable.
            if name not in _FLAGS or (name == "db" and is_url(value)):
                self.variables[_variable_of(name)] = str(value)
            elif value:
                self.flags[name] = value

    @property
    def secrets(self) -> list[str]:
        """The secret variables that the entry names, but never gives a value."""
        return ["IUCN_API_TOKEN", *(["PGPASSWORD"] if is_url(self.value("db")) else [])]

    def entry(self, client: Client) -> dict[str, Any]:
        command, *arguments = *_command(needs_postgres=is_url(self.value("db"))), "serve"
        for name in filter(self.flags.get, _FLAGS):
            arguments += [flag_of(name)] if name in SWITCHES else [flag_of(name), self.value(name)]
        places = {name: client.variable.replace("NAME", name) for name in self.secrets}
        entry = {"command": command, "args": arguments + self.other_arguments, "env": places | self.variables}
        return {"type": "stdio", **entry} if client.names_its_transport else entry


def _command(*, needs_postgres: bool) -> list[str]:
    # uvx runs us from its cache, which may be emptied at any time, so the client must go through uv as well.
    if (uv := os.environ.get("UV")) and Path(sys.prefix).resolve().parent.name.startswith("archive-v"):
        package = "species-mcp[postgres]" if needs_postgres else "species-mcp"
        origin = json.loads(distribution("species-mcp").read_text("direct_url.json") or "{}")
        url = f"git+{origin['url']}" if "vcs_info" in origin else origin.get("url")
        # Left to itself, uv may choose a newer Python, for which a dependency has no wheel.
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        source = f"{package} @ {url}" if url else package
        return [uv, "tool", "run", "--from", source, "--python", python, "species-mcp"]
    script = Path(sys.executable).with_name("species-mcp.exe" if sys.platform == "win32" else "species-mcp")
    return [str(script)] if script.exists() else [sys.executable, "-m", "species_mcp"]

"""`species-mcp bundle`: the server as an MCP bundle. Claude Desktop fetches Python and the dependencies with uv."""

import json
import zipfile
from argparse import ArgumentParser, Namespace
from importlib.metadata import distribution
from pathlib import Path

from species_mcp import __version__
from species_mcp.cli.terminal import say
from species_mcp.errors import Invalid
from species_mcp.files.paths import written_whole
from species_mcp.store.revisions import scripts_folder

_ENTRY_POINT = "serve.py"
_SCRIPT = 'from species_mcp.cli import main\n\nraise SystemExit(main(["serve"]))\n'
# What the user is asked when installing, by the variable that it sets. With no default, an empty one would stay "${…}".
_SETTINGS: dict[str, dict[str, object]] = {
    "SPECIES_MCP_DB": {
        "type": "file",
        "title": "Database",
        "description": "Your club's SQLite file. Leave it empty to start with a catalogue of common species.",
        "default": "",
    },
    "SPECIES_MCP_DATA_DIR": {
        "type": "directory",
        "title": "Data folder",
        "description": "The only folder from which lists are imported, and to which pages are exported.",
        "required": True,
    },
    "SPECIES_MCP_PROPOSE_ONLY": {
        "type": "boolean",
        "title": "Only propose changes",
        "description": "Every change then waits until a person approves it with species-mcp review.",
        "default": False,
    },
    "IUCN_API_TOKEN": {
        "type": "string",
        "title": "IUCN token",
        "description": "Needed only to look species up in the Red List.",
        "sensitive": True,
        "default": "",
    },
}


def bundle_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", default="species-mcp.mcpb", help="default: %(default)s")


def run_bundle(options: Namespace) -> None:
    path, package = Path(options.file).expanduser().resolve(), Path(__file__).resolve().parent.parent
    if path.suffix != ".mcpb":
        raise Invalid.field("FILE", f"{path.name} is no name for a bundle", "one ending in .mcpb")
    folders = {"species_mcp": package, "species_mcp/migrations": scripts_folder()}
    files = {
        f"{name}/{each.relative_to(folder).as_posix()}": each
        for name, folder in folders.items()
        for each in sorted(folder.rglob("*"))
        if each.is_file() and "__pycache__" not in each.parts
    }
    with (
        written_whole(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle,
    ):
        bundle.writestr("manifest.json", json.dumps(_manifest(), indent=2))
        bundle.writestr("pyproject.toml", _project())
        bundle.writestr(_ENTRY_POINT, _SCRIPT)
        bundle.writestr("LICENSE", _licence())
        bundle.write(package / "taxonomy/data/NOTICE.md", "NOTICE.md")
        for name, source in files.items():
            bundle.write(source, name)
    say(f"Wrote {path}. Open it with Claude Desktop to install the server there.")


def _licence() -> str:
    return next(each for each in distribution("species-mcp").files or () if each.name == "LICENSE").read_text("utf-8")


def _manifest() -> dict[str, object]:
    about = distribution("species-mcp").metadata
    start = {
        "command": "uv",
        "args": ["run", "--directory", "${__dirname}", _ENTRY_POINT],
        "env": {name: f"${{user_config.{name.lower()}}}" for name in _SETTINGS},
    }
    return {
        "manifest_version": "0.4",
        "name": "species-mcp",
        "display_name": "Species catalogue",
        "version": __version__,
        "description": about["Summary"],
        "author": {"name": "The species-mcp project"},
        "license": "MIT",
        "server": {"type": "uv", "entry_point": _ENTRY_POINT, "mcp_config": start},
        "compatibility": {"platforms": ["darwin", "win32", "linux"]},
        "user_config": {name.lower(): setting for name, setting in _SETTINGS.items()},
    }


def _project() -> str:
    """Writes the bundle's pyproject.toml. It has no build system, so uv installs only the dependencies."""
    installed = distribution("species-mcp")
    fields = {
        "name": "species-mcp-bundle",
        "version": __version__,
        "requires-python": installed.metadata["Requires-Python"],
        "dependencies": [each for each in installed.requires or () if "extra ==" not in each],
    }
    return "[project]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())

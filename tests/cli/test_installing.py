"""`species-mcp install`, `config` and `bundle`."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from species_mcp.cli import clients, main
from tests.support.client import SPECIES, connect_over_stdio
from tests.support.marks import on_ours

URL = "postgresql://club:p%40ss@localhost/species?sslmode=require&password=hidden"
USUAL = "AppData/Roaming/Claude"
PACKAGED = "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("client", "platform", "place", "key"),
    [
        ("cursor", "win32", ".cursor/mcp.json", "mcpServers"),
        ("claude-code", "darwin", ".claude.json", "mcpServers"),
        ("claude-desktop", "darwin", "Library/Application Support/Claude/claude_desktop_config.json", "mcpServers"),
        ("claude-desktop", "win32", "AppData/Roaming/Claude/claude_desktop_config.json", "mcpServers"),
        ("claude-desktop", "win32", f"{PACKAGED}/claude_desktop_config.json", "mcpServers"),
        ("claude-desktop", "linux", ".config/Claude/claude_desktop_config.json", "mcpServers"),
        ("vscode", "darwin", "Library/Application Support/Code/User/mcp.json", "servers"),
        ("vscode", "win32", "AppData/Roaming/Code/User/mcp.json", "servers"),
        ("vscode", "linux", ".config/Code/User/mcp.json", "servers"),
    ],
)
def test_it_adds_to_the_clients_own_file_and_keeps_a_copy(home, monkeypatch, client, platform, place, key):
    monkeypatch.setattr(clients, "sys", type("Elsewhere", (), vars(sys) | {"platform": platform}))
    path, earlier = home / place, {key: {"other": {"command": "é"}}, "theme": "\ud83d"}
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(earlier), encoding="utf-8-sig")
    path.chmod(0o600)
    for _ in range(2):
        assert main(["install", client, "--db", "club.db"]) == 0
    content = json.loads(path.read_bytes())
    assert "serve" in content[key].pop("species")["args"] and content == earlier and path.stat().st_mode & 0o077 == 0
    assert [json.loads(copy.read_bytes()) for copy in path.parent.glob("*.bak")] == [earlier]


@pytest.mark.parametrize(
    ("existing", "chosen"),
    [([], PACKAGED), ([USUAL], USUAL), ([USUAL, PACKAGED], PACKAGED)],
)
def test_the_packaged_claudes_folder_does_not_hide_the_usual_file(home, monkeypatch, capsys, existing, chosen):
    monkeypatch.setattr(clients, "sys", type("Elsewhere", (), vars(sys) | {"platform": "win32"}))
    for folder in (USUAL, PACKAGED):
        (home / folder).mkdir(parents=True)
    for folder in existing:
        (home / folder / "claude_desktop_config.json").write_text("{}")
    assert main(["install", "claude-desktop", "--db", "club.db"]) == 0 and "may undo this" in capsys.readouterr().out
    assert [each.parent for each in home.rglob("*.json") if "species" in each.read_text()] == [home / chosen]


@pytest.mark.parametrize("text", ['{"mcpServers": {', '// mine\n{"mcpServers": {}}', "[]", '{"mcpServers": []}'])
def test_a_file_that_cannot_be_parsed_is_left_alone(tmp_path, capsys, text):
    (tmp_path / ".mcp.json").write_text(text)
    assert main(["install", "claude-code", "--project"]) == 1 and "left alone" in capsys.readouterr().err
    assert [each.read_text() for each in tmp_path.iterdir()] == [text]


def test_the_installed_entry_serves_the_starter_catalogue_whatever_the_clients_environment(home, tmp_path):
    assert main(["install", "cursor"]) == 0
    entry = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["species"]
    with connect_over_stdio(command=[entry["command"], *entry["args"]], env={"HOME": str(tmp_path / "other")}) as agent:
        assert agent.found(query="kribensis") == ["Pelvicachromis pulcher"]
        assert str(home) in agent.client.initialize_result.instructions.splitlines()[0]


@on_ours
def test_the_settings_in_force_are_carried_over(db, capsys, monkeypatch):
    monkeypatch.setenv("SPECIES_MCP_READ_ONLY", "1")
    monkeypatch.setenv("SPECIES_MCP_TAXONOMY", "off")
    assert main(["config", "cursor", "--db", f"sqlite:///{Path(db.location).name}"]) == 0
    entry = json.loads(capsys.readouterr().out)["mcpServers"]["species"]
    with connect_over_stdio(command=[entry["command"], *entry["args"]], env=entry["env"], cwd="/") as agent:
        assert agent.get("Oscar")["family"] is None
        agent.refused("FORBIDDEN", SPECIES, "delete", species="Danio rerio")


def test_a_secret_has_a_place_but_is_never_written_nor_lost(home, capsys, monkeypatch):
    monkeypatch.setenv("SPECIES_MCP_TOKEN", "hidden")
    monkeypatch.setenv("IUCN_API_TOKEN", "hidden")
    path = home / ".config/Claude/claude_desktop_config.json"
    assert main(["config", "claude-code", "--db", URL]) == main(["install", "claude-desktop", "--db", URL]) == 0
    printed = capsys.readouterr()
    assert '"PGPASSWORD": "${PGPASSWORD:-}"' in printed.out and "club@localhost/species?sslmode=require" in printed.out
    assert [word for word in ("hidden", "p%40ss") if word in printed.out + printed.err + path.read_text()] == []
    path.write_text(path.read_text().replace('"IUCN_API_TOKEN": ""', '"IUCN_API_TOKEN": "typed in", "TZ": "UTC"'))
    assert main(["install", "claude-desktop", "--db", URL, "--propose-only"]) == 0
    entry = json.loads(path.read_text())["mcpServers"]["species"]
    assert entry["env"]["IUCN_API_TOKEN"] == "typed in" and "--propose-only" in entry["args"]
    assert main(["install", "claude-desktop"]) == 0 and json.loads(path.read_text())["mcpServers"]["species"] == entry
    assert main(["install", "claude-desktop", "--db", "club.db"]) == 0
    variables = json.loads(path.read_text())["mcpServers"]["species"]["env"]
    assert variables["TZ"] == "UTC" and "SPECIES_MCP_DB" not in variables


def installed(home, *flags):
    assert main(["install", "cursor", *flags]) == 0
    return json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["species"]


def flags_of(entry):
    return entry["args"][entry["args"].index("serve") + 1 :]


def put(home, entry):
    (path := home / ".cursor/mcp.json").parent.mkdir(parents=True)
    path.write_text(json.dumps({"mcpServers": {"species": entry}}))
    return path


@pytest.mark.parametrize(
    ("start", "flags", "expected"),
    [
        ("home", [], "home/Documents/species-mcp"),
        ("work", [], "home/Documents/species-mcp"),
        ("work", ["--project"], "work"),
        ("home", ["--project"], "home/Documents/species-mcp"),
        ("home", ["--data-dir", "."], "home"),
    ],
)
def test_the_data_folder_is_in_the_documents_unless_chosen(tmp_path, capsys, monkeypatch, start, flags, expected):
    (tmp_path / start).mkdir()
    monkeypatch.chdir(start)
    assert main(["config", "cursor", *flags]) == 0 and (tmp_path / expected).is_dir()
    assert flags_of(json.loads(capsys.readouterr().out)["mcpServers"]["species"])[1] == str(tmp_path / expected)
    assert main(["install", "cursor", "--db", "club.db", *flags]) == 0
    (path,) = tmp_path.rglob("mcp.json")
    assert flags_of(json.loads(path.read_text())["mcpServers"]["species"])[1] == str(tmp_path / expected)
    assert ("any text file in your home" in capsys.readouterr().out) == (expected == "home")


def test_installing_again_changes_only_what_is_given(home, tmp_path):
    (tmp_path / "lists").mkdir()
    folder, database = ["--data-dir", str(tmp_path / "lists")], ["--db", str(tmp_path / "club.db")]
    installed(home, "--db", "club.db", "--data-dir", "lists", "--read-only")
    assert flags_of(installed(home, "--propose-only")) == [*folder, "--read-only", "--propose-only", *database]
    assert flags_of(installed(home, "--no-read-only")) == [*folder, "--propose-only", *database]
    assert flags_of(installed(home, "--no-propose-only", "--db", URL)) == folder
    assert list(home.rglob("catalogue.db")) == []


def test_what_was_written_by_hand_stays_as_it_is_and_is_not_printed(home, capsys):
    words = ["--data-dir", "${workspaceFolder}", "--transport", "stdio"]
    variables = {"SPECIES_MCP_DB": URL, "SPECIES_MCP_READ_ONLY": "1"}
    put(home, {"command": "python", "args": ["-m", "species_mcp", "serve", *words], "env": variables, "cwd": "/club"})
    entry = installed(home)
    assert flags_of(entry) == words and entry["cwd"] == "/club" and variables.items() <= entry["env"].items()
    assert "Catalogue: postgresql://club@localhost/species?sslmode=require\n" in capsys.readouterr().out
    assert "SPECIES_MCP_READ_ONLY" not in installed(home, "--no-read-only")["env"]


@pytest.mark.parametrize(
    "entry", [{"command": "node", "args": ["/opt/species-mcp/index.js", "serve"]}, {"url": "http://localhost/mcp"}, "x"]
)
def test_another_server_of_the_same_name_is_left_alone(home, capsys, entry):
    path = put(home, entry)
    assert main(["install", "cursor"]) == 1 and "does not start species-mcp" in capsys.readouterr().err
    assert json.loads(path.read_text()) == {"mcpServers": {"species": entry}}
    assert sorted(home.rglob("*")) == [path.parent, path]


def test_under_uvx_the_entry_goes_through_uv(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("UV", "/opt/uv")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive-v0" / "abc"))
    assert main(["config", "vscode"]) == 0
    entry = json.loads(capsys.readouterr().out)["servers"]["species"]
    assert [entry["type"], entry["command"], *entry["args"][:3]] == ["stdio", "/opt/uv", "tool", "run", "--from"]
    assert entry["args"][4] == "--python" and sys.version.startswith(entry["args"][5] + ".")


def test_the_bundle_runs_where_it_is_unpacked_with_the_users_settings(tmp_path):
    assert main(["bundle"]) == 0
    shutil.unpack_archive("species-mcp.mcpb", folder := tmp_path / "unpacked", "zip")
    assert "MIT License" in (folder / "LICENSE").read_text() and "iNaturalist" in (folder / "NOTICE.md").read_text()
    manifest = json.loads((folder / "manifest.json").read_text())
    answers = {name: str(each.get("default", tmp_path)) for name, each in manifest["user_config"].items()}
    variables = {
        name: answers[text[len("${user_config.") : -1]]
        for name, text in manifest["server"]["mcp_config"]["env"].items()
    }
    assert any(
        "fastmcp" in each for each in tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]
    )
    (folder / "species_mcp/pages/templates/points.md").write_text("from the bundle")
    with connect_over_stdio(
        command=[sys.executable, folder / manifest["server"]["entry_point"]], env=variables
    ) as agent:
        assert Path(agent.ok(SPECIES, "export", path="points.md")["path"]).read_text() == "from the bundle"
        assert agent.found(query="kribensis") == ["Pelvicachromis pulcher"]

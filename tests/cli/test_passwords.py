"""A database's password reaches the driver, and is shown to nobody."""

import json

import pytest

from species_mcp.cli import main
from species_mcp.settings import Settings
from species_mcp.store.database import engine_for
from tests.support.client import SPECIES, connect
from tests.support.marks import on

# The URL, how it is shown, and the password that the driver gets. Every part of a password has "zq" in it.
READABLE = [
    ("me@x.org:zq@host/db", "me%40x.org@host/db", "zq"),
    ("me:zq@zq@host/db", "me@host/db", "zq@zq"),
    ("me:zq%40%2F%3Fzq@host:5433/db", "me@host:5433/db", "zq@/?zq"),
    ("me:zq:zq#zq?zq[zq@host/db", "me@host/db", "zq:zq#zq?zq[zq"),
    ("m#e?:zq@host", "m%23e%3F@host", "zq"),
    ("me:zq+zq=@host", "me@host", "zq+zq="),
    ("me:zq%zq zq@[::1]:5432/db", "me@[::1]:5432/db", "zq%zq zq"),
    (":zq@host/db", "host/db", "zq"),
    ("me:zq@one:5432,two:5433/db?sslmode=require", "me@one:5432,two:5433/db?sslmode=require", "zq"),
    ("host:5432/db?user=me@x.org&password=zq@zq#zq+", "host:5432/db?user=me%40x.org", "zq@zq#zq+"),
    ("host?password=zq@zq", "host", "zq@zq"),
    ("/db?pass%77ord=zq&host=/run/pg&sslpassword=zq2", "/db?host=%2Frun%2Fpg", "zq"),
    ("me:zq@%2Frun%2Fpg/db?options=-c%20search_path%3Dx", "me@%2Frun%2Fpg/db?options=-c%20search_path%3Dx", "zq"),
]
UNREADABLE = [
    "postgresql://me:zq/zq@host/db",
    "postgresql://me:123/zq@host/db",
    "postgresql://me:zq@zq/zq@host/db",
    "postgresql://me:zq@zq?zq=zq@host/db",
    "postgresql://m/e:zq@host/db",
    "postgresql://me:zq/db",
    "postgresql://me:zq@[host/db",
    "postgresql://host/db?password=zq&zq",
    "postgresql://host/db&password=zq",
    "postgresql://host/db?sslmode=require?password=zq",
    "postgresql:/me:zq@host/db",
    "mysql://me:zq@host/db",
    "host=localhost password=zq",
]


@pytest.mark.parametrize(("given", "shown", "password"), READABLE)
def test_an_entry_has_the_url_without_its_password(capsys, home, given, shown, password):
    assert [main([command, "cursor", "--db", f"postgres://{given}"]) for command in ("config", "install")] == [0, 0]
    written = (home / ".cursor/mcp.json").read_text()
    assert json.loads(written)["mcpServers"]["species"]["env"]["SPECIES_MCP_DB"] == f"postgresql://{shown}"
    assert "zq" not in "".join(capsys.readouterr()) + written


@pytest.mark.parametrize(("given", "shown", "password"), READABLE)
def test_the_driver_gets_the_password_and_its_messages_lose_it(given, shown, password):
    conninfo = pytest.importorskip("psycopg.conninfo")
    location = Settings(db=f"postgresql://{given}").location
    assert conninfo.conninfo_to_dict(location)["password"] == password
    assert engine_for(location).redact(f"{location} has {password}") == f"postgresql://{shown} has ***"


@pytest.mark.parametrize("url", UNREADABLE)
@pytest.mark.parametrize("words", [["config", "cursor"], ["install", "cursor"], ["check"], ["call", SPECIES, "search"]])
def test_a_url_that_cannot_be_read_is_refused_unseen(capsys, tmp_path, home, url, words):
    assert main([*words, "--db", url]) == 1
    printed = "".join(capsys.readouterr())
    assert "%2F" in printed and "zq" not in printed and list(tmp_path.iterdir()) == []
    assert not home.exists()


def test_a_url_in_the_wrong_place_is_not_echoed(capsys):
    url = "postgresql://me:zq zq@host/db"
    for words in (["config", "cursor", url], ["--db", url, "serve"], ["config", url]):
        with pytest.raises(SystemExit):
            main(words)
    assert main(["restore", url]) == 1
    printed = "".join(capsys.readouterr())
    assert printed.count("a URL") == 4 and "zq" not in printed


@on("postgres")
def test_a_user_named_by_an_address_signs_in_and_the_instructions_have_no_password(db):
    db.sql('CREATE ROLE "me@x.org" LOGIN SUPERUSER')
    with connect(db.location.replace("club@", "me@x.org:zq@zq@")) as agent:
        assert agent.found(query="oscar") == ["Astronotus ocellatus"]
        assert db.location.replace("club@", "me%40x.org@") in agent.client.initialize_result.instructions

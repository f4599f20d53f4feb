"""PostgreSQL over a bad network, on a standby, behind a pooler, and in a schema of its own."""

import shutil
import subprocess
import time
from contextlib import closing

import pytest

from species_mcp import limits
from tests.benchmarks.data import Direct
from tests.support.client import CURATE, NAMES, SPECIES, connect
from tests.support.databases import OSCAR, PANDA, Db
from tests.support.marks import on
from tests.support.postgres import Postgres, free_port
from tests.support.proxy import Proxy

pytestmark = on("postgres")
NEW_NAME = {"group_id": OSCAR, "common_name": "Velvet Cichlid"}


@pytest.fixture
def proxy(db):
    with closing(Proxy(db.location)) as relay:
        yield relay


def once(trigger, fault):
    pending = [fault]
    return lambda data: pending.pop() if pending and trigger in data else None


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_write_whose_connection_goes_silent_fails_and_frees_the_other_replicas(db, proxy, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 1.5)
    with connect(proxy.url) as agent:
        proxy.on_request = once(b"Velvet Cichlid", "silence")
        assert agent.refused("DATABASE_ERROR", NAMES, "add", **NEW_NAME)["details"] == {"retryable": True}
        assert Direct(db).ok(NAMES, "add", **NEW_NAME) and agent.names(OSCAR, "common") == ["Oscar", "Velvet Cichlid"]


def test_health_tells_of_a_silent_server_and_of_its_return(db, proxy, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 2)
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 2)
    dispatcher = Direct(proxy.url).dispatcher
    assert dispatcher.is_healthy()
    proxy.on_request = lambda data: "silence"
    assert not dispatcher.is_healthy()
    proxy.on_request = lambda data: None
    assert dispatcher.is_healthy()


@pytest.mark.parametrize(("fault", "is_stored"), [("lose the answer", True), ("lose the request", False)])
def test_a_commit_without_an_answer_is_looked_up(db, proxy, fault, is_stored):
    with connect(proxy.url) as agent:
        lose_it = once(b"COMMIT\0", fault)
        proxy.on_request = lambda data: time.sleep(0.2) if b"pg_xact_status" in data else lose_it(data)
        answer = agent.call(NAMES, "add", **NEW_NAME)
        assert answer["success"] == is_stored == bool(agent.found(query="velvet"))
        assert is_stored or (answer["details"] == {"retryable": True} and agent.ok(NAMES, "add", **NEW_NAME))


def test_a_commit_that_cannot_be_looked_up_is_unknown(db, proxy, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.5)
    with connect(proxy.url) as agent:
        proxy.on_request = lambda data: "lose the answer" if b"COMMIT\0" in data or b"pg_xact_status" in data else None
        details = agent.refused("DATABASE_ERROR", NAMES, "add", **NEW_NAME)["details"]
    assert details == {"retryable": False, "outcome": "unknown"}


def test_a_standby_never_serves_stale_names(db, postgres):
    with closing(Postgres(postgres.programs, primary=postgres)) as standby, closing(db.connect()) as slow:
        copy = Db(standby.url(db.location.rpartition("/")[2]))
        with connect(copy, read_only=True) as agent:
            # A transaction that commits after a later one leaves a standby's count of transactions as it was.
            slow.execute("BEGIN; INSERT INTO species_common_name (group_id, common_name) VALUES (1, 'Slow')")
            for name, commit in (
                ("Quick", lambda: db.insert("species_common_name", group_id=1, common_name="Quick")),
                ("Slow", slow.commit),
            ):
                commit()
                until(lambda name=name: copy.sql("SELECT 1 FROM species_common_name WHERE common_name = ?", name))
                assert agent.found(query=name) == agent.found(query=name) == ["Corydoras panda"]
        with connect(copy) as agent:
            assert "read-only" in agent.refused("DATABASE_ERROR", NAMES, "add", **NEW_NAME)["error"]


def use_it(url):
    with connect(url) as agent:
        for turn in range(8):
            created = agent.create(f"Betta {'r' * turn}ubra", common_names=["Toba betta"])
            assert len(agent.found(query="toba")) == 1 and agent.undo(created)


def test_a_schema_may_have_capitals(db):
    db.sql('CREATE SCHEMA "BreederAwards"')
    use_it(f"{db}?options=-csearch_path%3D%22BreederAwards%22")
    assert db.value('SELECT count(*) FROM "BreederAwards".mcp_change') == 16 and not db.sql("SELECT * FROM mcp_change")


def test_a_transaction_pooler_works(db, postgres):
    if (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")) is None:
        pytest.skip("pgbouncer is not installed")
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=club\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
        "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
    )
    with subprocess.Popen([program, settings], user=postgres.user, stderr=subprocess.PIPE) as pooler:
        try:
            assert any(b"process up" in line for line in pooler.stderr)
            pooled = db.location.replace(f":{postgres.port}/", f":{port}/")
            use_it(pooled)
            assert Direct(pooled).ok(CURATE, "merge", canonical_group_id=PANDA, defunct_group_id=OSCAR)
            assert Direct(db).ok(SPECIES, "search")["total_count"] == 10
        finally:
            pooler.kill()

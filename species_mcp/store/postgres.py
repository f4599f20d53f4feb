"""PostgreSQL, possibly shared with other replicas of this server, on a standby, or behind a transaction pooler.

A pooler gives each transaction another session, so nothing here outlives its transaction: no setting, no lock and no
prepared statement.
"""

import time
from collections.abc import Generator, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy.exc import DBAPIError

from species_mcp import limits
from species_mcp.database_url import read_url
from species_mcp.errors import DatabaseError
from species_mcp.store.engine import LOCKED, Engine, Link, Locked, Statement, Transaction, Version
from species_mcp.store.schema import ForeignKey, Schema, TableShape
from species_mcp.store.values import Values

_WRITE_LOCK = int.from_bytes(b"species")
_ON_DELETE = {"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
_UNREACHABLE = "The database server cannot be reached, or refused the sign-in. Check it and its URL, then try again."


def _names(numbers: str, table: str) -> str:
    return f"""ARRAY(SELECT a.attname::text FROM unnest({numbers}) WITH ORDINALITY n(number, place)
        JOIN pg_attribute a ON a.attrelid = {table} AND a.attnum = n.number ORDER BY n.place)"""


_OUR_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
_TABLES = f"""SELECT t.relname::text,
    ARRAY(SELECT attname::text FROM pg_attribute
        WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
    (SELECT {_names("k.conkey", "t.oid")} FROM pg_constraint k WHERE k.conrelid = t.oid AND k.contype = 'p'),
    (SELECT json_object_agg(a.attname, pg_get_expr(d.adbin, d.adrelid)) FROM pg_attrdef d
        JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum WHERE d.adrelid = t.oid)
    FROM pg_class t WHERE t.relkind IN ('r', 'p') AND t.relnamespace = {_OUR_SCHEMA}"""
_FOREIGN_KEYS = f"""SELECT own.relname::text, {_names("k.conkey", "own.oid")},
    theirs.relname::text, {_names("k.confkey", "theirs.oid")}, k.confdeltype::text
    FROM pg_constraint k JOIN pg_class own ON own.oid = k.conrelid JOIN pg_class theirs ON theirs.oid = k.confrelid
    WHERE k.contype = 'f' AND k.connamespace = {_OUR_SCHEMA} ORDER BY 1, 2"""
# A row of the system tables has a new xmin whenever its definition changes.
_SCHEMA_STAMP = f"""SELECT count(*), sum(written::text::bigint) FROM (
    SELECT xmin FROM pg_class WHERE relnamespace = {_OUR_SCHEMA} AND relkind IN ('r', 'p')
    UNION ALL SELECT xmin FROM pg_constraint WHERE connamespace = {_OUR_SCHEMA}
    UNION ALL SELECT a.xmin FROM pg_attribute a JOIN pg_class t ON t.oid = a.attrelid
        WHERE t.relnamespace = {_OUR_SCHEMA} AND t.relkind IN ('r', 'p')) definitions (written)"""
# The count of finished transactions, when the server started, and on a standby how far it has followed the primary.
_PROGRESS = """SELECT pg_snapshot_xmax(s)::text::bigint - (SELECT count(*) FROM pg_snapshot_xip(s)),
    pg_postmaster_start_time(), CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()::text END
    FROM pg_current_snapshot() s"""
_END_THE_SESSION = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_xid = %s::xid8::xid"

# By the start of the SQLSTATE.
_CAUSES = {
    "55P03": (LOCKED, True),
    "40": (LOCKED, True),
    "53": ("The database server is out of disk space, memory or connections. Try again once that is mended.", True),
    "25006": ("The database is read-only. Connect to the primary, with a role that may write.", False),
    "25P03": ("The connection was silent for too long, and the database server closed it. Try again.", True),
    "42501": ("The database role lacks a permission that this needs.", False),
    "XX": ("The database is damaged. Restore it from a backup.", False),
}


class _Connection(psycopg.Connection[Any]):
    """Gives up on a server that has gone silent. TCP alone cannot tell, when a proxy keeps the socket open."""

    silence_timeout: float = 0

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._with_timeout(gen), *arguments, **options)

    def _with_timeout(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard_at, ready = time.monotonic(), None
        try:
            while True:
                if ready := (yield steps.send(ready)):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > (self.silence_timeout or limits.SILENCE_SECONDS):
                    self.pgconn.finish()
                    raise psycopg.OperationalError("the server has gone silent")
        except StopIteration as end:
            return end.value


class PostgresEngine(Engine):
    label = "The PostgreSQL database"
    idle_seconds = 60
    placeholder = "%s"
    string_aggregate = "string_agg"
    error = psycopg.Error
    integrity_error = psycopg.IntegrityError

    def __init__(self, address: str, read_only: bool) -> None:
        self._database_url = read_url(address)
        self._address = self._database_url.for_the_driver
        self._replayed: str | None = None
        super().__init__("postgresql+psycopg://", read_only)

    def connect(self, **overrides: Any) -> _Connection:
        options: dict[str, Any] = {"connect_timeout": int(limits.LOCK_WAIT_SECONDS), "client_encoding": "utf8"}
        return _Connection.connect(self._address, autocommit=True, prepare_threshold=None, **options, **overrides)

    @contextmanager
    def link(self, *, fresh: bool = False) -> Iterator[Link]:
        """Lends a connection, after testing an idle one, since the server may have restarted or gone silent."""
        with ExitStack() as lent:
            was_idle, link = bool(self._idle) and not fresh, lent.enter_context(super().link(fresh=fresh))
            if was_idle and not _is_alive(link):
                self.close()
                link = lent.enter_context(super().link())
            yield link

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self.link() as link:
            replayed_before = self._replayed
            link.driver.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_wait_for_locks()}")
            finished, started, self._replayed = progress = link.driver.execute(_PROGRESS).fetchone()
            # A standby cannot count finished transactions. Its position is read after the snapshot was taken, so that
            # names the snapshot only if it has stood still since before.
            is_known = progress[2] in (None, replayed_before)
            yield Transaction(link, (finished, started, progress[2]) if is_known else object())

    def begin_write(self, link: Link) -> Version:
        # The server ends the session if we go silent, which frees the lock for the other replicas.
        silence = f"SET LOCAL idle_in_transaction_session_timeout = {int(limits.SILENCE_SECONDS * 1000)}"
        link.driver.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; {_wait_for_locks()}; {silence}")
        if not link.driver.execute(f"SELECT pg_try_advisory_xact_lock({_WRITE_LOCK})").fetchone()[0]:
            link.driver.rollback()
            raise Locked
        return tuple(link.driver.execute(_PROGRESS).fetchone())

    def commit(self, transaction: Transaction) -> Version | None:
        driver = transaction.link.driver
        (transaction_id,) = driver.execute("SELECT pg_current_xact_id()::text").fetchone()
        try:
            driver.commit()
        except psycopg.OperationalError:
            if not self._was_committed(transaction_id):
                raise
            return None
        before: Any = transaction.version
        with suppress(psycopg.Error):
            if (after := tuple(driver.execute(_PROGRESS).fetchone())) == (before[0] + 1, *before[1:]):
                return after
        return None

    def _was_committed(self, transaction_id: str) -> bool:
        """Asks the server whether a commit whose answer was lost took effect. A session that still waits is ended."""
        deadline = time.monotonic() + limits.LOCK_WAIT_SECONDS
        while time.monotonic() < deadline:
            with suppress(psycopg.Error, DBAPIError), self.link(fresh=True) as link:
                (status,) = link.driver.execute("SELECT pg_xact_status(%s::xid8)", [transaction_id]).fetchone()
                if status in ("committed", "aborted"):
                    return bool(status == "committed")
                link.driver.execute(_END_THE_SESSION, [transaction_id])
            time.sleep(0.1)
        unknown = DatabaseError(
            "The connection was lost during the commit, so it is not known whether the write was stored. "
            "When the database is back, look in curate_taxonomy history before you repeat it."
        )
        unknown.details["outcome"] = "unknown"
        raise unknown

    @contextmanager
    def recoverable(self, link: Link) -> Iterator[None]:
        link.driver.execute("SAVEPOINT statement")
        try:
            yield
        except psycopg.OperationalError:
            raise
        except Exception:
            link.driver.execute("ROLLBACK TO statement; RELEASE statement")
            raise
        link.driver.execute("RELEASE statement")

    def insert_returning(self, link: Link, shape: TableShape, asked: Statement, rows: Sequence[Values]) -> list[Values]:
        cursor, returning = link.driver.cursor(), ", ".join(map(self.quote, shape.columns))
        cursor.executemany(f"{self.sql_of(asked, ['%s'] * asked.width)} RETURNING {returning}", rows, returning=True)
        inserted = cursor.fetchall()
        while cursor.nextset():
            inserted += cursor.fetchall()
        return list(inserted)

    def stream(self, link: Link, sql: str) -> Iterator[Sequence[Values]]:
        with link.driver.cursor("stream") as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(5_000):
                yield rows

    def schema_stamp(self, link: Link) -> Hashable:
        return tuple(link.driver.execute(_SCHEMA_STAMP).fetchone())

    def reflect(self, link: Link) -> Schema:
        tables = [
            TableShape(name, tuple(columns), tuple(key or ()), defaults or {})
            for name, columns, key, defaults in link.driver.execute(_TABLES)
        ]
        keys = [
            ForeignKey(table, tuple(own), target, tuple(theirs), _ON_DELETE[action])
            for table, own, target, theirs, action in link.driver.execute(_FOREIGN_KEYS)
        ]
        return Schema(tables, keys)

    def explain(self, error: Exception) -> DatabaseError:
        state = getattr(error, "sqlstate", None) or ""
        for prefix, (message, retryable) in _CAUSES.items():
            if state.startswith(prefix):
                return DatabaseError(message, retryable=retryable)
        if isinstance(error, psycopg.OperationalError):
            return DatabaseError(_UNREACHABLE, retryable=True)
        if isinstance(error, psycopg.errors.FeatureNotSupported) and "recovery" in str(error):
            return DatabaseError(_CAUSES["25006"][0])
        return DatabaseError("The database refused the request; its URL or tables may be wrong. See the server's log.")

    def redact(self, message: str) -> str:
        return self._database_url.redact(message)

    def create_if_missing(self) -> None:
        try:
            self.connect().close()
        except psycopg.OperationalError:
            name = psycopg.conninfo.conninfo_to_dict(self._address).get("dbname")
            if not name:
                raise
            # Another server may be creating it at the same moment.
            already_there = suppress(psycopg.errors.DuplicateDatabase, psycopg.errors.UniqueViolation)
            with self.connect(dbname="postgres") as server, already_there:
                if server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone() is None:
                    server.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(str(name))))

    def last_id(self, link: Link, shape: TableShape) -> int:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
        return int(link.driver.execute(query, [shape.name, shape.key[0]]).fetchone()[0] or 0)

    def reserve_ids(self, link: Link, shape: TableShape, last: int) -> None:
        if shape.defaults.get(key := shape.key[0], "").startswith("nextval"):
            held = link.driver.execute(f"SELECT max({self.quote(key)}) FROM {self.quote(shape.name)}").fetchone()[0]
            if (last := max(last, held or 0)) > self.last_id(link, shape):
                link.driver.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [shape.name, key, last])


def _wait_for_locks() -> str:
    return f"SET LOCAL lock_timeout = {int(limits.LOCK_WAIT_SECONDS * 1000)}"


def _is_alive(link: Link) -> bool:
    link.driver.silence_timeout = limits.SILENCE_SECONDS / 10
    try:
        link.driver.execute("SELECT 1")
    except psycopg.OperationalError:
        return False
    link.driver.silence_timeout = 0
    return True

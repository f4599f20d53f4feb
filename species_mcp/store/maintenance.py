"""Backing up, restoring and checking. A backup is a SQLite file, so these also move a catalogue between engines."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlmodel import SQLModel

from species_mcp.errors import Conflict, DatabaseError, Forbidden, Invalid, counted
from species_mcp.store.database import Database
from species_mcp.store.engine import engine_for
from species_mcp.store.layout import is_ours
from species_mcp.store.opening import REVISIONS, open_database, stored_revision, usable_revision
from species_mcp.store.session import Session
from species_mcp.store.sqlite import FILE_ENDINGS, SqliteEngine, backup_path, private_file
from species_mcp.store.tables import CHANGES, REFERENCE_SOURCES, SPECIES, SUBMISSIONS, VERSION_TABLE
from species_mcp.store.unit_of_work import UnitOfWork

_PORTALS = (
    "was not created by this server. Restoring a portal's file would roll back its members too; use its own backups."
)


class Findings(NamedTuple):
    faults: list[str]
    notes: list[str]


def check(location: str) -> Findings:
    with closing(open_database(location, read_only=True)) as database, database.reading() as session:
        faults, revision = _faults(session), usable_revision(session)
        later = "Its tables will be added or upgraded, after a backup, when a server next opens it."
        notes = [f"Format {revision}." if revision == REVISIONS[-1] else later]
        for table, parent in sorted(
            {(each.table, each.target) for found in session.schema.outgoing.values() for each in found}
        ):
            if not faults and (orphans := session.rows_without_parent(table, parent)):
                notes.append(
                    f"{counted(len(orphans), 'row')} of {table} refer to a missing row of {parent}; see audit."
                )
    return Findings(faults, notes)


def _faults(session: Session) -> list[str]:
    faults = session.engine.damage()
    for model in SQLModel.metadata.sorted_tables if stored_revision(session) == REVISIONS[-1] else ():
        missing = [column.name for column in model.columns if not session.schema.has(model.name, column.name)]
        if missing and (model.name.startswith("mcp_") or is_ours(session)):
            faults.append(f"{model.name} lacks {', '.join(missing)}.")
    return faults


def back_up(location: str, target: Path, *, force: bool) -> None:
    with closing(open_database(location, read_only=True)) as database:
        live = database.engine.path
        if live and (
            str(target) in (f"{live}{end}" for end in FILE_ENDINGS) or (target.exists() and target.samefile(live))
        ):
            raise Forbidden("That is the database itself. Name another file.")
        if target.exists() and not force:
            raise Invalid(f"{target} exists. Name another file, or give --force to overwrite it.")
        if any(Path(f"{target}{end}").exists() for end in ("-wal", "-journal")):
            raise Invalid(f"{target} has a journal beside it, so it is or was in use as a database. Name another file.")
        # Checked before it takes its name, so that a nightly backup never replaces the last good one with a bad one.
        with private_file(target) as copy:
            _back_up(database, copy)
            with closing(Database(engine_for(str(copy), read_only=True))) as copied, copied.reading() as session:
                if faults := _faults(session):
                    raise DatabaseError(f"The database is damaged, so no backup was made: {faults[0]}")


def restore(location: str, backup: Path) -> Path | None:
    """Returns the file that keeps what was replaced, if there was anything."""
    with _verified_copy(backup) as source:
        kept = _set_aside_if_damaged(location)
        with closing(open_database(location)) as database, source.reading() as rows, database.writing() as work:
            # With the lock held, no write can fall between what is kept and what replaces it.
            if any(
                next(work.engine.stream(f"SELECT 1 FROM {table} LIMIT 1"), None)
                for table in (SPECIES.name, CHANGES.name, SUBMISSIONS.name, REFERENCE_SOURCES.name)
            ):
                with closing(open_database(location, read_only=True)) as current:
                    _back_up(current, kept := backup_path(database.engine.path or backup))
            _copy(rows, work)
    return kept


def _back_up(database: Database, target: Path) -> None:
    if isinstance(database.engine, SqliteEngine):
        with database.explaining_errors():
            database.engine.back_up(target)
        return
    with private_file(target) as partial, closing(open_database(str(partial))) as copy:
        with database.reading() as rows, copy.writing() as work:
            _copy(rows, work)
        copy.engine.connection.execute("PRAGMA journal_mode = DELETE").fetchone()


@contextmanager
def _verified_copy(backup: Path) -> Iterator[Database]:
    """A copy is what gets upgraded, so that the backup stays as it is."""
    if not backup.is_file():
        raise Invalid(f"There is no file {backup}.")
    if faults := check(str(backup)).faults:
        raise DatabaseError(f"{backup} is damaged, so nothing was restored: {faults[0]}")
    with tempfile.TemporaryDirectory() as folder:
        with closing(open_database(str(backup), read_only=True)) as original:
            with original.reading() as session:
                if not is_ours(session):
                    raise Forbidden(f"{backup} {_PORTALS}")
            _back_up(original, Path(folder) / "copy.db")
        with closing(open_database(f"{folder}/copy.db")) as copy:
            yield copy


def _set_aside_if_damaged(location: str) -> Path | None:
    """Refuses a portal's database, before anything is added to it."""
    with closing(Database(engine_for(location, read_only=True))) as database:
        path = database.engine.path
        try:
            if path is not None and not path.exists():
                return None
            with database.explaining_errors():
                if path is None:
                    database.engine.create_if_missing()
            with database.reading() as session:
                if session.schema.tables and not is_ours(session):
                    raise Forbidden(f"{database.engine.label} {_PORTALS}")
                if not _faults(session):
                    return None
        except DatabaseError as error:
            if not error.is_damage:
                raise
    if path is None:
        raise DatabaseError("The PostgreSQL database is damaged. Restore into a new one.")
    kept = backup_path(path)
    for ending in FILE_ENDINGS:
        if (part := Path(f"{path}{ending}")).exists():
            part.rename(f"{kept}{ending}")
    return kept


def _copy(source: Session, work: UnitOfWork) -> None:
    """Replaces every row, the journal's too, in one transaction."""
    tables = [table.name for table in SQLModel.metadata.sorted_tables]
    for name, shape in source.schema.tables.items():
        if name != VERSION_TABLE and not (name in tables and work.schema.has(name, *shape.columns)):
            raise Conflict(f"The table {name} is not, or not wholly, this server's, so a copy would lose rows of it.")
    if foreign := sorted(work.schema.tables.keys() - {*tables, VERSION_TABLE}):
        raise Conflict(f"The table {foreign[0]} is not this server's, and a restore could leave its rows orphaned.")
    quote = source.engine.quote
    for name in reversed(tables):
        work.engine.connection.execute(f"DELETE FROM {work.engine.quote(name)}")
    for name in filter(source.schema.tables.__contains__, tables):
        shape = source.schema.tables[name]
        try:
            for rows in source.engine.stream(f"SELECT {', '.join(map(quote, shape.columns))} FROM {quote(name)}"):
                work.insert_unjournalled(name, shape.columns, rows)
        except work.engine.integrity_error:
            raise Conflict(
                f"{name} has orphaned or invalid rows, which this database cannot hold. Run check and audit."
            ) from None
        work.engine.reserve_ids(work.schema.tables[name], source.engine.last_id(shape))
    work.commit()

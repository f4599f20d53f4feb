"""Backing up, restoring and checking. A backup is a SQLite file, so these also move a catalogue between engines."""

import mmap
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlmodel import SQLModel, select

from species_mcp.errors import Conflict, DatabaseError, Forbidden, Invalid, counted
from species_mcp.scratch import scratch_folder
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.database import Database, engine_for, open_database
from species_mcp.store.engine import Statement, Transaction
from species_mcp.store.layout import is_ours
from species_mcp.store.ownership import ownership
from species_mcp.store.revisions import REVISIONS, usable_revision
from species_mcp.store.session import Session
from species_mcp.store.sqlite import SqliteEngine
from species_mcp.store.sqlite_files import FILE_ENDINGS, backup_path, file_state, private_database
from species_mcp.store.tables import (
    CHANGES,
    FIELD_COUNTS,
    OWN_PREFIX,
    REFERENCE_NAMES,
    SPECIES,
    SUBMISSIONS,
    VERSION_TABLE,
    Species,
)

_PORTALS = "Restoring a portal's file would roll back its members too; use its own backups."
# Parts of the definitions of a portal's tables, which no database of ours has.
_SIGN_OF_A_PORTAL = re.compile(
    rb"""TABLE\s+(?:IF NOT EXISTS\s+)?["`]?(?:members|migrations|species_collection)\b"""
    rb"""|REFERENCES\s+["`]?members\b|iucn_redlist_id\s+INT""",
    re.IGNORECASE,
)


class Findings(NamedTuple):
    faults: list[str]
    # What is wrong although nothing is damaged, so that a backup would not help.
    problems: list[str]
    notes: list[str]


def check(location: str) -> Findings:
    with closing(open_database(location, read_only=True)) as database, database.reading() as session:
        faults, revision = _faults(session), usable_revision(session)
        later = "Its tables will be added or upgraded, after a backup, when a server next opens it."
        notes = [f"Format {revision}." if revision == REVISIONS[-1] else later]
        pairs = {(key.table, key.target) for keys in session.schema.outgoing.values() for key in keys}
        for table, parent in () if faults else sorted(pairs):
            if orphans := len(session.rows_without_parent(table, parent)):
                notes.append(f"{counted(orphans, 'row')} of {table} refer to a missing row of {parent}; see audit.")
        return Findings(faults, [] if faults else list(_problems(session)), notes)


def _problems(session: Session) -> Iterator[str]:
    if problem := ownership(session).problem:
        yield problem
    if unsettled := canonical_names(session).unsettled(session, session.all(select(Species.group_id))):
        yield (
            f"The portal's flag is missing or on the wrong name for {counted(len(unsettled), 'species')}. "
            "The audit's check missing_canonical_variant mends that."
        )


def _faults(session: Session) -> list[str]:
    faults = session.engine.damage(session.transaction.link)
    for table in SQLModel.metadata.sorted_tables if usable_revision(session) == REVISIONS[-1] else ():
        missing = [column.name for column in table.columns if not session.schema.has(table.name, column.name)]
        if missing and (table.name.startswith(OWN_PREFIX) or is_ours(session)):
            faults.append(f"{table.name} lacks {', '.join(missing)}.")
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
        with private_database(target) as copy:
            _back_up(database, copy)
            if faults := check(str(copy)).faults:
                raise DatabaseError(f"The database is damaged, so no backup was made: {faults[0]}")


def restore(location: str, backup: Path) -> Path | None:
    """Replaces the database with a backup, and returns the file that keeps the old contents, if there were any."""
    with _verified_copy(backup) as source:
        kept = _set_aside_if_damaged(location)
        with closing(open_database(location)) as database, source.reading() as rows:
            keep_as = backup_path(database.engine.path or backup)

            def replace_every_row(transaction: Transaction) -> bool:
                session = Session(database.engine, transaction)
                # With the lock held, no write can fall between what is kept and what replaces it.
                has_content = any(
                    session.driver.execute(f"SELECT 1 FROM {table.name} LIMIT 1").fetchone()
                    for table in (SPECIES, CHANGES, SUBMISSIONS, REFERENCE_NAMES)
                )
                if has_content:
                    _back_up(database, keep_as)
                _copy(rows, session)
                return has_content

            try:
                with database.engine.explaining_errors():
                    return keep_as if database.lock.run(replace_every_row).result else kept
            except (Conflict, DatabaseError) as error:
                if "outcome" not in error.details:
                    keep_as.unlink(missing_ok=True)
                raise


def _back_up(database: Database, target: Path) -> None:
    if isinstance(database.engine, SqliteEngine):
        with database.engine.explaining_errors():
            database.engine.back_up(target)
        return
    with scratch_folder() as folder, closing(open_database(f"{folder}/copy.db")) as copy:
        with database.reading() as rows, copy.engine.explaining_errors():
            copy.lock.run(lambda each: _copy(rows, Session(copy.engine, each)))
        _back_up(copy, target)


@contextmanager
def _verified_copy(backup: Path) -> Iterator[Database]:
    """Checks a backup and opens an upgraded copy of it, so that the backup itself stays as it is."""
    if not backup.is_file():
        raise Invalid(f"There is no file {backup}.")
    if faults := check(str(backup)).faults:
        raise DatabaseError(f"{backup} is damaged, so nothing was restored: {faults[0]}")
    with scratch_folder() as folder:
        with closing(open_database(str(backup), read_only=True)) as original:
            with original.reading() as session:
                if not is_ours(session):
                    raise Forbidden(f"{backup} was not created by this server. {_PORTALS}")
            _back_up(original, Path(folder) / "copy.db")
        with closing(open_database(f"{folder}/copy.db")) as copy:
            with copy.reading() as session:
                _require_only_our_tables(session, "a copy would lose its rows")
            yield copy


def _set_aside_if_damaged(location: str) -> Path | None:
    """Checks that a restore may overwrite the database. A damaged file is renamed, and its new path returned."""
    with closing(engine_for(location, read_only=True)) as engine:
        path = engine.path
        if path is not None and not path.exists():
            return None
        try:
            with engine.explaining_errors():
                if path is None:
                    engine.create_if_missing()
                with engine.reading() as transaction:
                    session = Session(engine, transaction)
                    if session.schema.tables and not is_ours(session):
                        raise Forbidden(f"{engine.label} was not created by this server. {_PORTALS}")
                    if not _faults(session):
                        _require_only_our_tables(session, "a restore could leave its rows orphaned")
                        return None
        except DatabaseError as error:
            if not error.is_damage:
                raise
    if path is None:
        raise DatabaseError("The PostgreSQL database is damaged. Restore into a new one.")
    if _may_be_a_portals(path):
        raise Forbidden(f"{path} is damaged, and shows signs of being a portal's. {_PORTALS}")
    return _set_aside(path)


def _set_aside(path: Path) -> Path:
    """Renames all of a database's files as a backup, or none of them, and returns the new path."""
    kept = backup_path(path)
    with ExitStack() as put_back:
        try:
            for ending in FILE_ENDINGS:
                if (part := Path(f"{path}{ending}")).exists():
                    put_back.callback(part.rename(f"{kept}{ending}").rename, part)
        except OSError as error:
            # Windows moves no file that is open.
            why = f"{path} is damaged, and cannot be set aside ({error.strerror})."
            raise DatabaseError(f"{why} Stop the programs that have it open, and restore again.") from None
        put_back.pop_all()
    return kept


def _may_be_a_portals(path: Path) -> bool:
    """Searches the bytes of a damaged file, and of the backups beside it, for the definitions of portal tables."""
    backups = [each for each in path.parent.glob("*.bak") if each.name.startswith(f"{path.name}.")]
    for each in filter(file_state, (path, Path(f"{path}-wal"), *backups)):
        with each.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if _SIGN_OF_A_PORTAL.search(content):
                return True
    return False


def _require_only_our_tables(session: Session, danger: str) -> None:
    ours = {name: set(table.columns.keys()) for name, table in SQLModel.metadata.tables.items()}
    for name, shape in session.schema.tables.items():
        if name != VERSION_TABLE and not set(shape.columns) <= ours.get(name, set()):
            raise Conflict(f"The table {name} is not, or not wholly, this server's, and {danger}.")


def _copy(source: Session, target: Session) -> None:
    """Replaces every row of the target, the journal's too, with those of the source."""
    _require_only_our_tables(source, "a copy would lose its rows")
    tables = [table.name for table in SQLModel.metadata.sorted_tables if table is not FIELD_COUNTS]
    link = target.transaction.link
    for name in reversed(tables):
        target.driver.execute(f"DELETE FROM {name}")
    for name in filter(source.schema.has, tables):
        shape = source.schema.tables[name]
        query = f"SELECT {', '.join(map(source.engine.quote, shape.columns))} FROM {name}"
        try:
            for rows in source.engine.stream(source.transaction.link, query):
                target.engine.execute(link, Statement("insert", name, shape.columns), rows)
        except target.engine.integrity_error:
            problem = f"{name} has orphaned or invalid rows, which this database cannot hold."
            raise Conflict(f"{problem} Run check and audit.") from None
        last_id = source.engine.last_id(source.transaction.link, shape)
        target.engine.reserve_ids(link, target.schema.tables[name], last_id)

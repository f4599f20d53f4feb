"""Running Alembic in one transaction, after a backup. Imported only when there is something to do."""

from collections.abc import Callable
from contextlib import ExitStack

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from species_mcp.store.engine import Engine, Transaction
from species_mcp.store.revisions import REVISIONS, scripts_folder, usable_revision
from species_mcp.store.session import Session
from species_mcp.store.sqlite import SqliteEngine
from species_mcp.store.sqlite_files import backup_path
from species_mcp.store.write_lock import WriteLock


def upgrade(engine: Engine, revision: str = "head") -> None:
    config = Config()
    config.set_main_option("script_location", str(scripts_folder()).replace("%", "%%"))
    config.attributes["engine"] = engine
    command.upgrade(config, revision)


def migrate(engine: Engine, run_scripts: Callable[[Connection], None]) -> None:
    """Runs migrations under the write lock, after a backup that is kept only if the format then changes."""

    def revision_in(transaction: Transaction) -> tuple[str | None, bool]:
        session = Session(engine, transaction)
        return usable_revision(session), not session.schema.tables

    def run(transaction: Transaction) -> bool:
        before = revision_in(transaction)
        run_scripts(transaction.link.connection)
        return revision_in(transaction) != before

    with engine.explaining_errors(), ExitStack() as unless_changed:
        with engine.reading() as transaction:
            revision, is_empty = revision_in(transaction)
        if isinstance(engine, SqliteEngine) and is_empty:
            engine.use_wal()
        elif isinstance(engine, SqliteEngine) and revision != REVISIONS[-1]:
            engine.back_up(backup := backup_path(engine.path))
            unless_changed.callback(backup.unlink)
        if WriteLock(engine).run(run).result:
            unless_changed.pop_all()

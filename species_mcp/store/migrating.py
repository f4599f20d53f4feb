"""Running Alembic under the write lock, after a backup. Imported only when there is something to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import StaticPool

from species_mcp.store.database import Database
from species_mcp.store.opening import REVISIONS, scripts_folder, usable_revision
from species_mcp.store.session import Session


def upgrade(database: Database, revision: str = "head") -> None:
    config = Config()
    config.set_main_option("script_location", str(scripts_folder()).replace("%", "%%"))
    config.attributes["database"] = database
    command.upgrade(config, revision)


@contextmanager
def migration_connection(database: Database) -> Iterator[Connection]:
    """A connection inside one transaction, so that an interrupted migration leaves nothing behind."""
    engine = database.engine
    with database.reading() as session:
        usable_revision(session)
        is_new = not session.schema.tables
    with database.turn, database.explaining_errors():
        if is_new:
            engine.prepare_as_ours()
        try:
            shared = engine.connection
            wrapper = create_engine(engine.url, creator=lambda: shared, poolclass=StaticPool)
            with wrapper.connect() as connection, database.write_lock():
                # Another server may have migrated while this one waited for the lock.
                session = Session(engine, engine.reflect(), None, set())
                if session.schema.tables and usable_revision(session) != REVISIONS[-1]:
                    engine.back_up_before_upgrade()
                connection.begin()
                yield connection
                engine.end(commit=True)
        except DBAPIError as error:
            cause: Any = error.orig
            raise cause from None
        finally:
            engine.close()

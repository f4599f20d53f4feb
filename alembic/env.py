"""Serves both the server's own upgrades and the `alembic` command, with the same refusals, backup and lock."""

from contextlib import closing

from alembic import context
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlmodel import SQLModel

from species_mcp.errors import CatalogueError
from species_mcp.settings import load_settings
from species_mcp.store.database import engine_for
from species_mcp.store.tables import VERSION_TABLE
from species_mcp.store.upgrades import migrate


def run_scripts(connection: Connection) -> None:
    # The transaction is already open. SQLAlchemy is told so, or Alembic would commit it.
    connection.get_transaction() or connection.begin()
    context.configure(connection=connection, target_metadata=SQLModel.metadata, version_table=VERSION_TABLE)
    context.run_migrations()


def migrate_the_named_database() -> None:
    if context.is_offline_mode():
        raise CommandError("These migrations look at the database first, so they cannot be printed as SQL.")
    try:
        settings = load_settings(db=context.get_x_argument(as_dictionary=True).get("db"))
        with closing(engine_for(settings.location, read_only=settings.read_only)) as engine:
            with engine.explaining_errors():
                engine.create_if_missing()
            migrate(engine, run_scripts)
    except CatalogueError as error:
        raise CommandError(error.message) from None


# This loads the scripts, which would otherwise happen under the write lock.
context.script.get_heads()
if "engine" in context.config.attributes:
    migrate(context.config.attributes["engine"], run_scripts)
else:
    migrate_the_named_database()

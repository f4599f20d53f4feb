"""Serves both the server's own upgrades and the `alembic` command, with the same refusals, backup and lock."""

from alembic import context
from alembic.util import CommandError
from sqlmodel import SQLModel

from species_mcp.errors import CatalogueError
from species_mcp.settings import load_settings
from species_mcp.store.database import Database
from species_mcp.store.engine import engine_for
from species_mcp.store.migrating import migration_connection
from species_mcp.store.tables import VERSION_TABLE


def migrate(database: Database) -> None:
    with migration_connection(database) as connection:
        context.configure(connection=connection, target_metadata=SQLModel.metadata, version_table=VERSION_TABLE)
        context.run_migrations()


def migrate_the_named_database() -> None:
    if context.is_offline_mode():
        raise CommandError("These migrations look at the database first, so they cannot be printed as SQL.")
    try:
        database = Database(engine_for(load_settings(db=context.get_x_argument(as_dictionary=True).get("db")).location))
        with database.explaining_errors():
            database.engine.create_if_missing()
        migrate(database)
    except CatalogueError as error:
        raise CommandError(error.message) from None


if "database" in context.config.attributes:
    migrate(context.config.attributes["database"])
else:
    migrate_the_named_database()

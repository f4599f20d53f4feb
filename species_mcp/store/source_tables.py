"""The models of the tables that hold what checklists and online authorities say."""

from species_mcp.store.model import NEVER_REUSE_IDS, Model, id_column, integer_column, text_column


class ReferenceSource(Model, table=True):
    __tablename__ = "mcp_reference_source"
    __table_args__ = NEVER_REUSE_IDS

    source_id: int = id_column()
    label: str = text_column()
    kind: str = text_column()
    # Only a source that is `visible` is read; the others are `loading` or `retired`.
    state: str = text_column()
    published: str | None = text_column(optional=True)
    loaded_at: str = text_column()


class ReferenceName(Model, table=True):
    __tablename__ = "mcp_reference_name"

    id: int = id_column()
    source_id: int = integer_column(index=True)
    name_key: str = text_column(index=True)
    name: str = text_column()
    status: str = text_column()
    accepted_key: str | None = text_column(optional=True, index=True)
    accepted_name: str | None = text_column(optional=True)
    kingdom: str | None = text_column(optional=True)
    family: str | None = text_column(optional=True)
    checked_at: str | None = text_column(optional=True)


class SyncAttempt(Model, table=True):
    """One look-up of a species at an online source. It has no foreign key, which could block a delete or undo."""

    __tablename__ = "mcp_sync_attempt"

    id: int = id_column()
    source: str = text_column()
    group_id: int = integer_column(index=True)
    name: str = text_column()
    at: str = text_column()
    status: str = text_column()
    category: str | None = text_column(optional=True)
    url: str | None = text_column(optional=True)
    detail: str | None = text_column(optional=True)
    version: str | None = text_column(optional=True)

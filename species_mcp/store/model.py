"""The base class of the tables' models, and the kinds of column that they declare."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, Text
from sqlmodel import Field, SQLModel

ID = BigInteger().with_variant(Integer(), "sqlite")
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def id_column() -> Any:
    return Field(sa_column=Column(ID, primary_key=True))


def text_column(*, optional: bool = False, index: bool = False) -> Any:
    return Field(sa_column=Column(Text, nullable=optional, index=index))


def integer_column(*, optional: bool = False, index: bool = False) -> Any:
    return Field(sa_column=Column(ID, nullable=optional, index=index))


def float_column(*, optional: bool = False) -> Any:
    return Field(sa_column=Column(Double, nullable=optional))


def flag_column() -> Any:
    return Field(sa_column=Column(Integer, nullable=False, server_default="0"))


def foreign_key(target: str, on_delete: str = "CASCADE", *, index: bool = True) -> Any:
    return Field(
        sa_column=Column(ID, ForeignKey(target, ondelete=on_delete), nullable=on_delete == "SET NULL", index=index)
    )


class Model(SQLModel):
    # Stored rows are never validated, so building a validator for each table would only slow the start.
    model_config = {"defer_build": True}

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuses to change a model that was read from the database. Only a newly built one has SQLAlchemy's state."""
        if "_sa_instance_state" not in (name, *vars(self)):
            raise AttributeError(
                f"A stored {type(self).__name__} is read-only. "
                f"Use editor.db.change(model, {name}=...), which stores the change and lets it be undone."
            )
        super().__setattr__(name, value)

"""One call in progress: who makes it, and the transactions that it may open."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from species_mcp.calls.operation import Operation, Tools
from species_mcp.errors import Forbidden
from species_mcp.files.paths import DataFolder, working_folder
from species_mcp.services.awards.rescoring import warn_of_rescoring
from species_mcp.services.catalogue.submissions import can_count
from species_mcp.services.changes.account import account_of_work
from species_mcp.services.changes.facts import page_of
from species_mcp.services.context import Backend, Editor, Item, Reader, Remarks
from species_mcp.services.results import Window
from species_mcp.settings import Rights, Settings
from species_mcp.store.journal import Author
from species_mcp.store.revisions import REVISIONS, usable_revision
from species_mcp.store.tables import NAME_KINDS, SPECIES

R = TypeVar("R", bound=Mapping[str, Any])
T = TypeVar("T")
Progress = Callable[[int, int | None], None]

_TABLE_OF_ID = {
    **dict.fromkeys(
        ("group_id", "to_group_id", "other_group_id", "canonical_group_id", "defunct_group_id"), SPECIES.name
    ),
    **{kind.id: kind.table.name for kind in NAME_KINDS},
}


@dataclass(frozen=True)
class Caller:
    name: str
    # Called with the work done and its total. It raises if the caller has cancelled.
    progress: Progress = lambda done, total: None
    check_cancelled: Callable[[], None] = lambda: None
    # A terminal has room for an answer that would swamp a model.
    wants_everything: bool = False
    is_remote: bool = False
    # How long a call that can be resumed may go on.
    seconds_to_wait: float = math.inf
    rights: Rights = Rights.WRITE
    # The call came over HTTP to a server that asks for no token, so any program on its machine may have made it.
    is_anonymous: bool = False

    def may_see_members(self, settings: Settings) -> bool:
        return min(self.rights, settings.rights) == Rights.WRITE and not self.is_anonymous

    def require_sight_of_members(self, settings: Settings) -> None:
        if not self.may_see_members(settings):
            raise Forbidden(
                "Standings name members, so they need full rights, and over HTTP a token (SPECIES_MCP_TOKEN). "
                "Ask someone with write access to export them."
            )


@dataclass
class Call:
    backend: Backend
    tools: Tools
    caller: Caller
    tool: str
    operation: str
    preview: bool = False
    reason: str | None = None
    needs_index: bool = True
    is_bulk: bool = False
    # The write is to wait for approval. Its last run leaves its items here, unless it is just one.
    is_proposing: bool = False
    items: dict[int, Item] = field(default_factory=dict)
    # For a preview, the part of its changes that is asked for.
    window: Window | None = None
    remarks: Remarks = field(default_factory=Remarks)
    # `change_id`, once something has changed or would have, and a preview's changes.
    outcome: dict[str, Any] = field(default_factory=dict)

    @property
    def rights(self) -> Rights:
        return min(self.caller.rights, self.backend.settings.rights)

    def require_rights(self, operation: Operation[Any]) -> None:
        if operation.needs > self.rights:
            who = "This server" if self.backend.settings.rights == self.rights else "Your token"
            why = f"is read-only, and {operation.name} is a write"
            if self.rights == Rights.PROPOSE:
                why = f"may only propose, and {operation.name} cannot be proposed"
            raise Forbidden(f"{who} {why}. Ask someone with write access to make it.")

    @property
    def data_folder(self) -> DataFolder:
        root = self.backend.settings.data_dir or (None if self.caller.is_remote else working_folder())
        return DataFolder(root, self.backend.database.engine.path)

    def reading(self) -> AbstractContextManager[Reader]:
        return self.backend.reading(self.remarks)

    def write(self, action: Callable[[Editor], R], **origin: Any) -> R:
        """Runs the action as one change, which any later write of this call joins. The action may be run again.

        `origin` has further fields of the change's `Author`.
        """

        def edit(editor: Editor) -> tuple[R, Remarks]:
            editor.items = {} if self.is_proposing else None
            result = action(editor)
            self.items = editor.items or {}
            editor.warn_of_new_labels()
            warn_of_rescoring(editor)
            editor.db.summary = result["message"]
            if self.window:
                self.outcome |= page_of(account_of_work(editor), self.window)
            return result, editor.remarks

        if self.needs_index:
            self.backend.prepare_index()
        (result, remarks), work, change_id = self.backend.write(
            edit,
            Author(self.caller.name, self.operation, self.reason, self.outcome.get("change_id"), **origin),
            preview=self.preview,
            pace="bulk" if self.is_bulk else "ordinary",
            check_cancelled=self.caller.check_cancelled,
        )
        self.remarks.add(remarks)
        if work.steps:
            self.outcome["change_id"] = change_id
        if self.preview:
            _forget_new_ids([result, self.outcome], work.created)
        return result

    def rehearse(self, action: Callable[[Editor], T]) -> T:
        """Runs the action to see what it would do, whatever the caller's rights. Nothing is stored."""
        author, check_cancelled = Author(self.caller.name, self.operation), self.caller.check_cancelled
        return self.backend.write(action, author, preview=True, check_cancelled=check_cancelled).result

    def may_rehearse(self, unknown: str) -> bool:
        """Says whether writes can be tried out on this database. If not, it warns that `unknown` is not known."""
        with self.reading() as reader:
            engine, is_current = reader.db.engine, usable_revision(reader.db) == REVISIONS[-1]
            if can_count(reader) and is_current and (engine.path or not engine.read_only):
                return True
            reader.warn(f"Changes cannot be tried out on this database, so it is not known {unknown}.")
        return False


def _forget_new_ids(value: object, created: Mapping[str, set[int]]) -> None:
    if isinstance(value, list):
        for item in value:
            _forget_new_ids(item, created)
    elif isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, int) and item in created.get(_TABLE_OF_ID.get(name, ""), ()):
                value[name] = None
            else:
                _forget_new_ids(item, created)

"""The things that a suggestion can do. Each is an ordinary item of a batch."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from species_mcp.errors import Conflict
from species_mcp.nomenclature.garbled_text import repair
from species_mcp.nomenclature.text import name_key, squash
from species_mcp.services.catalogue.name_rows import equal_names
from species_mcp.services.context import Editor, Request
from species_mcp.store.tables import COMMON, NameKind

_SPECIES, _NAMES, _CURATE = "manage_species", "manage_names", "curate_taxonomy"


@dataclass(frozen=True)
class Fix:
    call: ClassVar[tuple[str, str]]
    # `accept` runs lower turns first: updates, so that a split copies the corrected class, then splits, edits of
    # names, merges, renames, which a merged species no longer needs, and deletions.
    turn: ClassVar[int] = 0

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def request(self) -> Request:
        return {"tool": self.call[0], "operation": self.call[1], **self.arguments()}

    def remaining(self, editor: Editor) -> "Fix | None":
        """Returns what it still takes to reach this fix's result, after the earlier fixes of the same `accept`."""
        return self


@dataclass(frozen=True)
class Create(Fix):
    call = _SPECIES, "create"
    scientific_name: str
    species_type: str

    def remaining(self, editor: Editor) -> Fix | None:
        return None if editor.exact_names.canonical(self.scientific_name) else self


@dataclass(frozen=True)
class Update(Fix):
    call, turn = (_SPECIES, "update"), -2
    group_id: int
    values: dict[str, Any]

    def arguments(self) -> dict[str, Any]:
        return {"group_id": self.group_id, **self.values}


@dataclass(frozen=True)
class Delete(Fix):
    call, turn = (_SPECIES, "delete"), 3
    group_id: int


@dataclass(frozen=True)
class Merge(Fix):
    call, turn = (_CURATE, "merge"), 1
    canonical_group_id: int
    defunct_group_id: int
    preserve_old_as_synonym: bool | None = None


@dataclass(frozen=True)
class Rename(Fix):
    call, turn = (_CURATE, "rename"), 2
    group_id: int
    new_canonical_genus: str
    new_canonical_species_name: str
    preserve_old_as_synonym: bool | None = None

    @property
    def name(self) -> str:
        return f"{self.new_canonical_genus} {self.new_canonical_species_name}"

    def remaining(self, editor: Editor) -> Fix:
        if any(each.group_id != self.group_id for each in editor.exact_names.canonical(self.name)):
            raise Conflict(f"Another of these suggestions gives the name {self.name} to another entry.")
        return self


@dataclass(frozen=True)
class Split(Fix):
    call, turn = (_CURATE, "split"), -1
    group_id: int
    to_group_id: int | None
    scientific_name: str | None
    common_name_ids: list[int] = field(default_factory=list)
    submission_ids: list[int] = field(default_factory=list)

    def remaining(self, editor: Editor) -> Fix:
        made = editor.exact_names.canonical(self.scientific_name) if self.scientific_name else []
        return Split(self.group_id, made[0].group_id, None, self.common_name_ids, self.submission_ids) if made else self


@dataclass(frozen=True)
class Link(Fix):
    call = _CURATE, "link_submissions"
    submission_ids: list[int]
    group_id: int | None = None
    species: str | None = None


@dataclass(frozen=True)
class RemoveOrphans(Fix):
    call = _CURATE, "remove_orphans"
    table: str


@dataclass(frozen=True)
class AddName(Fix):
    call = _NAMES, "add"
    group_id: int
    kind: NameKind
    text: str

    def arguments(self) -> dict[str, Any]:
        return {"group_id": self.group_id, self.kind.text: self.text}

    def remaining(self, editor: Editor) -> Fix | None:
        # A name that the species had all along is still added, since that marks it as canonical in the portal.
        entry = editor.committed_entries.get(self.group_id)
        was_there = entry and self.kind is not COMMON and name_key(self.text) in map(name_key, entry.scientific_names)
        return self if was_there or not equal_names(editor, self.kind, self.group_id, self.text) else None


@dataclass(frozen=True)
class DeleteName(Fix):
    """Deletes a name by force, which is safe: submissions that use the name stay with its species."""

    call = _NAMES, "delete"
    kind: NameKind
    name_id: int
    old: str

    def arguments(self) -> dict[str, Any]:
        return {self.kind.id: self.name_id, "force": True}

    def remaining(self, editor: Editor) -> Fix | None:
        return self if _owner_of(editor, self.kind, self.name_id, self.old) else None


@dataclass(frozen=True)
class EditName(Fix):
    call = _NAMES, "update"
    kind: NameKind
    name_id: int
    old: str
    new: str

    def arguments(self) -> dict[str, Any]:
        return {self.kind.id: self.name_id, self.kind.text: self.new}

    def remaining(self, editor: Editor) -> Fix:
        if not (group_id := _owner_of(editor, self.kind, self.name_id, self.old)):
            raise Conflict(f"Another of these suggestions removes the name {repair(self.old)!r}.")
        # Two damaged names may be mended into the same one.
        is_there = any(each.name_id != self.name_id for each in equal_names(editor, self.kind, group_id, self.new))
        return DeleteName(self.kind, self.name_id, self.old) if is_there else self


def _owner_of(editor: Editor, kind: NameKind, name_id: int, shown: str) -> int | None:
    """Returns the id of the name's species, or None if the name is gone. Refuses a name whose text has changed."""
    name = editor.db.get(kind.model, name_id)
    if name and squash(repair(name.text)) != squash(repair(shown)):
        raise Conflict(f"Another of these suggestions changes the name {repair(shown)!r} to {name.text!r}.")
    return name.group_id if name else None

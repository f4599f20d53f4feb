"""Adding, correcting, moving, deleting and listing a species' common and scientific names."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict, cast

from sqlalchemy import bindparam, func, select

from species_mcp.errors import Conflict, Duplicate, Invalid, NotFound, counted
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue import Catalogue, Editor, Written
from species_mcp.services.lookup import canonical_name, listed, species_by_id
from species_mcp.services.name_rows import ensure_name, equal_names, names_of
from species_mcp.services.paging import Page, Window
from species_mcp.services.submissions import link, species_through, submissions_using
from species_mcp.store.foreign_keys import delete_with_dependents, fold_into
from species_mcp.store.tables import COMMON, NAME_KINDS, SCIENTIFIC, SPECIES, SUBMISSIONS, NameKind
from species_mcp.store.values import Row

_ALL = {kind: select(kind.table).join(SPECIES) for kind in NAME_KINDS}
_IDS = {kind: select(kind.table.c[kind.id]).join(SPECIES).order_by(kind.table.c[kind.id]) for kind in NAME_KINDS}
_COUNT = {kind: select(func.count()).select_from(kind.table.join(SPECIES)) for kind in NAME_KINDS}
_PAGE = {
    kind: query.order_by(kind.table.c[kind.id]).limit(bindparam("limit")).offset(bindparam("offset"))
    for kind, query in _ALL.items()
}


class NamesWritten(Written):
    group_id: int
    common_name_id: NotRequired[int]
    scientific_name_id: NotRequired[int]


class NameDeleted(NamesWritten):
    submissions_affected: int


class ListedName(TypedDict):
    name_type: str
    common_name_id: NotRequired[int]
    common_name: NotRequired[str]
    scientific_name_id: NotRequired[int]
    scientific_name: NotRequired[str]
    group_id: int
    canonical_name: str


def name_by_id(catalogue: Catalogue, kind: NameKind, name_id: int) -> Row:
    name = catalogue.db.row(kind.table.name, {kind.id: name_id})
    if name is None:
        raise NotFound(f"No {kind.label} name has id {name_id}. manage_names list gives a species' names and ids.")
    return name


def name_ids(catalogue: Catalogue, kind: NameKind) -> list[int]:
    return catalogue.db.column(_IDS[kind])


def add_names(editor: Editor, species: Row, texts: Mapping[NameKind, str]) -> NamesWritten:
    group_id, ids = species["group_id"], {}
    for kind, text in texts.items():
        _require_free(editor, kind, group_id, text)
        warn_if_shared(editor, group_id, text)
        ids[kind.id] = editor.db.insert_row(kind.table.name, {"group_id": group_id, kind.text: text})[kind.id]
    added = " and ".join(f"the {kind.label} name {text!r}" for kind, text in texts.items())
    return cast(NamesWritten, {"group_id": group_id, **ids, "message": f"Added {added} to {canonical_name(species)}."})


def update_name(
    editor: Editor, kind: NameKind, name_id: int, text: str | None, to_group_id: int | None, *, force: bool
) -> NamesWritten:
    name = name_by_id(editor, kind, name_id)
    old_text, old_group_id = name[kind.text], name["group_id"]
    text, target = text or old_text, species_by_id(editor, to_group_id or old_group_id)
    moves = target["group_id"] != old_group_id
    if moves or text != old_text:
        _require_free(editor, kind, target["group_id"], text, except_id=name_id)
    submissions = submissions_using(editor, kind, name) if moves else []
    if submissions and not force:
        raise Invalid.needs_force(
            f"{counted(len(submissions), 'submission')} would move to {canonical_name(target)} with this name.",
            submissions_affected=len(submissions),
        )
    editor.db.update_row(kind.table.name, name, {"group_id": target["group_id"], kind.text: text})
    if submissions:
        link(editor, submissions, target)
        editor.warn(f"{counted(len(submissions), 'submission')} moved to {canonical_name(target)} with this name.")
    if moves or name_key(text) != name_key(old_text):
        warn_if_shared(editor, target["group_id"], text)
        _warn_if_canonical_is_gone(editor, kind, old_group_id, old_text)
    done = f"Moved {old_text!r} to" if moves else f"Changed {old_text!r} of"
    message = f"{done} {canonical_name(target)}" + (f", now {text!r}." if text != old_text else ".")
    return cast(NamesWritten, {kind.id: name_id, "group_id": target["group_id"], "message": message})


def delete_name(editor: Editor, kind: NameKind, name_id: int, *, force: bool) -> NameDeleted:
    name = name_by_id(editor, kind, name_id)
    group_id, text = name["group_id"], name[kind.text]
    species = editor.db.row(SPECIES.name, {"group_id": group_id})
    submissions = submissions_using(editor, kind, name)
    is_last = species is not None and len(names_of(editor, kind, group_id)) == 1
    if (is_last or submissions) and not force:
        reasons = [f"is the species' last {kind.label} name"] * is_last
        reasons += [f"is used by {counted(len(submissions), 'submission')}"] * bool(submissions)
        raise Invalid.needs_force(
            f"{text!r} {' and '.join(reasons)}.", submissions_affected=len(submissions), is_last_name=is_last
        )
    if twins := [row for row in equal_names(editor, kind, group_id, text) if row[kind.id] != name_id]:
        fold_into(editor.db, kind.table.name, name, twins[0])
    else:
        for submission in submissions if species else ():
            assert species is not None
            editor.db.update_row(SUBMISSIONS.name, submission, _links_without(editor, kind, name, species, submission))
        delete_with_dependents(editor.db, kind.table.name, [name])
        _warn_if_canonical_is_gone(editor, kind, group_id, text)
    owner = canonical_name(species) if species else "a species that is gone"
    result = {kind.id: name_id, "group_id": group_id, "submissions_affected": len(submissions)}
    return cast(NameDeleted, {**result, "message": f"Deleted the {kind.label} name {text!r} of {owner}."})


def list_names(
    catalogue: Catalogue, kinds: Sequence[NameKind], group_id: int | None, texts: Mapping[NameKind, str], window: Window
) -> Page[ListedName]:
    entries = catalogue.index.entries

    def show(found: tuple[NameKind, Row]) -> ListedName:
        kind, row = found
        owner = entries[row["group_id"]].name if row["group_id"] in entries else ""
        name = {"name_type": kind.label, kind.id: row[kind.id], kind.text: row[kind.text]}
        return cast(ListedName, {**name, "group_id": row["group_id"], "canonical_name": owner})

    if texts:
        return window.cut(
            [
                (kind, row)
                for kind in kinds
                if kind in texts
                for entry in catalogue.exact_names.any_name(texts[kind])
                if group_id in (None, entry.group_id)
                for row in equal_names(catalogue, kind, entry.group_id, texts[kind])
            ],
            show,
        )
    if group_id is not None:
        return window.cut([(kind, row) for kind in kinds for row in names_of(catalogue, kind, group_id)], show)
    results: list[ListedName] = []
    total = 0
    for kind in kinds:
        rows = catalogue.db.all(_PAGE[kind], limit=window.limit - len(results), offset=max(window.offset - total, 0))
        results += [show((kind, dict(zip(kind.table.c.keys(), row, strict=True)))) for row in rows]
        total += catalogue.db.count(_COUNT[kind])
    return window.page(results, total)


def warn_if_shared(editor: Editor, group_id: int | None, text: str) -> None:
    if others := [entry for entry in editor.exact_names.any_name(text) if entry.group_id != group_id]:
        editor.warn(f"{text!r} is also a name of {listed(others)}.")


def _require_free(editor: Editor, kind: NameKind, group_id: int, text: str, except_id: int | None = None) -> None:
    for row in equal_names(editor, kind, group_id, text):
        if row[kind.id] != except_id:
            raise Duplicate(
                f"That species already has the {kind.label} name {row[kind.text]!r}.",
                **{kind.id: row[kind.id], "group_id": group_id},
            )


def _warn_if_canonical_is_gone(editor: Editor, kind: NameKind, group_id: int, old_text: str) -> None:
    species = editor.db.row(SPECIES.name, {"group_id": group_id})
    if kind is SCIENTIFIC and species and name_key(old_text) == name_key(canonical_name(species)):
        editor.warn(
            f"{canonical_name(species)} keeps its canonical name, but no longer has it among its scientific names, "
            "where the portal's search looks. To change the canonical name, use curate_taxonomy rename."
        )


def _links_without(editor: Editor, kind: NameKind, name: Row, species: Row, submission: Row) -> dict[str, Any]:
    """The links that keep a submission with its species once this name is gone."""
    group_id, canonical = species["group_id"], canonical_name(species)
    other_owner = species_through(editor, kind.other, submission)
    if other_owner == group_id:
        return {kind.id: None}
    usable = [kind] if other_owner is not None else [SCIENTIFIC, COMMON]
    if SCIENTIFIC in usable and (kind is COMMON or name_key(name[kind.text]) != name_key(canonical)):
        return {kind.id: None, SCIENTIFIC.id: ensure_name(editor, SCIENTIFIC, group_id, canonical)[SCIENTIFIC.id]}
    for candidate in usable:
        for row in names_of(editor, candidate, group_id):
            if row != name:
                return {kind.id: None, candidate.id: row[candidate.id]}
    raise Conflict(
        f"Submissions belong to {canonical} only through this name, and it has no other to take them. Add one first.",
        blocked_by={SUBMISSIONS.name: len(submissions_using(editor, kind, name))},
    )

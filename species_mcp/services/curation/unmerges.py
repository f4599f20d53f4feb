"""Taking back one merge, as far as later edits allow.

A later merge into the same species rests on the earlier one: it folded names into those that were there, and filled
only the fields that were still empty. So the later merges are lifted first, and made again afterwards.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from species_mcp.errors import CatalogueError, Conflict, NotFound, counted
from species_mcp.nomenclature.parser import key_of
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue.lookup import species_by_id
from species_mcp.services.catalogue.name_edits import delete_name
from species_mcp.services.catalogue.name_rows import ensure_canonical_name, names_of
from species_mcp.services.catalogue.submissions import link
from species_mcp.services.context import Editor
from species_mcp.services.curation.merge_log import Merge, MergeLog
from species_mcp.services.curation.merges import filled_columns
from species_mcp.services.curation.merges import merge as merge_species
from species_mcp.services.curation.rule_edits import apply_rules
from species_mcp.services.curation.rule_renames import follow_name
from species_mcp.services.flaws import same_name_flaw
from species_mcp.services.results import Written
from species_mcp.services.rules.classes import Classes, class_key
from species_mcp.services.rules.rulings import CLASS, stored_rules
from species_mcp.store import journal, layout
from species_mcp.store.canonical_names import canonical_names
from species_mcp.store.reversal import reverse_what_is_left
from species_mcp.store.tables import (
    LINK_TABLES,
    NAME_KINDS,
    OWN_PREFIX,
    SPECIES,
    SPECIES_TYPES,
    Rule,
    Species,
    Submission,
)
from species_mcp.store.transfers import approved_since, require_traceable, transferred
from species_mcp.store.values import Row


class Unmerged(Written):
    group_id: int
    canonical_name: str
    survivor_group_id: int
    submissions_moved: int
    not_restored: list[Row]


class _TakenBack(NamedTuple):
    submissions_moved: int
    # The submissions that were made since with one of the names that went back. They stay with the survivor.
    submissions_staying: int
    # Those that went back although they were approved for the survivor.
    approved_since: int
    passed_over: list[Row]


def unmerge(editor: Editor, defunct: int | str) -> Unmerged:
    """Brings back the merged species with this id or name."""
    editor.db.expect_slow_work()
    log = MergeLog(editor)
    defunct_id = log.id_of(defunct) if isinstance(defunct, str) else defunct
    mark = log.mark_of(defunct_id)
    if mark is None or editor.db.get(Species, defunct_id):
        raise NotFound(f"No merged species has group_id {defunct_id}. curate_taxonomy history lists the merges.")
    if (survivor := editor.db.get(Species, mark.group_id)) is None:
        raise Conflict(
            f"Species {defunct_id} was merged into species {mark.group_id}, and that survivor is gone: it was deleted "
            "or merged away in the portal. Make the entry again with split or manage_species create.",
            survivor_group_id=mark.group_id,
        )
    merge, classes = log.merge_of(mark), {each: Classes(editor).of(each) for each in SPECIES_TYPES}
    with lifting(editor, log.merges_since(mark.id, mark.group_id)):
        moved, staying, approved, passed_over = _take_back(editor, merge)
    species = species_by_id(editor, defunct_id)
    namesakes = {each.group_id for each in editor.exact_names.canonical(species.name)} - {defunct_id}
    if any(same_name_flaw(defunct_id, each) not in merge.flaws for each in namesakes):
        raise Conflict(f"Another species is called {species.name} now. Rename that one first.")
    for each in (species, survivor):
        ensure_canonical_name(editor, each)
    if staying:
        editor.warn(
            f"{counted(staying, 'submission')} made since the merge stay with {survivor.name}; split moves them."
        )
    if approved:
        editor.warn(
            f"{counted(approved, 'submission')}, approved since the merge, went back to {species.name}. "
            "If that is wrong, use link_submissions."
        )
    if lost := [each for each in passed_over if not each["table"].startswith(OWN_PREFIX)]:
        editor.warn(
            f"{counted(len(lost), 'value')} changed since the merge, and could not be put back (see not_restored)."
        )
    if class_key(species.program_class) not in map(class_key, classes.get(species.species_type or "", ())):
        _follow_its_class(editor, merge, species)
    _follow_later_rules(editor, merge)
    return {
        "group_id": defunct_id,
        "canonical_name": species.name,
        "survivor_group_id": survivor.group_id,
        "submissions_moved": moved,
        "not_restored": lost,
        "message": f"Brought {species.name} back out of {survivor.name}.",
    }


def _follow_its_class(editor: Editor, merge: Merge, species: Species) -> None:
    """Moves a species whose class has gone since its merge to where the last of that class's species went."""
    name, moves = species.program_class, {}
    for step in journal.steps_on(editor.db, [SPECIES.name], after=merge.change.change_id) if merge.change else ():
        if step.action == "update" and CLASS in step.columns:
            for old, new in zip(step.named(step.before), step.named(step.after), strict=True):
                moves[class_key(old[CLASS])] = new[CLASS]
    while class_key(name) in moves:
        name = moves.pop(class_key(name))
        if Classes(editor).spelling(species.species_type, name):
            editor.db.change(species, program_class=name)
            return


def _follow_later_rules(editor: Editor, merge: Merge) -> None:
    """Gives a species that has come back what the rules that were set since its merge would have given it."""
    entry = editor.index.entries[merge.defunct_id]
    # The rule for its own name has only come back with it.
    given = {rule.id: set[str]() for rule in stored_rules(editor) if key_of(rule.taxon or "") != key_of(entry.name)}
    if merge.change and given:
        for step in journal.steps_on(editor.db, [Rule.__tablename__], after=merge.change.change_id):
            for row in step.named(step.after):
                given.get(row["id"], set()).update(row)
        apply_rules(editor, given, among=[entry])


def _take_back(editor: Editor, merge: Merge) -> _TakenBack:
    """Reverses one merge. Later merges into the same species must have been reversed first."""
    db, survivor = editor.db, species_by_id(editor, merge.survivor_id)
    held = [each["id"] for each in db.ownership.counting_for(db, survivor.group_id)]
    if merge.change:
        require_traceable(db, merge.change, merge.steps, held)
    approved, before = approved_since(db, merge.steps), db.owners_of_submissions(held)
    its_own = transferred(db, merge.change, merge.steps, held) - approved.retyped.keys()
    passed_over = reverse_what_is_left(db, merge.change, merge.steps, merge.flaws)
    layout.take_back_links(db, merge.steps)
    after = db.owners_of_submissions(held)
    staying = [each for each in held if each not in its_own and before[each] == [survivor.group_id] != after[each]]
    link(editor, db.among(Submission, "id", staying), survivor)
    going = [each for each in sorted(its_own) if survivor.group_id in after[each] and len(before[each]) == 1]
    link(editor, db.among(Submission, "id", going), species_by_id(editor, merge.defunct_id))
    return _TakenBack(len(its_own), len({*staying} - approved.ids), len(approved.ids & its_own), passed_over)


@contextmanager
def lifting(editor: Editor, merges: Sequence[Merge]) -> Iterator[None]:
    """Takes these merges back while the block runs, and then makes them again."""
    merges = sorted(merges, key=lambda merge: merge.mark_id)
    families: dict[int, list[int]] = {}
    for merge in merges:
        families.setdefault(merge.survivor_id, [merge.survivor_id]).extend(
            families.pop(merge.defunct_id, [merge.defunct_id])
        )
    before = {survivor_id: _holdings(editor, [survivor_id]) for survivor_id in families}
    rows = {survivor_id: editor.db.rows(SPECIES.name, {"group_id": survivor_id}) for survivor_id in families}
    with _names_set_aside(editor, merges):
        for merge in reversed(merges):
            with _blaming(editor, merge):
                _take_back(editor, merge)
        # Whatever the separate species have and the merged one lacked was deleted after the merges.
        removed = {each: _holdings(editor, family) - before[each] for each, family in families.items()}
        yield
        for merge in merges:
            had = next(before[each] for each, family in families.items() if merge.defunct_id in family)
            with _blaming(editor, merge):
                merge_species(
                    editor,
                    *(species_by_id(editor, each) for each in (merge.survivor_id, merge.defunct_id)),
                    force=True,
                    keep_synonym=("scientific", name_key(merge.defunct_name)) in had,
                    first_mark_id=merge.first_mark_id,
                )
    for survivor_id in families:
        canonical_names(editor.db).settle(editor.db, [survivor_id])
        with editor.own_remarks():
            _remove_again(editor, species_by_id(editor, survivor_id), removed[survivor_id], *rows[survivor_id])


@contextmanager
def _blaming(editor: Editor, merge: Merge) -> Iterator[None]:
    try:
        with editor.own_remarks():
            yield
    except CatalogueError as error:
        raise Conflict(
            f"The later merge of {merge.defunct_name} rests on this one, and must be taken back first "
            f"(unmerge with defunct_group_id={merge.defunct_id}). {error.message}",
            defunct_group_id=merge.defunct_id,
        ) from None


@contextmanager
def _names_set_aside(editor: Editor, merges: Sequence[Merge]) -> Iterator[None]:
    """Temporarily renames any species that has since taken the name of one that is being brought back."""
    holders = [
        species_by_id(editor, each.group_id) for m in merges for each in editor.exact_names.canonical(m.defunct_name)
    ]
    epithets = {each.group_id: each.canonical_species_name for each in holders}
    editor.db.change_all([(each, {"canonical_species_name": f"sp. aside{each.group_id}"}) for each in holders])
    yield
    for species in filter(None, (editor.db.get(Species, each) for each in epithets)):
        stand_in = species.name
        editor.db.change(species, canonical_species_name=epithets[species.group_id])
        follow_name(editor, stand_in, species.name)


def _holdings(editor: Editor, group_ids: Sequence[int]) -> set[tuple[str, str]]:
    """Returns the names, links and filled columns of these species, each with its kind."""
    species, found = editor.db.among(Species, "group_id", group_ids), set[tuple[str, str]]()
    for kind in NAME_KINDS:
        found |= {(kind.label, name_key(name.text)) for name in editor.db.among(kind.model, "group_id", group_ids)}
    for field in LINK_TABLES:
        found |= {(field, url) for urls in layout.links_of(editor.db, field, species).values() for url in urls}
    return found | {("column", column) for row in editor.db.rows_of(species) for column in filled_columns(row)}


def _remove_again(editor: Editor, survivor: Species, removed: set[tuple[str, str]], row_before: Row) -> None:
    for kind in NAME_KINDS:
        for name in names_of(editor, kind, survivor.group_id):
            if (kind.label, name_key(name.text)) in removed:
                delete_name(editor, name, force=True)
    for field in LINK_TABLES:
        urls = layout.links_of(editor.db, field, [survivor])[survivor.group_id]
        if (kept := [url for url in urls if (field, url) not in removed]) != urls:
            layout.set_links(editor.db, field, [(survivor, kept)])
    emptied = {column: value for column, value in row_before.items() if ("column", column) in removed}
    editor.db.update_row(SPECIES.name, editor.db.rows_of([survivor])[0], emptied)

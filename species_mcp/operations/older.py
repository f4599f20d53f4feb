"""The portal server's tools that need more than an alias. Each works as an operation of any of our tools.

Those that are another operation by other names are rows of the table at the end.
"""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, ClassVar, cast

from species_mcp.calls import kinds
from species_mcp.calls.aliases import KindOfName, renamed
from species_mcp.calls.arguments import Arguments, CatalogueWrite, Groups, MaybeSpecies, Paged
from species_mcp.calls.call import Call
from species_mcp.calls.kinds import Flag, Id, Ids, Name, ScientificName
from species_mcp.calls.operation import Operation, operation
from species_mcp.errors import Invalid
from species_mcp.operations import names as ours
from species_mcp.operations.sources import Days, SyncArguments, SyncChoice, sync_species
from species_mcp.services.catalogue import name_edits
from species_mcp.services.catalogue.lookup import species_by_id
from species_mcp.services.catalogue.name_rows import equal_names
from species_mcp.services.catalogue.search import Filters, SpeciesSummary, select_species, summary
from species_mcp.services.context import Editor, Reader
from species_mcp.services.curation import recommendations
from species_mcp.services.results import Page
from species_mcp.services.sources import assessments
from species_mcp.services.sources.attempts import IUCN, iucn_times
from species_mcp.services.sources.sync_report import Synced
from species_mcp.store import portal
from species_mcp.store.tables import COMMON, NAME_KINDS, SCIENTIFIC
from species_mcp.times import timestamp


@operation("add_species_synonym", "add both names", {"group_id": 1, "common_name": "Newcomer"})
def add_species_synonym(editor: Editor, arguments: ours.Add) -> name_edits.NamesWritten:
    """Of a pair, one name may be there already."""
    species = arguments.find(editor)
    given = {kind: text for kind in NAME_KINDS if (text := getattr(arguments, kind.text))}
    new = {kind: text for kind, text in given.items() if not equal_names(editor, kind, species.group_id, text)}
    return name_edits.add_names(editor, species, new or given, preferred=arguments.preferred)


class UpdateSynonym(CatalogueWrite):
    at_least_one: ClassVar[Groups] = (("common_name", "scientific_name"),)

    name_id: Id
    force: Flag = False
    common_name: Name | None = None
    scientific_name: ScientificName | None = None


@operation("update_species_synonym", "correct a common name", {"name_id": 1, "common_name": "Corrected Name"})
def update_species_synonym(editor: Editor, arguments: UpdateSynonym) -> name_edits.NamesWritten:
    """A `scientific_name` is added to its species."""
    name, text = name_edits.name_by_id(editor, COMMON, arguments.name_id), arguments.scientific_name
    done = []
    if arguments.common_name:
        done.append(
            name_edits.update_name(editor, name, arguments.common_name, None, force=arguments.force, preferred=None)
        )
    if text and not equal_names(editor, SCIENTIFIC, name.group_id, text):
        done.append(name_edits.add_names(editor, species_by_id(editor, name.group_id), {SCIENTIFIC: text}))
    message = " ".join(each["message"] for each in done) or "Nothing to change."
    return {"group_id": name.group_id, "common_name_id": name.name_id, "message": message}


class BulkRemove(CatalogueWrite):
    at_least_one: ClassVar[Groups] = (("text", "name_ids"),)
    at_most_one: ClassVar[Groups] = at_least_one

    kind: KindOfName
    text: Name | None = None
    name_ids: Ids | None = None
    force: Flag = False


@operation("bulk_remove_names", "remove a name from every species", {"kind": "common", "text": "Oscar", "force": True})
def bulk_remove_names(editor: Editor, arguments: BulkRemove) -> name_edits.NamesDeleted:
    """All go or none. It needs `force` if `delete` would for any of them."""
    kind = COMMON if arguments.kind == COMMON.label else SCIENTIFIC
    return name_edits.delete_names(editor, kind, arguments.text, arguments.name_ids or (), force=arguments.force)


class SyncIucn(SyncChoice):
    sync_missing: Flag = False
    days_old: Days | None = None


@operation("sync_iucn_data", "sync with source=iucn", {"sync_missing": True, "preview": True}, goes_online=True)
def sync_iucn_data(call: Call, arguments: SyncIucn) -> Synced:
    """`sync_missing` takes only the species that have no Red List category."""
    if arguments.sync_missing and arguments.days_old is not None:
        raise Invalid.field("days_old", "cannot go with sync_missing", "only one of the two")
    given = arguments.given("group_id", "group_ids", "species", "limit")
    sync = SyncArguments(source=IUCN, stale_days=arguments.days_old, **given)
    return sync_species(call, sync, lambda entry: not (arguments.sync_missing and entry.iucn_category))


class OfSpecies(MaybeSpecies, Paged):
    pass


@operation("get_iucn_sync_log", "attempts to read the Red List, newest first", {"limit": 5})
def get_iucn_sync_log(reader: Reader, arguments: OfSpecies) -> Page[dict[str, Any]]:
    return assessments.sync_log(reader, arguments.window, arguments.chosen_id(reader))


@operation("get_iucn_sync_stats", "Red List coverage, and the attempts by outcome", {})
def get_iucn_sync_stats(reader: Reader, arguments: Arguments) -> assessments.Coverage:
    return assessments.coverage(reader)


@operation("get_species_missing_iucn", "the species with no Red List category", {"limit": 5})
def get_species_missing_iucn(reader: Reader, arguments: Paged) -> Page[SpeciesSummary]:
    return arguments.window.cut([each for each in select_species(reader, Filters()) if not each.iucn_category], summary)


class Stale(Paged):
    days_old: Days = 365


class StaleSpecies(SpeciesSummary):
    iucn_last_synced_at: str


@operation("get_species_needing_resync", "the species whose Red List status is old, oldest first", {"days_old": 30})
def get_species_needing_resync(reader: Reader, arguments: Stale) -> Page[StaleSpecies]:
    fresh_from, entries = timestamp(datetime.now(UTC) - timedelta(days=arguments.days_old)), reader.index.entries
    stale = sorted((at, group_id) for group_id, at in iucn_times(reader).items() if at < fresh_from)
    return arguments.window.cut(
        stale, lambda each: cast(StaleSpecies, {**summary(entries[each[1]]), "iucn_last_synced_at": each[0]})
    )


class Recommendations(OfSpecies):
    status: Annotated[str, kinds.choice(portal.STATUSES)] | None = None


@operation("get_canonical_recommendations", "the new names that the portal recommends", {"status": "pending"})
def get_canonical_recommendations(reader: Reader, arguments: Recommendations) -> Page[recommendations.Listed]:
    return recommendations.list_recommendations(reader, arguments.window, arguments.chosen_id(reader), arguments.status)


class OneRecommendation(CatalogueWrite):
    recommendation_id: Id
    reviewed_by: Id | None = None


@operation("accept_canonical_recommendation", "rename as the portal recommends", {"recommendation_id": 1})
def accept_canonical_recommendation(editor: Editor, arguments: OneRecommendation) -> recommendations.Settled:
    """`reviewed_by` is a member's id."""
    return recommendations.settle(editor, arguments.recommendation_id, portal.ACCEPTED, arguments.reviewed_by)


@operation("reject_canonical_recommendation", "keep the name", {"recommendation_id": 1})
def reject_canonical_recommendation(editor: Editor, arguments: OneRecommendation) -> recommendations.Settled:
    """`reviewed_by` is a member's id."""
    return recommendations.settle(editor, arguments.recommendation_id, portal.REJECTED, arguments.reviewed_by)


_NAME, _ID = "{kind}_name", "{kind}_name_id"
_FIRST = {"kind": "common", "name_id": 1}
_BULK = {"common_name": "text", "common_name_ids": "name_ids"}

OPERATIONS: list[Operation[Any]] = [
    # Each row has its name, our operation, its arguments with ours for them, and an example.
    renamed(
        "add_species_name",
        ours.add,
        {"group_id": "group_id", "name": _NAME},
        {"group_id": 1, "kind": "common", "name": "Newcomer"},
    ),
    renamed("update_species_name", ours.update, {"name_id": _ID, "name": _NAME}, _FIRST | {"name": "Corrected Name"}),
    renamed("remove_species_name", ours.delete, {"name_id": _ID}, _FIRST | {"force": True}),
    renamed("find_names_by_text", ours.list_names, {"text": _NAME}, {"text": "Oscar"}),
    renamed("delete_species_synonym", ours.delete, {"name_id": COMMON.id}, {"name_id": 1, "force": True}),
    renamed("delete_common_name_by_id", ours.delete, {COMMON.id: COMMON.id}, {COMMON.id: 1, "force": True}),
    renamed("list_common_names_by_text", ours.list_names, {COMMON.text: COMMON.text}, {COMMON.text: "Oscar"}),
    renamed("bulk_delete_common_names", bulk_remove_names, _BULK, {COMMON.text: "Oscar", "force": True}, kind="common"),
    *(add_species_synonym, update_species_synonym, bulk_remove_names),
    *(sync_iucn_data, get_iucn_sync_log, get_iucn_sync_stats, get_species_missing_iucn, get_species_needing_resync),
    *(get_canonical_recommendations, accept_canonical_recommendation, reject_canonical_recommendation),
]

"""The operations of curate_taxonomy that bring in what outside sources know. Their clients load when first used."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Annotated, ClassVar, NotRequired

from species_mcp import limits
from species_mcp.calls import kinds
from species_mcp.calls.arguments import Groups, Writing, about, rare
from species_mcp.calls.call import Call
from species_mcp.calls.kinds import FilePath, Flag, SpeciesType
from species_mcp.calls.operation import operation
from species_mcp.errors import Invalid, counted
from species_mcp.index.entries import Entry
from species_mcp.nomenclature.parser import parse
from species_mcp.nomenclature.text import storable
from species_mcp.operations.species import SomeSpecies
from species_mcp.services.results import Written
from species_mcp.services.sources.attempts import due_species
from species_mcp.services.sources.listing_store import remove_checklist, store_checklist
from species_mcp.services.sources.listings import kingdom_of
from species_mcp.services.sources.sync_report import Synced

_STALE_DAYS = 30


class LoadChecklist(Writing):
    at_least_one: ClassVar[Groups] = (("path", "remove"),)

    path: FilePath | None = about("In the data folder")
    source: Annotated[str, kinds.text(limits.CLASS_CHARACTERS)] | None = about(
        "sync: iucn, gbif or worms. Else a label"
    )
    species_type: SpeciesType | None = None
    encoding: kinds.Encoding | None = rare("Only if it is misread")
    remove: Flag = False

    def source_to_remove(self) -> str:
        if not self.remove:
            raise Invalid.field("path", "is required", "a path inside the data folder")
        if self.path or not self.source:
            raise Invalid.field("remove", "takes a source and no path", "the label of a loaded checklist as source")
        return self.source


class Loaded(Written):
    source: str
    names_loaded: int
    rows_skipped: int
    accepted: NotRequired[int]
    synonyms: NotRequired[int]
    columns: NotRequired[dict[str, str]]


@operation(
    "load_checklist",
    "a checklist from a file",
    {"path": "checklist.csv", "source": "Our checklist"},
)
def load_checklist(call: Call, arguments: LoadChecklist) -> Loaded:
    """Takes a Darwin Core or ColDP archive, zipped or not, or one table, gzipped too. It changes no species: `audit`
    then suggests what follows from it.
    Loading a `source` again replaces it, and `remove` unloads it. `species_type` gives the kingdom where the file
    has none. Genera and higher ranks are skipped."""
    from species_mcp.services.sources.archives import ChecklistFile
    from species_mcp.services.sources.checklist_files import Spool

    if arguments.remove or arguments.path is None:
        label = arguments.source_to_remove()
        remove_checklist(call.backend.database, label, preview=call.preview)
        return {"source": label, "names_loaded": 0, "rows_skipped": 0, "message": f"Removed the checklist {label}."}
    folder = call.data_folder
    path = folder.existing(arguments.path, may_be_folder=True)
    label, replaced = arguments.source or storable(path.name)[: limits.CLASS_CHARACTERS], False
    with closing(Spool()) as spool:
        options = ChecklistFile(path, folder.existing, arguments.encoding, call.remarks.warnings, {})
        spool.fill(options, kingdom_of(arguments.species_type), lambda done: call.caller.progress(done, None))
        read, kept = spool.counts.total(), spool.counts["kept"]
        if call.preview:
            deque(spool.listings(), maxlen=0)
        else:
            replaced = store_checklist(
                call.backend.database,
                label,
                spool.published,
                spool.listings(),
                lambda done: call.caller.progress(read + min(done, kept), read + kept),
            )
    if unplaced := spool.statuses["unplaced"] + spool.statuses["unlinked"]:
        call.remarks.warnings.append(
            f"{counted(unplaced, 'synonym')} lead to no accepted name, and will prompt no advice."
        )
    call.remarks.hints.append(
        "audit with checks=outdated_name,unknown_name,duplicate_species shows what follows from it."
    )
    message = f"Loaded {counted(kept, 'name')} as {label}{', in place of the earlier one' if replaced else ''}."
    return {
        "source": label,
        "names_loaded": kept,
        "rows_skipped": read - kept,
        "accepted": spool.statuses["accepted"],
        "synonyms": spool.statuses["synonym"] + spool.statuses["ambiguous"] - spool.statuses["unplaced"],
        "columns": options.columns,
        "message": message,
    }


Days = Annotated[int, kinds.integer(0, 36_500)]


class SyncChoice(SomeSpecies, Writing):
    at_least_one: ClassVar[Groups] = ()

    limit: Annotated[int, kinds.integer(1, limits.SYNC_SPECIES)] = 25


class SyncArguments(SyncChoice):
    source: Annotated[str, kinds.choice(["iucn", "gbif", "worms"])]
    stale_days: Days | None = rare("Leave out species checked within so many days")


@operation(
    "sync",
    "ask an online authority",
    {"source": "gbif", "limit": 3, "preview": True},
    goes_online=True,
)
def sync(call: Call, arguments: SyncArguments) -> Synced:
    """Takes the never-checked and stalest species first, and leaves out those checked within `stale_days` (30, or 0
    for species that are named). iucn updates their Red List fields, as one change. gbif and worms only record accepted
    names for `audit`. `updated` counts the species found, and `remaining` those still due, failed ones included. A
    preview lists who would be checked, and calls nothing. Through a tool it stops after about 40 seconds."""
    return sync_species(call, arguments)


def sync_species(
    call: Call, arguments: SyncArguments, is_wanted: Callable[[Entry], bool] = lambda entry: True
) -> Synced:
    with call.reading() as reader:
        named = arguments.find_all(reader) if arguments.given("group_id", "group_ids", "species") else None
        stale_days = (0 if named else _STALE_DAYS) if arguments.stale_days is None else arguments.stale_days
        due = due_species(reader, arguments.source, [each.group_id for each in named] if named else None, stale_days)
    if informal := [each.name for each in named or () if not parse(each.name).is_formal]:
        call.remarks.warnings.append(
            f"Left out {counted(len(informal), 'name')} that no authority has, such as {informal[0]}."
        )
    due = list(filter(is_wanted, due))
    entries = due[: arguments.limit]
    if call.preview:
        return {
            "checked": len(entries),
            "updated": 0,
            "not_found": 0,
            "failed": 0,
            "remaining": len(due) - len(entries),
            "results": [{"group_id": entry.group_id, "canonical_name": entry.name} for entry in entries],
            "message": f"It would check {counted(len(entries), 'species')}.",
        }
    from species_mcp.services.sources.sync_run import Sync

    return Sync(arguments.source, call.backend, call.write, call.remarks).run(
        entries, len(due), call.caller.progress, call.caller.seconds_to_wait
    )

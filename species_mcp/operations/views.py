"""The read views: one table behind both the MCP resources and the `view` operation."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple, NotRequired
from urllib.parse import parse_qsl, unquote, urlencode

from species_mcp import limits
from species_mcp.calls import kinds
from species_mcp.calls.arguments import Paged, about
from species_mcp.calls.call import Call, Caller
from species_mcp.calls.operation import operation
from species_mcp.errors import Invalid, NotFound, quoted
from species_mcp.matching.checklists import Source
from species_mcp.memory import building
from species_mcp.nomenclature.text import nearest
from species_mcp.services.awards.breeding_records import require_our_database
from species_mcp.services.awards.explanations import MemberAccount, member_account, waiting_records
from species_mcp.services.awards.standings import WAITING_URI, Standings
from species_mcp.services.catalogue.details import species_detail
from species_mcp.services.catalogue.known_species import hobby_groups, taxon_detail
from species_mcp.services.catalogue.lookup import species_by_id
from species_mcp.services.catalogue.name_edits import name_by_id
from species_mcp.services.catalogue.name_rows import names_of
from species_mcp.services.catalogue.search import Filters, select_species, summary
from species_mcp.services.catalogue.statistics import statistics
from species_mcp.services.changes.history import list_changes
from species_mcp.services.changes.proposals import list_proposals
from species_mcp.services.context import Reader
from species_mcp.services.research.fields import ProfileField, fields_of_type
from species_mcp.services.research.insights import current, fields_of, insights_of
from species_mcp.services.research.progress import progress
from species_mcp.services.results import Page, Result, Window
from species_mcp.services.rules import rulings
from species_mcp.services.rules.classes import Classes
from species_mcp.services.rules.programs import Program, stored_programs
from species_mcp.services.sources.assessments import coverage, sync_log
from species_mcp.store.tables import IUCN_CATEGORIES, NAME_KINDS, NameKind, StoredName
from species_mcp.taxonomy.taxa import LABEL

_VARIABLE = re.compile(r"\{(\w+)\}")
_PATH_KINDS = {
    "type": kinds.SPECIES_TYPE,
    "class": kinds.text(limits.CLASS_CHARACTERS),
    "name": kinds.text(limits.NAME_CHARACTERS),
    "member": kinds.NAME,
    "category": kinds.choice(IUCN_CATEGORIES),
}
_QUERY_KINDS = {
    "limit": kinds.integer(1, limits.RESOURCE_ROWS),
    "offset": kinds.integer(0, limits.LARGEST_ID // 2),
    "history": kinds.BOOLEAN,
    "program": kinds.NAME,
    "year": kinds.YEAR,
    "since": kinds.MOMENT.then(lambda moment: moment[:10], "a date, such as 2026-01-31"),
}


class ViewRequest(NamedTuple):
    """`value` is the template's one variable, if it has one."""

    reader: Reader
    value: Any
    window: Window
    options: Mapping[str, Any]


@dataclass(frozen=True)
class View:
    uri: str
    description: str
    read: Callable[[ViewRequest], Any]
    is_list: bool = False
    # Only a database of our own has it.
    is_of_awards: bool = False
    names_members: bool = False
    # The parameters of its query, other than those that page.
    takes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return re.sub(r"\W+", "_", self.uri.removeprefix("species://")).strip("_")

    @cached_property
    def variable(self) -> str | None:
        return next(iter(_VARIABLE.findall(self.uri)), None)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(_VARIABLE.sub("([^/]+)", self.uri) + "/?")


class Viewed(Result):
    data: Any
    total_count: NotRequired[int]
    returned_count: NotRequired[int]
    next_offset: NotRequired[int]


def _species(request: ViewRequest, **filters: Any) -> Page[Any]:
    return request.window.cut(select_species(request.reader, Filters(**filters)), summary)


def _unassessed(request: ViewRequest) -> Page[Any]:
    everything = select_species(request.reader, Filters())
    return request.window.cut([entry for entry in everything if not entry.iucn_category], summary)


def _assessed(request: ViewRequest) -> Page[Any]:
    found = select_species(request.reader, Filters(iucn_category=request.value))
    return request.window.cut(found, lambda entry: {**summary(entry), "iucn_redlist_category": entry.iucn_category})


def _sources(request: ViewRequest) -> Page[Any]:
    loaded = [source._asdict() for source in request.reader.authority.checklists.sources.values()]
    if parts := request.reader.authority.taxonomy.file.credits:
        about = Source(0, LABEL, LABEL, max(each.published for each in parts), "")._asdict()
        loaded.append(about | {"source_id": None, "loaded_at": None, "parts": [each._asdict() for each in parts]})
    return request.window.cut(loaded, lambda source: source)


def _insights(request: ViewRequest) -> Page[Any]:
    species_by_id(request.reader, request.value)
    insights = insights_of(request.reader, [request.value])[request.value]
    earlier = [each for each in reversed(insights) if each.superseded_at] if request.options.get("history") else []
    return request.window.cut(current(insights) + earlier, fields_of)


def _research_fields(request: ViewRequest) -> Page[Any]:
    fields = fields_of_type(request.reader.settings.research_fields, request.value)
    return request.window.cut(list(fields.values()), ProfileField.shown)


def _name(kind: NameKind, request: ViewRequest) -> dict[str, Any]:
    name = name_by_id(request.reader, kind, request.value)
    species = species_by_id(request.reader, name.group_id)
    owner = {field: getattr(species, field) for field in ("group_id", "canonical_genus", "canonical_species_name")}
    return {**name.shown(), **owner, "canonical_name": species.name}


def _names_of(kind: NameKind, request: ViewRequest) -> Page[Any]:
    species_by_id(request.reader, request.value)
    return request.window.cut(names_of(request.reader, kind, request.value), StoredName.shown)


def _programs(request: ViewRequest) -> Page[Any]:
    require_our_database(request.reader)
    return request.window.cut(stored_programs(request.reader), Program.document)


def _standings(request: ViewRequest) -> Page[Any]:
    program, year, since = map(request.options.get, ("program", "year", "since"))
    with building(lasting=False):
        return request.window.cut(Standings(request.reader, program).rows(year, since), lambda row: row)


def _member(request: ViewRequest) -> MemberAccount:
    program, year, limit = map(request.options.get, ("program", "year", "limit"))
    with building(lasting=False):
        standings = Standings(request.reader, program)
        account = member_account(standings, request.value, year, with_uncovered=not (program or year))
    return account | {"records": account["records"][request.window.offset :][:limit]}


def _waiting(request: ViewRequest) -> Page[Any]:
    with building(lasting=False):
        standings = Standings(request.reader)
        return request.window.cut(waiting_records(standings, standings.waiting()), lambda group: group)


# A fixed URI comes before the template that would match it too.
VIEWS = [
    View("species://groups/list", "Every species, in name order", _species, is_list=True),
    View("species://groups/cares", "The CARES species", partial(_species, is_cares_species=True), is_list=True),
    View(
        "species://groups/by-type/{type}",
        "The species of one type",
        lambda request: _species(request, species_type=request.value),
        is_list=True,
    ),
    View(
        "species://groups/by-class/{class}",
        "The species of one class",
        lambda request: _species(request, program_class=request.value),
        is_list=True,
    ),
    View(
        "species://groups/{group_id}",
        "One species in full",
        lambda request: species_detail(request.reader, species_by_id(request.reader, request.value)),
    ),
    *(
        view
        for kind in NAME_KINDS
        for view in (
            View(
                f"species://{kind.label}-names/{{{kind.id}}}",
                f"One {kind.label} name and its species",
                partial(_name, kind),
            ),
            View(
                f"species://{kind.label}-names/by-group/{{group_id}}",
                f"A species' {kind.label} names",
                partial(_names_of, kind),
                is_list=True,
            ),
        )
    ),
    View("species://statistics", "Counts, the most bred and the newest species", lambda r: statistics(r.reader)),
    View("species://classes", "Each type's classes", lambda request: Classes(request.reader).by_type()),
    View("species://iucn/statistics", "Red List coverage", lambda request: coverage(request.reader)),
    View("species://iucn/missing", "The species with no Red List category", _unassessed, is_list=True),
    View("species://iucn/by-category/{category}", "The species of one Red List category", _assessed, is_list=True),
    View(
        "species://iucn/sync-log",
        "Attempts to read the Red List, newest first",
        lambda request: sync_log(request.reader, request.window),
        is_list=True,
    ),
    View(
        "species://rules",
        "The club's rules for classes, points and CARES",
        lambda request: request.window.cut(rulings.stored_rules(request.reader), rulings.fields_of),
        is_list=True,
    ),
    View("species://programs", "The club's award programmes", _programs, is_list=True, is_of_awards=True),
    View(
        "species://standings",
        "Members' points, levels and awards; takes ?program=, ?year=, and ?since= for those who are due an award",
        _standings,
        is_list=True,
        is_of_awards=True,
        names_members=True,
        takes=("program", "year", "since"),
    ),
    View(
        "species://standings/{member}",
        "One member's standings, and the reason for each record's points; takes ?program= and ?year=",
        _member,
        is_of_awards=True,
        names_members=True,
        takes=("program", "year"),
    ),
    View(
        WAITING_URI,
        "The records that cannot be scored yet, with the calls that settle them",
        _waiting,
        is_list=True,
        is_of_awards=True,
        names_members=True,
    ),
    View(
        "species://taxa",
        "The hobby's groups, which can stand as a taxon",
        lambda request: request.window.cut(hobby_groups(request.reader), lambda group: group),
        is_list=True,
    ),
    View(
        "species://taxa/{name}",
        "A taxon's other names, lineage and groups, by any of its names",
        lambda request: taxon_detail(request.reader, request.value),
    ),
    View(
        "species://references",
        "The loaded checklists, the authorities asked, and the built-in taxonomy",
        _sources,
        is_list=True,
    ),
    View(
        "species://insights/{group_id}",
        "A species' current insights; ?history=true adds superseded ones",
        _insights,
        is_list=True,
    ),
    View("species://research/fields/{type}", "The fields of one type's profile", _research_fields, is_list=True),
    View("species://research/progress", "Research coverage, queue, attempts and cost", lambda r: progress(r.reader)),
    View(
        "species://proposals",
        "The proposals that wait for a decision, newest first",
        lambda request: list_proposals(request.reader, request.window),
        is_list=True,
    ),
    View(
        "species://changes",
        "The latest changes, newest first",
        lambda request: list_changes(request.reader, request.window),
        is_list=True,
    ),
]


def read_view(
    reader: Reader, caller: Caller, uri: str, window: Window, overrides: Mapping[str, int] | None = None
) -> Viewed:
    """The URI's own `limit` and `offset` replace the window's, and `overrides` replace those."""
    path, _, query = uri.partition("?")
    view, value = _route(path)
    if view.names_members:
        caller.require_sight_of_members(reader.settings)
    options = {name: _option(view, name, text) for name, text in parse_qsl(query)} | dict(overrides or {})
    window = Window(options.get("limit", window.limit), options.get("offset", window.offset))
    try:
        data = view.read(ViewRequest(reader, value, window, options))
    except Invalid as refusal:
        raise NotFound(f"There is no resource {quoted(path)}. {refusal.message}") from None
    if not view.is_list:
        return {"data": data}
    viewed: Viewed = {"data": data.pop("results"), **data}  # type: ignore[typeddict-item]
    return viewed


def next_uri(uri: str, offset: int) -> str:
    path, _, query = uri.partition("?")
    return f"{path}?{urlencode(dict(parse_qsl(query)) | {'offset': str(offset)})}"


def _route(path: str) -> tuple[View, Any]:
    for view in VIEWS:
        if match := view.pattern.fullmatch(path):
            try:
                return view, view.variable and _PATH_KINDS.get(view.variable, kinds.ID).read(unquote(match[1]))
            except ValueError as error:
                why = f"its {view.variable} {error}"
                break
    else:
        why = "no URI has that form"
    uris = [view.uri for view in VIEWS]
    guess = nearest(path.removeprefix("species://"), [uri.removeprefix("species://") for uri in uris])
    message = f"There is no resource {quoted(path)}: {why}. See details.resources."
    raise NotFound(message, [f"species://{guess}"] if guess else [], resources=uris)


def _option(view: View, name: str, text: str) -> Any:
    if name not in (known := ("limit", "offset", "history", *view.takes)):
        raise Invalid.field("uri", f"has the unknown parameter {quoted(name)}", f"only {', '.join(known)}")
    try:
        return _QUERY_KINDS[name].read(text)
    except ValueError as error:
        raise Invalid.field(name, f"{quoted(text)} {error}", _QUERY_KINDS[name].expected) from None


class ViewArguments(Paged):
    uri: Annotated[str, kinds.text(limits.TEXT_CHARACTERS, "a species:// URI")] = about(
        "species://statistics, species://classes, …", ...
    )


@operation("view", "read any species:// resource", {"uri": "species://classes"})
def view(call: Call, arguments: ViewArguments) -> Viewed:
    """For clients that cannot read resources. An array comes a page at a time. An unknown URI is answered with the
    list of all."""
    overrides = {name: getattr(arguments, name) for name in arguments.model_fields_set & {"limit", "offset"}}
    with call.reading() as reader:
        return read_view(reader, call.caller, arguments.uri, Window(), overrides)

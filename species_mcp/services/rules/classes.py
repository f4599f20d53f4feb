"""Which classes each species type has: the built-in ones, a club's own, and any that are in use."""

from collections.abc import Iterable
from functools import lru_cache

from sqlmodel import col, or_, select

from species_mcp.errors import Conflict, Invalid, NotFound, counted, quoted
from species_mcp.index.name_order import Tally
from species_mcp.nomenclature.text import fold, nearest
from species_mcp.services.context import Editor, Reader
from species_mcp.services.results import Written
from species_mcp.services.rules.programs import as_list, requirements_in, stored_programs, types_concerned
from species_mcp.store.tables import ProgramClass, Rule

BUILT_IN = {
    "Fish": (
        *("Anabantoids", "Brackish Water", "Catfish & Loaches", "Characins", "Cichlids - New World"),
        *("Cichlids - Old World", "Cyprinids", "Killifish", "Livebearers", "Marine", "Miscellaneous", "Native"),
    ),
    "Plant": (
        *("Anubias & Lagenandra", "Apongetons & Criniums", "Cryptocoryne", "Floating Plants", "Primitive Plants"),
        *("Rosette Plants", "Stem Plants", "Sword Plants", "Water Lilies"),
    ),
    "Invert": ("Shrimp", "Snail", "Other"),
    "Coral": ("Hard", "Soft"),
}
# The keys of the classes that say nothing about a species.
CATCH_ALL_CLASSES = {"miscellaneous", "other", ""}
# These say where a species lives rather than what it is related to.
HABITAT_CLASSES = {"native", "marine", "brackish water"}
_STORED = select(ProgramClass).order_by(col(ProgramClass.id))
_PORTAL_SPELLINGS = {"primative plants": "primitive plants", "water lilles": "water lilies"}


class ClassesDefined(Written):
    species_type: str
    classes: list[str]


@lru_cache(maxsize=1024)
def class_key(name: str) -> str:
    """Returns a key that is equal for two spellings of one class."""
    folded = " ".join(fold(name).replace("-", " - ").replace("&", " & ").split()).replace(" and ", " & ")
    return _PORTAL_SPELLINGS.get(folded, folded)


def covers(name: str, program_class: str) -> bool:
    """True if the first class is the second or includes it, as "Cichlids" includes "Cichlids - New World"."""
    return f"{class_key(program_class)} - ".startswith((f"{class_key(name)} - ", f"{class_key(name)}s - "))


@lru_cache(maxsize=1024)
def follows_lineage(name: str) -> bool:
    """True for a class that goes by kinship, unlike a club's own class or one that goes by habitat."""
    key = class_key(name)
    is_built_in = key in CATCH_ALL_CLASSES or any(key in map(class_key, names) for names in BUILT_IN.values())
    return is_built_in and key not in HABITAT_CLASSES


class Classes:
    def __init__(self, reader: Reader) -> None:
        self._by_type: dict[str | None, dict[str, str]] = {
            species_type: {class_key(name): name for name in names} for species_type, names in BUILT_IN.items()
        }
        self.added: list[tuple[str, str]] = []
        for stored in reader.db.all(_STORED):
            known = self._by_type.setdefault(stored.species_type, {})
            if stored.removed:
                known.pop(class_key(stored.program_class), None)
            else:
                known[class_key(stored.program_class)] = stored.program_class
        in_use = {bucket[:2] for bucket in reader.index.part(Tally).counts if bucket.program_class}
        for species_type, name in sorted(in_use, key=lambda pair: pair[1]):
            self._by_type.setdefault(species_type, {}).setdefault(class_key(name), name)

    def add(self, species_type: str, name: str) -> None:
        """Adds a class to this object only, and stores nothing."""
        if not self.spelling(species_type, name):
            self._by_type[species_type][class_key(name)] = name
            self.added.append((species_type, name))

    def of(self, species_type: str | None) -> list[str]:
        """Returns the classes of a type, or all classes if the type is unknown."""
        return sorted(self._known(species_type).values(), key=str.casefold)

    def by_type(self) -> dict[str, list[str]]:
        return {species_type: self.of(species_type) for species_type in BUILT_IN}

    def spelling(self, species_type: str | None, name: str) -> str | None:
        return self._known(species_type).get(class_key(name))

    def types_with(self, name: str) -> list[str]:
        return [species_type for species_type in BUILT_IN if self.spelling(species_type, name)]

    def require(self, species_type: str | None, name: str) -> str:
        if spelled := self.spelling(species_type, name):
            return spelled
        owners = self.types_with(name)
        issue = f"is a {owners[0]} class, not a {species_type} one" if owners else "is not a class"
        raise _refusal(name, issue, self.of(species_type), " (curate_taxonomy define_class adds one)")

    def covered_by(self, name: str) -> set[str]:
        """Returns the keys of the classes that a class filter selects."""
        keys = {key for key in self._known(None) if covers(name, key)}
        if not keys:
            raise _refusal(name, "is not a class", self.of(None))
        return keys

    def _known(self, species_type: str | None) -> dict[str, str]:
        if species_type in BUILT_IN:
            return self._by_type[species_type]
        return {key: name for known in reversed(self._by_type.values()) for key, name in known.items()}


def _refusal(name: str, issue: str, choices: Iterable[str], advice: str = "") -> Invalid:
    covered = [choice for choice in choices if covers(name, choice)]
    guess = "' or '".join(covered) or nearest(name, choices)
    issue = f"{quoted(name)} {issue}" + (f" (did you mean '{guess}'?)" if guess else "")
    return Invalid.field("program_class", issue, f"one of {', '.join(choices)}{advice}")


def define_class(
    editor: Editor, species_type: str, name: str, *, remove: bool, is_respelling: bool = False
) -> ClassesDefined:
    key, known = class_key(name), Classes(editor).spelling(species_type, name)
    built_in = key in map(class_key, BUILT_IN[species_type])
    own = [
        each
        for each in editor.db.all(_STORED)
        if (each.species_type, class_key(each.program_class)) == (species_type, key)
    ]
    if remove:
        _check_removable(editor, species_type, name, known)
    if is_respelling:
        editor.db.change_all([(each, {"program_class": name}) for each in own])
        if built_in and not own and name != known:
            editor.db.add(ProgramClass(species_type=species_type, program_class=name, removed=0))
    # A class that is only in use would vanish with its last species, so it is stored too.
    if remove or not known or not (own or built_in):
        editor.db.remove(own)
        # Only a difference from the built-in list is stored: a class that was added, or a built-in one removed.
        if remove == built_in:
            editor.db.add(ProgramClass(species_type=species_type, program_class=known or name, removed=int(remove)))
    if not remove and not built_in:
        editor.warn_of_portal(
            f"The portal's forms do not know the class {name!r}; members cannot choose it until they do."
        )
    done = "Removed" if remove else "Already had" if known else "Added"
    return {
        "species_type": species_type,
        "classes": Classes(editor).of(species_type),
        "message": f"{done} the {species_type} class {known or name}.",
    }


def _check_removable(editor: Editor, species_type: str, name: str, known: str | None) -> None:
    if known is None:
        classes = Classes(editor).of(species_type)
        raise NotFound(f"{species_type} has no class {quoted(name)}.", list(filter(None, [nearest(name, classes)])))
    users = sum(
        count
        for bucket, count in editor.index.part(Tally).counts.items()
        if bucket.species_type == species_type and class_key(bucket.program_class) == class_key(name)
    )
    rules = editor.db.all(select(Rule).where(or_(col(Rule.species_type).is_(None), Rule.species_type == species_type)))
    if any(class_key(text or "") == class_key(name) for rule in rules for text in (rule.for_class, rule.program_class)):
        raise Conflict(f"A rule names {known}. Remove or change it with set_rule first; species://rules lists them.")
    for document in (each.document() for each in stored_programs(editor)):
        for _, needed in requirements_in(document):
            named = map(class_key, as_list(needed.get("program_class")))
            if class_key(name) in named and [species_type] == [
                each for each in types_concerned(document, needed) if Classes(editor).spelling(each, name)
            ]:
                raise Conflict(f"The programme {document['name']} names {known}. Change it with set_program first.")
    if users:
        raise Conflict(
            f"{known} still holds {counted(users, 'species')}. Move them with manage_species update first.",
            species_count=users,
        )

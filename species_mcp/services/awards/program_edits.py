"""Storing and removing a club's award programmes."""

import calendar
import json
from collections.abc import Iterator, Mapping
from typing import Any

from sqlmodel import col, select

from species_mcp.errors import Invalid, NotFound, Problem, counted, quoted
from species_mcp.nomenclature.text import did_you_mean, name_key, nearest
from species_mcp.services.awards.breeding_records import require_our_database
from species_mcp.services.catalogue import other_columns
from species_mcp.services.catalogue.taxon_filter import selection_of
from species_mcp.services.context import Editor, Reader
from species_mcp.services.results import Written
from species_mcp.services.rules import programs
from species_mcp.services.rules.classes import Classes, covers
from species_mcp.services.rules.programs import Program, as_list, read_program
from species_mcp.services.sheets.columns import CLEAR, Headings
from species_mcp.store.tables import StoredProgram, Submission

_OTHER_COLUMNS = select(Submission.other_columns).where(col(Submission.other_columns).is_not(None)).distinct()


class ProgramSet(Written):
    name: str
    # The programme in sentences, to compare with the club's own rules.
    in_words: list[str]


def set_program(editor: Editor, document: Mapping[str, Any]) -> ProgramSet:
    require_our_database(editor)
    program = read_program(document)
    if problems := [*unknown_names(editor, program), *_columns_never_kept(program)]:
        raise Invalid.of(problems)
    _hint_at_columns(editor, program)
    outcome = store_program(editor, program)
    sizes = f"{counted(len(program.levels), 'level')} and {counted(len(program.awards), 'award')}"
    message = f"{outcome.capitalize()} the programme {program.name}, with {sizes}."
    honours = [f"{each.name}: {each.in_words()}." for each in (*program.levels, *program.awards)]
    return {
        "name": program.name,
        "in_words": [*scoring_in_words(program), *honours],
        "message": "Nothing to change." if outcome == "unchanged" else message,
    }


def store_program(editor: Editor, program: Program) -> str:
    """Stores a programme in place of any that has its name, and says whether it was created, updated or unchanged."""
    document = json.dumps(program.document(), ensure_ascii=False)
    if stored := row_named(editor, program.name):
        return "updated" if editor.db.change(stored, document=document) else "unchanged"
    editor.db.add(StoredProgram(name_key=name_key(program.name), document=document))
    return "created"


def remove_program(editor: Editor, document: Mapping[str, Any]) -> ProgramSet:
    require_our_database(editor)
    name = read_program({"name": document.get("name")}).name
    if (stored := row_named(editor, name)) is None:
        raise no_such_program(name, programs.stored_programs(editor))
    editor.db.remove([stored])
    return {"name": name, "in_words": [], "message": f"Removed the programme {name}. The records stay."}


def row_named(reader: Reader, name: str) -> StoredProgram | None:
    return next(iter(reader.db.among(StoredProgram, "name_key", [name_key(name)])), None)


def no_such_program(name: str, known: list[Program]) -> NotFound:
    guess = nearest(name, [each.name for each in known])
    return NotFound(f"There is no programme {quoted(name)}. species://programs lists them.", [guess] if guess else [])


def scoring_in_words(program: Program) -> list[str]:
    """Says how a programme's points are earned."""
    how_often = {"never": "once", "each_year": "once in each award year", "always": "every time"}
    what = {
        "species": "species, whatever its variety, strain or locality",
        "subspecies": "species or subspecies, whatever its variety, strain or locality",
        "variety": "species, and for each variety, strain or locality that is listed",
    }
    types = ", ".join(program.types) if program.species_types else "every type"
    return [
        f"It covers {types}. The award year starts in {calendar.month_name[program.year_starts]}.",
        f"A member earns points {how_often[program.credit_again]} for each {what[program.credit_per]}.",
        *(f"{each.name}: {each.in_words()}." for each in program.bonuses),
    ]


def unknown_names(reader: Reader, program: Program) -> Iterator[Problem]:
    """Finds the types, classes and taxa in a programme's requirements that none of its records could have."""
    document, classes = program.document(), Classes(reader)
    for path, requirement in programs.requirements_in(document):
        for name in (each for each in as_list(requirement.get("species_type")) if each not in program.types):
            issue = f"{name} is not among the programme's species_types"
            yield Problem(field=f"{path}.species_type", issue=issue, expected=f"one of {', '.join(program.types)}")
        known = [name for each in programs.types_concerned(document, requirement) for name in classes.of(each)]
        for name in as_list(requirement.get("program_class")):
            if not any(covers(name, each) for each in known):
                issue = f"{quoted(name)} is not a class of these types" + did_you_mean(name, known)
                yield Problem(field=f"{path}.program_class", issue=issue, expected=f"one of {', '.join(known)}")
        taxa = [(key, name) for key in ("taxon", "not_taxon") for name in as_list(requirement.get(key))]
        for key, name in taxa:
            try:
                selection_of(reader, name)
            except NotFound as unknown:
                issue = f"{quoted(name)} is no known genus or group" + did_you_mean(
                    name, unknown.details["suggestions"][:1]
                )
                expected = "a genus, a higher taxon or a group from species://taxa"
                yield Problem(field=f"{path}.{key}", issue=issue, expected=expected)


def _columns_never_kept(program: Program) -> Iterator[Problem]:
    """Finds the bonuses that wait for a yes in a column which an import reads as one of a record's own fields."""
    headings = Headings("submissions", {})
    for place, bonus in enumerate(program.bonuses):
        if (meaning := headings.meaning(bonus.column)) and meaning[1] >= CLEAR:
            issue = f"a column {quoted(bonus.when)} is read as a record's {meaning[0]}"
            yield Problem(field=f"program.bonuses[{place}].when", issue=issue, expected="another header")


def _hint_at_columns(editor: Editor, program: Program) -> None:
    """Says which of the bonuses' columns no record has, since a misspelt header would silently earn nothing."""
    if wanted := [each.column for each in program.bonuses if each.column]:
        editor.db.expect_slow_work()
        headers = {header for cells in editor.db.all(_OTHER_COLUMNS) for header in other_columns.decode(cells)}
        for column in (each for each in wanted if name_key(each) not in map(name_key, headers)):
            guess = did_you_mean(column, [*sorted(headers), programs.CLUB_FIRST, programs.CARES])
            say = editor.warn if guess else editor.hint
            say(f"No record has a cell under {quoted(column)} yet{guess}. A yes in that column earns the bonus.")

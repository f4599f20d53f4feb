"""What an import tells its caller."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple, NotRequired, TypedDict, cast

from species_mcp.errors import Invalid, Problem, counted
from species_mcp.services.context import Remarks
from species_mcp.services.results import Written

OUTCOMES = ("created", "updated", "unchanged", "skipped", "rules")
_EXAMPLES = 3


class Place(NamedTuple):
    row: int
    sheet: str = ""
    # Tells apart the names of a line that has several.
    part: int = 0

    def __str__(self) -> str:
        return f"row {self.row}" + (f" of {self.sheet}" if self.sheet else "")


class RowNote(TypedDict):
    row: int
    sheet: NotRequired[str]
    issue: str


class Imported(Written):
    rows: int
    created: int
    updated: int
    unchanged: int
    skipped: int
    rules: int
    problems: list[RowNote]
    columns: dict[str, str]
    unused_columns: list[str]
    changed: NotRequired[list[RowNote]]
    matched_inexactly: NotRequired[list[RowNote]]
    near_duplicates: NotRequired[list[RowNote]]
    similar_members: NotRequired[list[RowNote]]
    outdated_names: NotRequired[list[RowNote]]
    inferred: NotRequired[list[RowNote]]
    not_matched: NotRequired[list[RowNote]]
    not_matched_count: NotRequired[int]
    ignored_rows: NotRequired[list[RowNote]]
    # After a list that marks its species as CARES: the club's CARES species that it lacks.
    cares_not_on_list: NotRequired[list[str]]
    truncated: NotRequired[bool]


# The lists of notes, each with the warning that announces it.
NOTES = {
    "changed": "{} replaced a value",
    "matched_inexactly": "{} matched a species by another name or spelling",
    "near_duplicates": "{} made a species that is very like another",
    "similar_members": "{} brought a new member whose name is like another's",
    "outdated_names": "{} brought a name that is outdated or misspelt",
    "inferred": "{} had no class, and took one",
    "not_matched": "{} matched no species safely",
    "ignored_rows": "{} held no record",
}


class Report:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.columns: dict[str, str] = {}
        self.unused_columns: list[str] = []
        self.cares_not_on_list: list[str] = []
        # Each record's number among the items of the change.
        self.items: dict[Place, int] = {}
        self._notes: dict[str, list[tuple[Place, str]]] = defaultdict(list)
        self._cautions: dict[str, list[str]] = defaultdict(list)

    def copy(self) -> "Report":
        twin = copy.copy(self)
        twin.counts = self.counts.copy()
        twin._notes = defaultdict(list, {name: list(notes) for name, notes in self._notes.items()})
        twin._cautions = defaultdict(list, {text: list(examples) for text, examples in self._cautions.items()})
        return twin

    def note(self, name: str, place: Place, text: str) -> None:
        self._notes[name].append((place, text))

    def reject(self, place: Place, issue: str) -> None:
        self.counts["skipped"] += 1
        self.note("problems", place, issue)

    def caution(self, text: str, example: str) -> None:
        """Adds an example to a warning, so that many rows with the same oddity make only one."""
        self._cautions[text].append(example)

    def reasons(self) -> Callable[[Place], list[str]]:
        """Returns a function that lists a row's place in the file and the notes on it."""
        noted = defaultdict(list)
        for place, text in (note for name, notes in self._notes.items() if name != "changed" for note in notes):
            noted[place].append(text)
        return lambda place: [f"From {place} of the list", *noted[place]]

    def stop_at_problems(self) -> None:
        if problems := self._notes["problems"]:
            place, first = min(problems, key=_order)
            issue = f"{counted(len(problems), 'row')} cannot be imported (details.problems), first {place}: {first}"
            expected = "those rows corrected, or continue_on_error=true to take the others"
            raise Invalid.of(
                [Problem(field="rows", issue=issue, expected=expected)],
                problems=self._listed("problems"),
                columns=self.columns,
                unused_columns=self.unused_columns,
            )

    def answer(self, what: str, remarks: Remarks) -> Imported:
        for name, warning in {"problems": "{} could not be imported", **NOTES}.items():
            if notes := self._notes[name]:
                remarks.warnings.append(f"{warning.format(counted(len(notes), 'row'))} (see {name}).")
        for text, examples in self._cautions.items():
            examples = list(dict.fromkeys(examples))
            more = f", and {len(examples) - _EXAMPLES:,} more" if len(examples) > _EXAMPLES else ""
            remarks.warnings.append(f"{text}: {', '.join(examples[:_EXAMPLES])}{more}.")
        tally = ", ".join(f"{self.counts[outcome]:,} {outcome}" for outcome in OUTCOMES if outcome != "rules")
        tally += f", {counted(self.counts['rules'], 'rule')}" if self.counts["rules"] else ""
        answer = {
            "rows": self.counts.total(),
            **{outcome: self.counts[outcome] for outcome in OUTCOMES},
            "columns": self.columns,
            "unused_columns": self.unused_columns,
            "problems": self._listed("problems"),
            **{name: self._listed(name) for name in NOTES if self._notes[name]},
            "message": f"Imported {what}: {tally}.",
        }
        if self.cares_not_on_list:
            answer["cares_not_on_list"] = self.cares_not_on_list
            remarks.warnings.append(
                f"The list lacks {len(self.cares_not_on_list):,} of the club's CARES species, "
                "which stay marked (see cares_not_on_list)."
            )
        return cast(Imported, answer)

    def _listed(self, name: str) -> list[RowNote]:
        notes = self._notes[name] if name == "not_matched" else sorted(self._notes[name], key=_order)
        return [
            {"row": row, "sheet": sheet, "issue": text} if sheet else {"row": row, "issue": text}
            for (row, sheet, _), text in notes
        ]


def _order(note: tuple[Place, str]) -> tuple[str, int]:
    return note[0].sheet, note[0].row

"""What each approved record earns under a programme."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import func, literal_column, select

from species_mcp.index.entries import Entry
from species_mcp.nomenclature.text import name_key
from species_mcp.services.catalogue import other_columns
from species_mcp.services.context import Reader
from species_mcp.services.rules.programs import CARES, CLUB_FIRST, Bonus, Program
from species_mcp.store.queries import on_the_driver
from species_mcp.store.tables import COMMON_NAMES, SCIENTIFIC_NAMES, SUBMISSIONS

_APPROVED = on_the_driver(
    select(
        SUBMISSIONS.c.id,
        func.substr(SUBMISSIONS.c.approved_on, literal_column("1"), literal_column("10")),
        *SUBMISSIONS.c["member_id", "member_name"],
        # A record whose two names disagree goes by the scientific one.
        func.coalesce(SCIENTIFIC_NAMES.c.group_id, COMMON_NAMES.c.group_id, literal_column("0")),
        *SUBMISSIONS.c["points", "was_cares_species", "other_columns"],
    )
    .select_from(
        SUBMISSIONS.outerjoin(SCIENTIFIC_NAMES).outerjoin(
            COMMON_NAMES, SUBMISSIONS.c.common_name_id == COMMON_NAMES.c.common_name_id
        )
    )
    .where(SUBMISSIONS.c.approved_on.is_not(None))
    .order_by(SUBMISSIONS.c.id)
)

# The name and the points of each bonus that a record earns.
Bonuses = tuple[tuple[str, int], ...]


class Record(NamedTuple):
    """An approved breeding record."""

    id: int
    day: str
    member_id: int
    member: str | None
    # 0 if it counts for no species.
    group_id: int
    points: int | None
    was_cares_species: int | None
    other_columns: str | None


@dataclass(slots=True)
class Score:
    record: Record
    # None if the record counts for no species.
    entry: Entry | None
    # Equal for the records that are one species, or one variety, to this programme.
    credit_key: str = ""
    # None if neither the record nor its species has points.
    base_points: int | None = None
    is_club_first: bool = False
    bonuses: Bonuses = ()
    points: int = 0
    # The member's record that has the credit instead.
    repeats: "Score | None" = None

    @property
    def is_waiting(self) -> bool:
        """True if the record cannot be scored until it has a species, or that species has points."""
        return self.base_points is None and self.repeats is None


def approved_records(reader: Reader) -> list[Record]:
    """Reads the approved records, oldest first."""
    rows = reader.db.all(_APPROVED)
    rows.sort(key=itemgetter(1))
    return list(map(Record._make, rows))


def score_records(
    program: Program, records: Iterable[Record], entries: Mapping[int, Entry], credit_keys: Mapping[int, str]
) -> dict[int, list[Score]]:
    """Scores the records that count for one of these entries, and lists them by member. They must be oldest first."""
    scores: dict[int, list[Score]] = defaultdict(list)
    credited: dict[int, dict[object, Score]] = defaultdict(dict)
    first_days: dict[str, str] = {}
    bonuses_for, year_of = _BonusTable(program.bonuses), cache(program.year_of)
    is_yearly, is_once = program.credit_again == "each_year", program.credit_again != "always"
    for record in records:
        _, day, member_id, _, group_id, base, was_cares, cells = record
        if group_id not in entries:
            continue
        entry, key = entries[group_id], credit_keys[group_id]
        base = entry.base_points if base is None else base
        scores[member_id].append(score := Score(record, entry, key, base, first_days.setdefault(key, day) == day))
        credits, credit = credited[member_id], (key, year_of(day)) if is_yearly else key
        holder = credits.get(credit)
        if holder and holder.record.day != day:
            score.repeats = holder
            continue
        if base is None:
            continue
        is_cares = entry.is_cares_species if was_cares is None else was_cares
        score.bonuses, score.points = bonuses_for(base, score.is_club_first, is_cares, cells)
        if holder:
            credits[credit] = _better_of_one_day(holder, score)
        elif is_once:
            credits[credit] = score
    return scores


def _better_of_one_day(holder: Score, rival: Score) -> Score:
    """Gives the credit to the record that is worth more, so that the order in which they were stored does not count."""

    def worth(score: Score) -> tuple[object, ...]:
        return score.points, score.base_points, score.entry and score.entry.name

    winner, loser = (rival, holder) if worth(rival) > worth(holder) else (holder, rival)
    loser.repeats, loser.bonuses, loser.points = winner, (), 0
    return winner


class _BonusTable:
    """Works out a record's bonuses and its total. Most records are alike, so each answer is remembered."""

    def __init__(self, bonuses: Sequence[Bonus]) -> None:
        self._bonuses = bonuses
        self._key, self._says_yes = cache(name_key), cache(other_columns.yes_or_no)
        self._wanted = {name_key(each.column) for each in bonuses if each.column}
        self._ticked, self._earned = cache(self._find_ticked), cache(self._find_earned)

    def __call__(self, base: int, is_club_first: bool, is_cares: int, cells: str | None) -> tuple[Bonuses, int]:
        return self._earned(base, is_club_first, is_cares, self._ticked(cells) if cells and self._wanted else ())

    def _find_ticked(self, cells: str) -> tuple[str, ...]:
        wanted = ((self._key(header), text) for header, text in other_columns.decode(cells).items())
        return tuple(key for key, text in wanted if key in self._wanted and self._says_yes(text))

    def _find_earned(
        self, base: int, is_club_first: bool, is_cares: int, ticked: tuple[str, ...]
    ) -> tuple[Bonuses, int]:
        holds = {CLUB_FIRST: is_club_first, CARES: bool(is_cares), **dict.fromkeys(ticked, True)}
        earned = tuple(
            (each.name, each.add or (each.add_times or 0) * base)
            for each in self._bonuses
            if holds.get(name_key(each.when))
        )
        return earned, base + sum(points for _, points in earned)

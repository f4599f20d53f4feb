"""What each approved record earns under a programme."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from operator import attrgetter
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
        SUBMISSIONS.c.member_id,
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
    """Reads the approved records, in the order of their ids."""
    # Unlike `Record._make`, this runs no Python code for each row.
    return list(map(partial(tuple.__new__, Record), reader.db.all(_APPROVED)))


def by_member(records: Iterable[Record]) -> dict[int, list[Record]]:
    """Groups records by their member, oldest first."""
    found = defaultdict(list)
    for record in records:
        found[record.member_id].append(record)
    return {member_id: sorted(own, key=attrgetter("day")) for member_id, own in found.items()}


def first_days(records: Iterable[Record]) -> dict[int, str]:
    """Maps each species' id to the day of its earliest record."""
    found: dict[int, str] = {}
    for _, day, _, group_id, _, _, _ in records:
        if day < found.setdefault(group_id, day):
            found[group_id] = day
    return found


class Scorer:
    """Scores the records of these entries under one programme. `bred_on` has the club's first day for each entry."""

    def __init__(
        self, program: Program, entries: Collection[Entry], credit_keys: Mapping[int, str], bred_on: Mapping[int, str]
    ) -> None:
        firsts: dict[str, str] = {}
        for entry in sorted(entries, key=lambda each: bred_on[each.group_id]):
            firsts.setdefault(credit_keys[entry.group_id], bred_on[entry.group_id])
        self._covered = {each.group_id: (each, key := credit_keys[each.group_id], firsts[key]) for each in entries}
        self._credit_again, self._year_of = program.credit_again, cache(program.year_of)
        self._bonuses = _BonusTable(program.bonuses)

    def scores(self, records: Iterable[Record]) -> list[Score]:
        """Scores one member's records, which must be oldest first. Those of other entries are left out."""
        scores, credits = list[Score](), dict[object, Score]()
        covered, ticked, earned = self._covered, self._bonuses.ticked, self._bonuses.earned
        is_yearly, is_once = self._credit_again == "each_year", self._credit_again != "always"
        for record in records:
            _, day, _, group_id, base, was_cares, cells = record
            if group_id not in covered:
                continue
            entry, key, first_day = covered[group_id]
            base = entry.base_points if base is None else base
            scores.append(score := Score(record, entry, key, base, first_day == day))
            holder = credits.get(credit := (key, self._year_of(day)) if is_yearly else key)
            if holder and holder.record.day != day:
                score.repeats = holder
            elif base is not None:
                is_cares = entry.is_cares_species if was_cares is None else was_cares
                score.bonuses, score.points = earned(base, score.is_club_first, is_cares, ticked(cells))
                if is_once:
                    credits[credit] = _better_of_one_day(holder, score) if holder else score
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
        self._columns = {name_key(each.column) for each in bonuses if each.column}
        self._as_stored = [json.dumps(each, ensure_ascii=False) for each in self._columns]
        self.ticked, self.earned = cache(self._find_ticked), cache(self._find_earned)

    def _find_ticked(self, cells: str | None) -> tuple[str, ...]:
        """Lists the bonuses' columns that say yes. Cells that have none of their headers are not even parsed."""
        if not (cells and any(map(cells.casefold().__contains__, self._as_stored))):
            return ()
        texts = {name_key(header): text for header, text in other_columns.decode(cells).items()}
        return tuple(each for each in self._columns if other_columns.yes_or_no(texts.get(each, "")))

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

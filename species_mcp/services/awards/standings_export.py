"""Standings as the sheets of a file, and as the data of a page or of a meeting's report."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from species_mcp.nomenclature.text import storable
from species_mcp.services.awards.explanations import line_of, waiting_records
from species_mcp.services.awards.program_edits import scoring_in_words
from species_mcp.services.awards.scores import Score
from species_mcp.services.awards.standings import Standings, Table, credited, species_count
from species_mcp.services.catalogue.preferred_names import preferred_names

Data = dict[str, Any]
# By title, each sheet's columns and rows.
Sheets = dict[str, tuple[Sequence[str], list[Data]]]

_STANDING = ("program", "member", "points", "species_count", "level", "awards", "next_level", "missing", "waiting")
_LINE = ("program", "member", "date", "canonical_name", "base_points", "points", "reason", "submission_id")
_NEWS = ("program", "date", "member", "kind", "name", "points", "reason")
_WAITING = ("name", "submission_ids", "reason", "settle")


def standings_sheets(standings: Standings, year: int | None, since: str | None) -> Sheets:
    """The first sheet has the standings, or with `since` the news. A file of one table has only that."""
    if since:
        sheets: Sheets = {
            "News": (_NEWS, [row for table in standings.tables for row in _news(standings, table, since)])
        }
    else:
        sheets = {}
    rows = [
        {"waiting": None, **row, "missing": "; ".join(each["text"] for each in row["missing"])}
        for row in standings.rows(year)
    ]
    sheets["Standings"] = _STANDING, [{column: row[column] for column in _STANDING} for row in rows]
    if waiting := waiting_records(standings, standings.waiting()):
        sheets["Waiting"] = (
            _WAITING,
            [{**each, "submission_ids": [*map(str, each["submission_ids"])]} for each in waiting],
        )
    return sheets


def points_sheet(standings: Standings, year: int | None, since: str | None) -> Sheets:
    """Lists every record with the reason for its points."""
    lines = [
        _line(standings, table, score)
        for table in standings.tables
        for member_id in table.scores
        for score in table.scores_of(member_id, year)
        if score.record.day >= (since or "")
    ]
    return {"Points": (_LINE, sorted(lines, key=lambda each: (each["member"], each["date"])))}


def totals_sheet(standings: Standings, group_ids: Collection[int] | None) -> Sheets:
    """Sums each member's scores for these species, or for all if None, with the most points first."""
    standings.warn_of_gaps()
    rows: list[Data] = []
    for table in standings.tables:
        for member_id, scores in table.scores.items():
            if own := [each for each in scores if group_ids is None or each.record.group_id in group_ids]:
                totals = {"approved_records": len(own), "species_count": species_count(own)}
                totals |= {"total_points": sum(each.points for each in own)}
                waiting = {"waiting": sum(each.is_waiting for each in own) or None}
                rows.append(
                    {"member": standings.members[member_id], **totals, "program": table.program.name, **waiting}
                )
    columns = ["member", "approved_records", "species_count", "total_points"]
    columns += ["program"] * standings.has_programs + ["waiting"] * any(row["waiting"] for row in rows)
    return {"Totals": (columns, sorted(rows, key=lambda row: (-row["total_points"], row["member"])))}


def _line(standings: Standings, table: Table, score: Score) -> Data:
    member = standings.members[score.record.member_id]
    return {**line_of(standings, table, score), "member": member, "is_linked": score.entry is not None}


def _scores_since(table: Table, since: str) -> list[Score]:
    return sorted(
        (each for each in table if each.record.day >= since), key=lambda each: (each.record.day, each.record.id)
    )


def _reached(table: Table, since: str) -> list[Data]:
    found = [{**each, "member": row["member"]} for row in table.rows(since=since) for each in row["reached"]]
    return sorted(found, key=lambda each: each["date"])


def _news(standings: Standings, table: Table, since: str) -> Iterator[Data]:
    for each in _reached(table, since):
        yield dict.fromkeys(_NEWS) | each | {"program": table.program.name}
    for score in _scores_since(table, since):
        kind = "waiting" if score.is_waiting else "repeat" if score.repeats else "breeding"
        line = _line(standings, table, score)
        line |= {"kind": "club first" if _is_news_of_a_first(score) else kind, "name": line["canonical_name"]}
        yield {column: line[column] for column in _NEWS}


def _is_news_of_a_first(score: Score) -> bool:
    return score.is_club_first and not (score.repeats or score.is_waiting)


def standings_page(standings: Standings, year: int | None, since: str | None) -> Data:
    """Returns the page's data: for each programme its ranking, or with `since` what has happened since that day."""
    standings.warn_of_gaps()
    common = preferred_names(standings.reader, list(standings.entries.values()))

    def lines(table: Table, scores: Sequence[Score]) -> list[Data]:
        return [
            _line(standings, table, each) | {"common": storable(common.get(each.record.group_id) or "")}
            for each in scores
        ]

    def ranking(table: Table) -> Data:
        rows = [(row, member_id) for member_id in table.scores if (row := table.row(member_id, year))]
        rows.sort(key=lambda each: (-each[0]["points"], each[0]["member"].casefold()))
        places: dict[int, int] = {}
        return {
            "rows": [
                {"waiting": 0, **row, "place": places.setdefault(row["points"], place)}
                | {"lines": lines(table, sorted(table.scores_of(member_id, year), key=lambda each: each.record.day))}
                for place, (row, member_id) in enumerate(rows, 1)
            ],
            "waiting": lines(
                table, [each for each in table.waiting if year in (None, table.program.year_of(each.record.day))]
            ),
        }

    def report(table: Table, since: str) -> Data:
        scores = _scores_since(table, since)
        return {
            "reached": _reached(table, since),
            "firsts": lines(table, [each for each in scores if _is_news_of_a_first(each)]),
            "rows": lines(table, credited(scores)),
            "repeats": lines(table, [each for each in scores if each.repeats]),
            "waiting": lines(table, table.waiting),
        }

    programs = [
        {
            "name": table.program.name,
            "year": year and (str(year) if table.program.year_starts == 1 else f"{year}–{(year + 1) % 100:02}"),
            "scoring": scoring_in_words(table.program),
            "levels": [(each.name, each.in_words()) for each in table.program.levels],
            "awards": [(each.name, each.in_words()) for each in table.program.awards],
            **(report(table, since) if since else ranking(table)),
        }
        for table in standings.tables
    ]
    return {"programs": programs, "since": since, "has_programs": standings.has_programs}

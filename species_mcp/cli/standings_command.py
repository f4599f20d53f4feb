"""`species-mcp standings`."""

from argparse import ArgumentParser, Namespace
from typing import Any
from urllib.parse import quote, urlencode

from species_mcp.cli.flags import catalogue_for
from species_mcp.cli.terminal import say, show_table, show_warnings
from species_mcp.library import Catalogue
from species_mcp.services.awards.standings import WAITING_URI


def standings_flags(parser: ArgumentParser) -> None:
    parser.add_argument("member", nargs="?", metavar="MEMBER", help="explain this member's points, record by record")
    parser.add_argument("--program", metavar="NAME", help="only this programme")
    parser.add_argument("--year", metavar="YEAR", help="the points of the award year that starts in this year")
    parser.add_argument("--since", metavar="DATE", help="only the levels and awards reached since this day")


def run_standings(options: Namespace) -> None:
    query = urlencode({name: value for name in ("program", "year", "since") if (value := getattr(options, name))})
    with catalogue_for(options) as catalogue:
        if options.member:
            answer = catalogue.species.view(uri=f"species://standings/{quote(options.member, safe='')}?{query}")
            _show_member(answer["data"])
        else:
            answer = _whole(catalogue, f"species://standings?{query}")
            (_show_reached if options.since else _show_standings)(answer["data"])
            if any(WAITING_URI in each for each in answer.get("warnings", ())):
                answer["warnings"] = [each for each in answer["warnings"] if WAITING_URI not in each]
                _show_waiting(_whole(catalogue, WAITING_URI)["data"])
    show_warnings(answer)


def _whole(catalogue: Catalogue, uri: str) -> Any:
    answer: Any = catalogue.species.view(uri=uri, limit=1_000)
    page = answer
    while "next_offset" in page:
        page = catalogue.species.view(uri=uri, limit=1_000, offset=page["next_offset"])
        answer["data"] += page["data"]
    return answer


def _show_standings(rows: list[Any]) -> None:
    if not rows:
        say("No approved record counts here. `species-mcp import FILE --kind submissions` loads records.")
    for place, program in enumerate(dict.fromkeys(row["program"] for row in rows)):
        say(f"\n{program}" if place else program)
        show_table(
            ["Member", "Points", "Species", "Level and awards", "Next"],
            (
                [
                    *(row["member"], f"{row['points']:,}", row["species_count"]),
                    ", ".join(filter(None, (row["level"], *row["awards"]))),
                    f"{row['next_level']}: {'; '.join(each['text'] for each in row['missing'])}" * bool(row["missing"]),
                ]
                for row in rows
                if row["program"] == program
            ),
        )


def _show_reached(rows: list[Any]) -> None:
    if not rows:
        say("Nobody has reached a level or an award since then.")
    reached = [
        [each["date"], row["member"], f"{each['name']} ({each['kind']})", row["program"]]
        for row in rows
        for each in row["reached"]
    ]
    show_table(["Date", "Member", "Reached", "Programme"], sorted(reached, key=lambda each: each[0]))


def _show_member(account: Any) -> None:
    if account["standings"]:
        _show_standings(account["standings"])
        say("")
    lines = [
        [each["date"], each["canonical_name"], each["points"], f"{each['reason']} {each.get('settle', '')}".strip()]
        for each in account["records"]
    ]
    lines += [
        [each["date"], each["scientific_name"] or each["common_name"], 0, f"It is {each['status']}."]
        for each in account.get("not_approved", ())
    ]
    show_table(["Date", "Species", "Points", "Why"], lines)


def _show_waiting(groups: list[Any]) -> None:
    say("")
    show_table(
        ["Waiting", "Records", "Why, and what settles it"],
        ([each["name"], len(each["submission_ids"]), f"{each['reason']}\n{each['settle']}"] for each in groups),
    )

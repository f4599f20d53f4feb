"""What a report of changes holds. It is for a meeting, so it names nobody and leads with what members notice."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

from sqlmodel import col, select

from species_mcp.errors import counted
from species_mcp.services.changes import proposals
from species_mcp.services.changes.account import account_of_change
from species_mcp.services.changes.cards import row_notes
from species_mcp.services.changes.facts import ShownChange, net
from species_mcp.services.context import Reader
from species_mcp.store import journal
from species_mcp.store.steps import Step
from species_mcp.store.tables import CHANGES, DISMISSALS, SUBMISSIONS, Change, Proposal

_LEADING = (
    "new_species",
    "removed",
    "merged_into",
    "canonical_name",
    "species_type",
    "program_class",
    "base_points",
    "is_cares_species",
)
_TOTALS = {
    "merged_into": "merged",
    "canonical_name": "renamed",
    "species_type": "type changed",
    "program_class": "class changed",
    "base_points": "points changed",
}
_GATHERED_FROM = 5
_UNREPORTED = (SUBMISSIONS.name, DISMISSALS.name)


def report_since(reader: Reader, since: str, wanted: Collection[int] | None) -> dict[str, Any]:
    """`wanted` narrows it to some species. A change that was undone is listed without its values."""
    reader.db.expect_slow_work()
    changes = reader.db.all(select(Change).where(Change.at >= since).order_by(col(Change.change_id)))
    return _report("Changes to the catalogue", since, list(_sections(reader, changes, wanted)))


def report_of_proposal(reader: Reader, proposal_id: int, wanted: Collection[int] | None) -> dict[str, Any]:
    proposal, items = proposals.proposal_by_id(reader, proposal_id), proposals.items_of(reader, proposal_id)
    if proposal.status == proposals.APPLIED:
        # Items may have been skipped, swapped or stale, so only the journal knows what was done.
        done = reader.db.all(select(Change).where(Change.proposal_id == proposal_id))
        return _report(f"What proposal {proposal_id} changed", None, list(_sections(reader, done, wanted)))
    facts = [fact for item in items for fact in item.facts]
    changes, notes = [each.shown() for each in net(facts)], list(row_notes(facts))
    status = "waiting for a decision" if proposal.status == proposals.OPEN else proposal.status
    heading = {"label": f"Proposal {proposal_id}", "at": proposal.at, "status": status, "notes": notes}
    section = _section(reader, _title(proposal), changes, wanted)
    return _report("Proposed changes", None, [section | heading])


def _sections(reader: Reader, changes: list[Change], wanted: Collection[int] | None) -> Iterator[dict[str, Any]]:
    listed = {each.change_id for each in changes if each.undone}
    for change in changes:
        if wanted is not None and journal.species_of(reader.db, change.change_id).keys().isdisjoint(wanted):
            continue
        steps = [] if change.undone else journal.steps_of(reader.db, change.change_id)
        if _undoes_one_of(steps, listed):
            continue
        facts = net(account_of_change(reader, change.change_id, steps))
        lines = [each.shown() for each in facts if each.topic not in ("record", "suggestion")]
        status = "undone since" if change.undone else "details pruned" if change.pruned else ""
        heading = {"label": f"Change {change.change_id}", "at": change.at, "status": status, "notes": []}
        if lines or status or any(step.table in _UNREPORTED for step in steps):
            yield _section(reader, _title(change), lines, wanted) | heading


def _title(change: Change | Proposal) -> str:
    """The summary of an `accept` is a tally of checks, whose names mean nothing to members."""
    return change.reason or ("Corrections that the audit suggested" if change.operation == "accept" else change.summary)


def _undoes_one_of(steps: list[Step], change_ids: Collection[int]) -> bool:
    """Such a change and its undoing come to nothing."""
    marked = (row for step in steps if step.table == CHANGES.name for row in step.named(step.after))
    return any(row.get("undone") and row["change_id"] in change_ids for row in marked)


def _report(title: str, since: str | None, sections: list[dict[str, Any]]) -> dict[str, Any]:
    counts = sum((section["counts"] for section in sections), Counter[str]())
    totals = {_TOTALS.get(field, field): counts[field] for field in _LEADING if counts[field]}
    return {"title": title, "since": since, "totals": totals, "changes": sections}


def _section(
    reader: Reader, title: str, changes: Iterable[ShownChange], wanted: Collection[int] | None
) -> dict[str, Any]:
    by_subject: dict[object, list[ShownChange]] = defaultdict(list)
    for change in changes:
        if change["old"] != change["new"] and (wanted is None or change["group_id"] in wanted):
            by_subject[change["group_id"] or change["canonical_name"] or change.get("about")].append(change)
    lines = [line for own in by_subject.values() for line in _condensed(reader, own)]
    repriced = {line["canonical_name"] for line in lines if line["field"] in ("base_points", "is_cares_species")}
    lines.sort(
        key=lambda line: ("about" not in line, line["canonical_name"] not in repriced, line["canonical_name"] or "")
    )
    leading = [line for line in lines if line["field"] in _LEADING or "about" in line]
    return {
        "title": title,
        "counts": Counter(line["field"] for line in leading if "about" not in line),
        "lines": list(_gathered(leading)),
        "details": [line for line in lines if line["field"] not in _LEADING and "about" not in line],
    }


def _gathered(lines: list[ShownChange]) -> Iterator[Mapping[str, Any]]:
    """Many species that change alike share one line."""
    alike: dict[str, list[ShownChange]] = defaultdict(list)
    for line in lines:
        alike[repr([line.get(part) for part in ("about", "field", "old", "new")])].append(line)
    for own in alike.values():
        if len(own) < _GATHERED_FROM:
            yield from own
        else:
            names = [line["canonical_name"] or "" for line in own]
            yield {**own[0], "canonical_name": None, "about": counted(len(own), "species"), "names": names}


def _condensed(reader: Reader, changes: list[ShownChange]) -> Iterator[ShownChange]:
    """A species that comes or goes takes one line, and a second if it is merged into one with other points."""
    last = {change["field"]: change for change in changes}
    names = [change for change in changes if change["field"] == "canonical_name"]

    def filing(side: Literal["old", "new"]) -> str:
        values = {field: change[side] for field, change in last.items()}
        points = values.get("base_points")
        parts = (values.get("program_class"), points and f"{points} points", values.get("is_cares_species") and "CARES")
        return ", ".join(filter(None, parts))

    if names and names[-1]["new"] is None:
        yield last.get("merged_into") or {**names[-1], "field": "removed", "old": filing("old")}
        if "merged_into" in last and "base_points" in last:
            for kept in reader.exact_names.any_name(last["merged_into"]["new"] or "")[:1]:
                if (points := last["base_points"]["old"]) and kept.base_points not in (None, points):
                    yield {**last["base_points"], "new": kept.base_points}
    elif names and names[0]["old"] is None:
        yield {**names[-1], "field": "new_species", "new": filing("new")}
    else:
        yield from changes

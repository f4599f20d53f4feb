"""What a report of changes holds: the net account of a period or a proposal, told once for each species."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlmodel import col, select

from species_mcp.services.catalogue.preferred_names import preferred_names, usual_name
from species_mcp.services.changes import proposals
from species_mcp.services.changes.account import account_of_change
from species_mcp.services.changes.facts import MERGED_INTO, NAME, SUBMISSIONS, Fact, by_item, net
from species_mcp.services.context import Reader
from species_mcp.store.tables import WORTH, Change

_FILING = (*WORTH, "species_type")
Data = dict[str, Any]
# The facts of one change or item, and the reason that was given for them.
Source = tuple[Sequence[Fact], str | None]


class Cause(NamedTuple):
    reason: str = ""
    rule: str = ""
    is_a_merge: bool = False


def report_since(reader: Reader, since: str, wanted: Collection[int] | None) -> Data:
    """`wanted` narrows it to some species. A change and its undoing cancel out."""
    reader.db.expect_slow_work()
    changes = reader.db.all(select(Change).where(Change.at >= since).order_by(col(Change.change_id)))
    kept = [each for each in changes if not each.pruned]
    sources = [(account_of_change(reader, each.change_id), None if each.undone else each.reason) for each in kept]
    period = {"since": since, "proposal": None, "count": len(changes), "pruned": len(changes) - len(kept)}
    return period | {"told": _told(reader, sources, wanted, is_current=True), "left_out": [], "problems": []}


def report_of_proposal(
    reader: Reader, proposal_id: int, items: Sequence[proposals.StoredItem], wanted: Collection[int] | None
) -> Data:
    """The items that are not applied, and will not be, are told apart: together if they were left out alike."""
    reader.db.expect_slow_work()
    proposal, groups = proposals.proposal_by_id(reader, proposal_id), defaultdict[Any, list[Source]](list)
    for each in items:
        reason = "; ".join(each.item.reasons) if proposal.operation == "batch" else None
        groups[None if each.state in ("waiting", "applied") else (each.state, each.why_stale)] += [(each.facts, reason)]
    told = _told(reader, groups.pop(None, []), wanted, is_current=proposal.status == proposals.OPEN)
    left_out = [
        {"state": state, "why": why, "count": len(sources), "told": _told(reader, sources, wanted, is_current=False)}
        for (state, why), sources in groups.items()
    ]
    heading = {"since": None, "proposal": proposal.model_dump(), "count": 1, "pruned": 0}
    return heading | {"told": told, "left_out": left_out, "problems": json.loads(proposal.problems or "[]")}


def _told(reader: Reader, sources: Sequence[Source], wanted: Collection[int] | None, *, is_current: bool) -> Data:
    """The club's present common names are only used in a report that reaches to the present."""
    ids, every, causes = dict[Any, int](), list[Fact](), dict[object, Cause]()
    for own, reason in ((own, reason) for facts, reason in sources for own in by_item(facts).values()):
        rule = next((each.about or "" for each in own if each.topic == "rule"), "")
        cause = Cause(reason or "", rule, any(each.field == MERGED_INTO and each.new for each in own))
        every += (own := list(_identified(own, ids)))
        causes |= {_key(each): cause for each in own if each.old != each.new and not any(causes.get(_key(each), ()))}
    facts = [each for each in net(every) if each.topic != "suggestion" and not each.field.endswith("synced_at")]
    species = _species(every, facts, causes)
    shown = {key: each for key, each in species.items() if wanted is None or key in wanted or each["ends"] in wanted}
    entries = [entry for key in species if is_current and (entry := reader.index.entries.get(key))]
    chosen = preferred_names(reader, entries)
    for key, each in species.items():
        each["common"] = chosen.get(key) or usual_name(reader, each["name"], None, each["names"])
    awards = [
        {"from": species.get(each.other_group_id), "to": species.get(each.group_id) if each.new else None}
        | {"submissions": each.submissions, "reason": causes.get(_key(each), Cause()).reason}
        for each in facts
        if each.submissions and (each.group_id in shown or each.other_group_id in shown)
    ]
    others = [each for each in facts if each.about and wanted is None]
    whole = {each.about for each in others if each.field == "species_latin_name" and None in (each.old, each.new)}
    rows = [each.rows.get(SUBMISSIONS, {}) for each in every if each.rows and wanted is None]
    reasons = (causes.get(_key(each), Cause()).reason for each in facts if wanted is None or each.group_id in shown)
    changed = (each for each in shown.values() if each["fate"] or each["moves"] or each["details"])
    return {
        "species": sorted(changed, key=lambda each: each["was"] or each["name"]),
        "awards": awards,
        "others": [each for each in others if each.about not in whole],
        "records": sum(each.get("added", 0) - each.get("removed", 0) for each in rows),
        "reasons": list(dict.fromkeys(filter(None, reasons))),
        "holders": {each.new: species[each.group_id]["name"] for each in facts if each.is_of_a_list and each.group_id},
    }


def _key(fact: Fact) -> object:
    return fact.subject, fact.field, repr(fact.new)


def _identified(facts: Sequence[Fact], ids: dict[Any, int]) -> Iterator[Fact]:
    """Gives a species that a proposal would create an id of its own, which follows it through renames."""
    for fact in (each for each in facts if each.field == NAME and not each.group_id):
        ids[fact.new or fact.old] = ids.setdefault(fact.old or fact.new, -1 - len(ids))
    for fact in facts:
        other = ids.get(fact.old) if fact.submissions else ids.get(fact.new) if fact.field == MERGED_INTO else None
        own = fact.group_id or ids.get(fact.canonical_name)
        yield fact._replace(group_id=own, other_group_id=fact.other_group_id or other)


def _species(every: Sequence[Fact], facts: Sequence[Fact], causes: dict[object, Cause]) -> dict[Any, Data]:
    """Those who breed a merged species get the values of the entry that it ends in, so these are its new ones."""
    names, own, common = dict[Any, Any](), defaultdict[Any, list[Fact]](list), defaultdict[Any, list[str]](list)
    for fact in every:
        names[fact.other_group_id] = (fact.old or fact.new) if fact.submissions else fact.new or fact.old
        names[fact.group_id] = fact.canonical_name
        common[fact.group_id] += [fact.new or fact.old] if fact.field == "common_name" else []
    for fact in facts:
        own[fact.group_id].append(fact)
    last = {(each.group_id, each.field): each for each in every}
    gone = {key for (key, field), each in last.items() if field == NAME and not each.new}
    arriving = {each.old for each in facts if each.is_of_a_list and each.group_id in gone}
    arriving |= {name for each in facts if each.field == NAME for name in (each.old, each.new)}

    def story(key: int) -> Data:
        fields, ends, merges = {each.field: each for each in own[key]}, key, set()
        while (merge := last.get((ends, MERGED_INTO))) and merge.new and merge.other_group_id and ends not in merges:
            merges.add(ends)
            ends = merge.other_group_id
        was, name = fields[NAME][3:5] if NAME in fields else [names[key] or "A species that is gone"] * 2
        fate = "new" if not was else "deleted" if ends in gone else "merged" if not name else "renamed" * (was != name)
        moves = {}
        for field in WORTH if fate == "merged" else _FILING:
            old, final = fields[field].old if field in fields else None, last.get((ends, field))
            if final and (field in fields or fate == "merged") and (old or None) != (final.new or None):
                cause = causes.get(_key(fields[MERGED_INTO] if fate == "merged" else final), Cause())
                moves[field] = {"old": old, "new": final.new, **cause._asdict()}
        listed = (each for each in own[key] if each.field not in (*_FILING, NAME, MERGED_INTO, SUBMISSIONS))
        # The names that come with a merge, a rename or a new species go without saying.
        details = [each for each in listed if each.old or not each.is_of_a_list or each.new not in arriving]
        details = [each for each in details if name and (was or each.topic) and names[key]]
        found = {"was": was, "name": name or was, "fate": fate, "ends": ends, "into": names.get(ends)}
        return found | {"moves": moves, "details": details, "names": common[key]}

    return {key: story(key) for key in {key for each in facts for key in (each.group_id, each.other_group_id) if key}}

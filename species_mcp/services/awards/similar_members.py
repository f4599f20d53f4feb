"""Notices a new member whose name is close to another's. It never joins them, since they may be two people."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from species_mcp.nomenclature.text import folded_words
from species_mcp.services.awards.breeding_records import BreedingRecord, own_number
from species_mcp.services.sheets.row_report import Report
from species_mcp.store.tables import Submission

# The English short forms that are not simply the start of a given name. The list is model-compiled.
_SHORT_FORMS = (
    "robert bob bobby robbie, william bill billy liam, richard dick rick ricky, james jim jimmy jamie, john jack "
    "johnny jon, michael mike mick, david dave, thomas tom tommy, charles chuck charlie, edward ted eddie ned, "
    "theodore ted, anthony tony, joseph joe joey, stephen steve steven, andrew andy drew, lawrence larry, gerald "
    "jerry gerry, henry hank harry, nicholas nick, kenneth kenny, daniel danny, ronald ronnie, donald donnie, jacob "
    "jake, francis frank, eugene gene, terence terry, elizabeth liz beth betty betsy, margaret peggy maggie meg, "
    "katherine kate kathy katie, catherine cathy kate, susan sue suzy, patricia patty trish, deborah debbie, "
    "jennifer jenny, rebecca becky, victoria vicky, cynthia cindy, sandra sandy, judith judy, dorothy dot"
)
_ONE_NAME = [frozenset(each.split()) for each in _SHORT_FORMS.split(",")]
_COUPLE = re.compile(r"\s+and\s+|[&+/]", re.IGNORECASE)
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "jr", "sr", "the", "family"])
_LETTERS_FOR_A_SLIP, _MOST_COMPARED = 4, 200


class _Person(NamedTuple):
    given: str
    family: str


class _Member(NamedTuple):
    id: int
    people: list[_Person]
    # A row of the file, or a stored record. It stands in for the name, which an answer never shows.
    where: str


def note_similar_members(stored: Iterable[Submission], records: Sequence[BreedingRecord], report: Report) -> None:
    """Notes the first row of each new member who may be a stored one, or one of an earlier row."""
    known = {each.member_id or 0: (each.member_name or "", f"record {each.id}") for each in stored}
    new = {each.member_id: each for each in reversed(records) if each.member_id not in known}
    by_family: dict[str, list[_Member]] = defaultdict(list)

    def add(member: _Member) -> None:
        for family in {each.family for each in member.people}:
            by_family[family].append(member)

    for member_id, (name, where) in known.items() if new else ():
        add(_Member(member_id, _people(name), where))
    for record in sorted(new.values(), key=lambda each: each.place[::-1]):
        member = _Member(record.member_id, _people(record.member), str(record.place))
        families = (
            family
            for person in member.people
            for family, *_ in process.extract(person.family, by_family.keys(), scorer=OSA.distance, score_cutoff=1)
        )
        others = (other for family in families for other in by_family[family][:_MOST_COMPARED])
        if like := next((other for other in others if _may_be_one(member, other)), None):
            how = "shares a person with" if len(member.people) + len(like.people) > 2 else "is close to"
            report.note("similar_members", record.place, f"its member is new, and the name {how} that in {like.where}")
        add(member)


def _people(name: str) -> list[_Person]:
    """Splits a member's name into people. In "Bob and Sue Ray", both have the family name."""
    family, comma, given = name.partition(",")
    name = f"{given} {family}" if comma and set(folded_words(given)) - _TITLES else name
    parts = [words for part in _COUPLE.split(name) if (words := [w for w in folded_words(part) if w not in _TITLES])]
    # Names that are told apart by a number are no slips of each other.
    if not parts or parts[-1][-1].isdigit():
        return []
    return [_Person(words[0], (words if words[1:] else parts[-1])[-1]) for words in parts]


def _may_be_one(one: _Member, other: _Member) -> bool:
    if own_number(one.id) is not None and own_number(other.id) is not None:
        return False
    return any(_is_alike(ours, theirs) for ours in one.people for theirs in other.people)


def _is_alike(one: _Person, other: _Person) -> bool:
    if one.family != other.family:
        return one.given == other.given and _is_a_slip(one.family, other.family)
    short, long = sorted((one.given, other.given), key=len)
    return long.startswith(short) or _is_a_slip(short, long) or any({short, long} <= each for each in _ONE_NAME)


def _is_a_slip(one: str, other: str) -> bool:
    return max(len(one), len(other)) >= _LETTERS_FOR_A_SLIP and OSA.distance(one, other) <= 1

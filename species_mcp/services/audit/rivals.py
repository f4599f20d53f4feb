"""Which suggestions exclude each other, as their fixes tell."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from species_mcp.nomenclature.garbled_text import repair
from species_mcp.nomenclature.text import name_key, squash
from species_mcp.services.audit.fixes import Create, Delete, DeleteName, EditName, Fix, Merge, Rename, Update
from species_mcp.services.audit.suggestions import Suggestion

# For each matter, the outcomes that a fix can live with. Two fixes exclude each other if they share none in a matter.
Claims = dict[str, list[object]]


class Rivals:
    def __init__(self, offered: Sequence[Suggestion]) -> None:
        # By check, since `accept` sees only the checks of the suggestions that it is given.
        self._partners: dict[tuple[str, int], set[int]] = defaultdict(set)
        for check, (keep, drop) in ((each.check, pair) for each in offered for pair in each.merges):
            self._partners[check, keep].add(drop)
            self._partners[check, drop].add(keep)
        self._claimants = Counter(matter for each in offered for matter in self._matters(each))

    def claims_of(self, suggestion: Suggestion) -> Claims:
        """Leaves out the matters that no other suggestion touches."""
        return {matter: own for matter, own in self._all_claims(suggestion).items() if self._claimants[matter] > 1}

    def _matters(self, suggestion: Suggestion) -> set[str]:
        """A merge may be swapped."""
        return {*self._all_claims(suggestion), *(f"survivor of {keep}" for keep, _ in suggestion.merges)}

    def _all_claims(self, suggestion: Suggestion) -> Claims:
        return dict(claim for fix in suggestion.fix for claim in self._claims(suggestion.check, fix))

    def _claims(self, check: str, fix: Fix) -> Iterator[tuple[str, list[object]]]:
        match fix:
            case Merge(keep, drop):
                yield f"survivor of {drop}", [keep]
                # Two merges may make a chain if the check of either has paired the chain's two ends.
                yield f"entry {drop}", [keep, *(f"with {each}" for each in self._partners[check, keep] - {drop})]
                yield f"entry {keep}", ["stays", f"with {drop}", *self._partners[check, drop] - {keep}]
            case Rename(group_id):
                yield f"entry {group_id}", ["stays"]
                yield f"name of {group_id}", [name := name_key(fix.name)]
                yield f"holder of {name}", [group_id]
            case Create(new_name):
                yield f"holder of {name_key(new_name)}", ["a new entry"]
            case Delete(group_id):
                yield f"entry {group_id}", ["deleted"]
            case Update(group_id, values):
                yield from ((f"{field} of {group_id}", [value]) for field, value in values.items())
            case DeleteName(kind, name_id):
                yield f"{kind.id} {name_id}", ["deleted"]
            case EditName(kind, name_id, old, new) if squash(repair(old)) != squash(new):
                yield f"{kind.id} {name_id}", [new]

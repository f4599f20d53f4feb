"""Which suggestions exclude each other, as their fixes tell."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from species_mcp.nomenclature.garbling import repair
from species_mcp.nomenclature.text import name_key, squash
from species_mcp.services.audit.fixes import Delete, DeleteName, EditName, Fix, Merge, Rename, Update
from species_mcp.services.audit.suggestions import Suggestion

# For each matter, the outcomes that a fix can live with. Two fixes exclude each other if they share none in a matter.
Claims = dict[str, list[object]]


class Rivals:
    def __init__(self, offered: Sequence[Suggestion]) -> None:
        self._partners: dict[int, set[int]] = defaultdict(set)
        for keep, drop in (pair for each in offered for pair in each.merges):
            self._partners[keep].add(drop)
            self._partners[drop].add(keep)
        self._claimants = Counter(matter for each in offered for matter in self._all_claims(each))

    def claims_of(self, suggestion: Suggestion) -> Claims:
        """Leaves out the matters that no other suggestion touches."""
        return {matter: own for matter, own in self._all_claims(suggestion).items() if self._claimants[matter] > 1}

    def _all_claims(self, suggestion: Suggestion) -> Claims:
        return dict(claim for fix in suggestion.fix for claim in self._claims(fix))

    def _claims(self, fix: Fix) -> Iterator[tuple[str, list[object]]]:
        match fix:
            case Merge(keep, drop):
                yield f"entry {drop}", [keep]
                # The survivor may be merged onward, into an entry that the audit paired with the other one too.
                yield f"entry {keep}", ["stays", *sorted(self._partners[drop] - {keep})]
            case Rename(group_id, genus, epithet):
                yield f"entry {group_id}", ["stays"]
                yield f"name of {group_id}", [name := name_key(f"{genus} {epithet}")]
                yield f"holder of {name}", [group_id]
            case Delete(group_id):
                yield f"entry {group_id}", ["deleted"]
            case Update(group_id, values):
                yield from ((f"{field} of {group_id}", [value]) for field, value in values.items())
            case DeleteName(kind, name_id):
                yield f"{kind.id} {name_id}", ["deleted"]
            case EditName(kind, name_id, old, new) if squash(repair(old)) != squash(new):
                yield f"{kind.id} {name_id}", [new]

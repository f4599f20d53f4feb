"""Combining a row's two names. The scientific one weighs more, and the common one may narrow it or cast doubt."""

from species_mcp.matching.authority import Authority
from species_mcp.matching.candidates import candidate
from species_mcp.matching.resolution import Resolution
from species_mcp.nomenclature import penalties
from species_mcp.taxonomy.taxa import Taxon, share_family


class TwoNames:
    def __init__(self, authority: Authority, latin: Resolution, common: Resolution, common_name: str) -> None:
        self._authority, self._latin, self._common, self._common_name = authority, latin, common, common_name
        self._of_latin, self._of_common = self._taxon(latin), self._taxon(common)

    def together(self) -> Resolution:
        latin, common, ours, theirs = self._latin, self._common, self._of_latin, self._of_common
        if _is_firm(latin):
            return _in_doubt(latin, common) if _is_firm(common) and self._are_two_species() else latin
        if ours and theirs and not share_family(ours, theirs):
            return _in_doubt(latin, common) if _is_firm(common) else latin
        if _is_firm(common):
            return common if self._leaves_room_for_the_common_name() else _in_doubt(common, latin)
        return latin if latin.status != "none" or latin.identification else common

    def _are_two_species(self) -> bool:
        one, other, ours, theirs = self._latin.entry, self._common.entry, self._of_latin, self._of_common
        if not (ours and theirs):
            # With only one taxon known, they differ if they are two entries, or the entry is in another genus.
            entry, known = (one, theirs) if one and theirs else (other, ours)
            is_of_another_genus = bool(entry and known and entry.genus != known.name_at("genus"))
            return one is not other if one and other else is_of_another_genus
        # The club may have the common name under another entry, although it is a name of this species.
        usual = self._authority.identify(self._common_name)
        meanings = [theirs, *(usual.taxa if usual else ())]
        return not (one and one is other) and all(each.species != ours.species for each in meanings)

    def _leaves_room_for_the_common_name(self) -> bool:
        """True if the unsure scientific name fits the common name's species. If not, it may name a relative."""
        latin, ours, theirs = self._latin, self._of_latin, self._of_common
        if latin.status == "suggested" and latin.candidates[0].entry is self._common.entry:
            return True
        if not (ours and theirs):
            return False
        was_in_it = any(key.startswith(f"{ours.key} ") for key in self._authority.former_keys(theirs))
        is_only_a_genus = latin.identification is not None and latin.identification.is_sure
        return ours.species == theirs.species or (is_only_a_genus and (ours in theirs.lineage or was_in_it))

    def _taxon(self, resolution: Resolution) -> Taxon | None:
        if not resolution.entry:
            return resolution.identification and resolution.identification.taxon
        return found.taxon if (found := self._authority.place_entry(resolution.entry)) and found.is_sure else None


def _is_firm(resolution: Resolution) -> bool:
    found = resolution.identification
    return resolution.entry is not None or (found is not None and found.is_sure and found.taxon.is_species_or_below)


def _in_doubt(first: Resolution, second: Resolution) -> Resolution:
    """Returns a resolution that offers each name's species, and takes neither for sure."""
    doubt, both = penalties.NAMES_DISAGREE, (first, second)
    matches = (each.candidates[0] for each in both if each.entry)
    candidates = [candidate(each.entry, each.matched_name, each.match_type, doubt) for each in matches]
    found = next((each.identification for each in both if each.identification and not each.entry), None)
    status = "suggested" if candidates else first.status
    return Resolution(status, candidates or first.candidates, None, found and found.doubted(doubt), doubt.reason)

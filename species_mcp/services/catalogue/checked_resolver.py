"""The resolver, corrected by reference names where a source knows the typed name."""

from species_mcp.index.entries import Entry
from species_mcp.index.exact_names import ExactNames
from species_mcp.index.typed_names import reading_of
from species_mcp.matching.candidates import DOUBT, RESEMBLES, Candidate, candidate
from species_mcp.matching.resolver import Resolution, Resolver
from species_mcp.nomenclature.formal import reference_key
from species_mcp.nomenclature.parser import Reading, parse
from species_mcp.nomenclature.spelling import Penalty, root
from species_mcp.services.context import Reader
from species_mcp.services.sources.listings import fits_kingdom
from species_mcp.services.sources.references import Opinion, references_of


class CheckedResolver(Resolver):
    def __init__(self, reader: Reader, species_type: str | None = None) -> None:
        super().__init__(reader.index, species_type)
        self._references = references_of(reader)
        self._exact_names = reader.index.part(ExactNames)

    def resolve(self, text: str) -> Resolution:
        found = super().resolve(text)
        if not self._references.sources:
            return found
        parsed = parse(text)
        for reading in parsed.parts or [parsed.whole]:
            if (name := self._known_name(reading)) is not None:
                opinions = self._references.opinions(name, self._species_type)
                checked = self._checked(found, name, opinions, is_alone=not parsed.parts)
                reference = (opinions[0].accepted[0], opinions[0].source) if opinions[0].is_certain else None
                return checked._replace(reference=reference)
        return found

    def _known_name(self, reading: Reading) -> str | None:
        if not (reading.genus and reading.epithet) or reading.is_doubtful or reading.codes:
            return None
        binomial = f"{reading.genus} {reading.epithet}"
        # The parser splits "novae-zelandiae" and the like into two words.
        longer = [f"{binomial} {reading.rest[0]}", f"{binomial}{reading.rest[0]}"] if reading.rest else []
        names = longer if reading.has_subspecies else [*longer, binomial]
        return next((name for name in names if self._references.opinions(name, self._species_type)), None)

    def _checked(self, found: Resolution, name: str, opinions: list[Opinion], *, is_alone: bool) -> Resolution:
        meant = {reference_key(accepted): opinion for opinion in opinions for accepted in opinion.accepted}
        best = found.candidates[0] if found.candidates else None
        if best and _is_spelt(best.matched_name, name) and best.confidence >= 1 - DOUBT - 0.05:
            other = None if _is_spelt(best.entry.name, name) else self._references.accepted_key(best.entry)
            if found.status == "matched" and other and other not in meant:
                doubt = Penalty(DOUBT, f"but {opinions[0].source} holds that to be another species")
                return Resolution("suggested", [best.doubted(doubt), *self._holders(name, meant)][:5])
            return found
        holders = self._holders(name, meant)
        if not holders:
            return self._without_lookalikes(found, name)
        is_sure = len(meant) == len(holders) == 1 and all(each.is_certain for each in opinions)
        is_opposed = not is_alone and any(
            each.entry is not holders[0].entry and each.confidence >= RESEMBLES for each in found.candidates[:1]
        )
        if is_sure and not is_opposed and holders[0].confidence > 1 - DOUBT:
            return Resolution("matched", holders)
        doubted = [each.doubted(Penalty(DOUBT / 2, "")) for each in holders[:5]]
        return Resolution("ambiguous" if len(holders) > 1 else "suggested", doubted)

    def _holders(self, name: str, meant: dict[str, Opinion]) -> list[Candidate]:
        """The catalogue's entries for these accepted names: under that name, or else under an older or a newer one."""
        found: dict[int, Candidate] = {}
        for key, opinion in meant.items():
            accepted = next(each for each in opinion.accepted if reference_key(each) == key)
            named = self._named(key, opinion)
            entries = [entry for entry in named if reference_key(entry.name) == key]
            if not entries:
                older = (
                    entry for synonym in self._references.synonyms_of(key) for entry in self._named(synonym, opinion)
                )
                entries = [entry for entry in older if self._references.accepted_key(entry) == key]
                entries += [entry for entry in named if not self._references.opinions(entry.name, entry.species_type)]
            for entry in entries:
                is_accepted = key == reference_key(name)
                said = f"accepts it for {entry.name}" if is_accepted else f"has it as a synonym of {accepted}"
                # A club may keep apart two species that a source has made one.
                is_lumped = entry not in named and root(reference_key(entry.name).split()[-1]) != root(key.split()[-1])
                doubt = Penalty(DOUBT + 0.02 if is_lumped else 0.08, f"{opinion.source} {said}")
                found.setdefault(entry.group_id, candidate(entry, entry.name, "reference", doubt))
        return sorted(found.values(), key=lambda each: (-each.confidence, each.entry.name))

    def _named(self, key: str, opinion: Opinion) -> list[Entry]:
        letters = key.replace(" ", "")
        ids = {*self._exact_names.ids_with_letters(letters), *self._typed_names.cleaned.get(letters)}
        return [
            entry
            for entry in map(self._entries.__getitem__, sorted(ids))
            if key in map(reference_key, (entry.name, *entry.scientific_names))
            if self._species_type in (None, entry.species_type) and fits_kingdom(opinion.kingdom, entry.species_type)
        ]

    def _without_lookalikes(self, found: Resolution, name: str) -> Resolution:
        """A species that the club lacks. Only an entry that no source knows may still be it, misspelt or moved."""
        unknown = [
            each
            for each in found.candidates
            if each.confidence >= RESEMBLES
            if not self._references.opinions(each.entry.name, each.entry.species_type)
            if each.matched_name == each.entry.name
            or not self._references.opinions(each.matched_name, each.entry.species_type)
        ]
        if unknown:
            return found if unknown == found.candidates else Resolution("suggested", unknown)
        genus = name.partition(" ")[0]
        return Resolution("genus_only", [], genus) if self._members(genus) else Resolution("none", [])


def _is_spelt(known: str, name: str) -> bool:
    """True also if the known name goes on with a locality or variety."""
    return name.replace(" ", "") in ("".join(reading_of(known).words[:count]) for count in (2, 3))

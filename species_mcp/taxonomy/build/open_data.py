"""Putting the open data into a draft. iNaturalist is the newer, and decides what is accepted."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from species_mcp.errors import Invalid
from species_mcp.nomenclature.parser import key_of, parse_formal
from species_mcp.nomenclature.spelling import root
from species_mcp.nomenclature.vocabulary import KIND_WORDS
from species_mcp.taxonomy.build import publishers
from species_mcp.taxonomy.build.draft import INATURALIST, NCBI, Draft, Node, Standing
from species_mcp.taxonomy.build.publishers import Downloads
from species_mcp.taxonomy.taxa import ANIMALS, PLANTS, RANKS

_KINGDOMS = {"Animalia": ANIMALS, "Metazoa": ANIMALS, "Plantae": PLANTS, "Viridiplantae": PLANTS}
_LINEAGE = ("kingdom", "phylum", "class", "order", "family", "genus")
# The full downloads hold all life. Of these groups every species is kept, and of the next ones every genus.
_WITH_SPECIES = frozenset(
    [
        "Actinopterygii",
        "Chondrichthyes",
        "Myxini",
        "Petromyzonti",
        "Sarcopterygii",
        "Anthozoa",
        "Decapoda",
        "Branchiopoda",
    ]
)
_WITH_GENERA = _WITH_SPECIES | {"Plantae", "Mollusca", "Cnidaria", "Echinodermata", "Malacostraca", "Amphibia"}
# So are the species of any family that the project's own tables name, unless it is as vast as the daisies.
_LARGEST_FAMILY = 5_000
# For each rank below the species: ours, and the word that stands for it in a plant's name.
_BELOW_SPECIES = {"subspecies": ("subspecies", "subsp."), "variety": ("variety", "var."), "form": ("variety", "f.")}
_FORMAL = re.compile(r"[A-Z][a-z]+(?: (?:[x×] )?[a-z-]{2,}(?: (?:(?:subsp|var|f)\. )?[a-z-]{3,})?)?")


def add_inaturalist(draft: Draft, downloads: Downloads, named: Collection[str], languages: Sequence[str]) -> None:
    """`named` holds the genera and families of the project's own tables. English is read besides `languages`."""
    for language in languages:
        if not any(downloads.records(publishers.vernacular_names(language))):
            expected = "a language as iNaturalist's archive spells it, such as german"
            raise Invalid.field("--language", f"no source holds VernacularNames-{language}.csv", expected)

    def records() -> Iterator[dict[str, str]]:
        found = downloads.records(publishers.TAXA, "id", *_LINEAGE, "scientificName", "taxonRank")
        return (each for each in found if each["kingdom"] in _KINGDOMS)

    sizes, families = Counter[str](), set[str]()
    for record in records():
        sizes[record["family"]] += record["taxonRank"] == "species"
        if record["genus"] in named or record["family"] in named:
            families.add(record["family"])
    if not sizes:
        raise Invalid.field("SOURCE", "none holds iNaturalist's taxa.csv", "that file, or its archive or folder")
    whole = _WITH_SPECIES | {family for family in families if family and sizes[family] <= _LARGEST_FAMILY}
    by_id: dict[str, Node] = {}
    # A species must be there before its subspecies.
    for ranks in (("family", "genus", "species", "hybrid"), _BELOW_SPECIES):
        for record in records():
            lineage, is_group = [record[rank] for rank in _LINEAGE], record["taxonRank"] in _LINEAGE
            is_wanted = record["genus"] in named or not (_WITH_GENERA if is_group else whole).isdisjoint(lineage)
            if is_wanted and record["taxonRank"] in ranks and (node := _add_record(draft, record)):
                by_id[record["id"]] = node
    for language in ("english", *languages):
        for record in downloads.records(publishers.vernacular_names(language), "id", "vernacularName"):
            if node := by_id.get(record["id"]):
                draft.add_everyday_name(record["vernacularName"], node, Standing.OPEN_DATA)


def _is_usable(name: str) -> bool:
    """True for a formal name, unless it is NCBI's label for a sample, or has a word that the parser drops (Aka)."""
    words = [word for word in name.split() if len(word) > 1 and not word.endswith(".")]
    is_formal = _FORMAL.fullmatch(name) is not None and "environmental" not in words
    return is_formal and len(key_of(name).split()) == len(words)


def _add_record(draft: Draft, record: dict[str, str]) -> Node | None:
    name, rank, kingdom = record["scientificName"], record["taxonRank"], _KINGDOMS[record["kingdom"]]
    if not _is_usable(name):
        return None
    parent = None
    for level in filter(record.get, _LINEAGE):
        parent = draft.add(Node(record[level], kingdom, level, parent, INATURALIST))
    if rank in _LINEAGE:
        return parent
    if rank not in _BELOW_SPECIES:
        return draft.add(Node(name, kingdom, "species", parent, INATURALIST))
    species, _, last = name.rpartition(" ")
    if species.endswith(f" {last}") or not (parent := draft.find(species, kingdom)):
        return None
    rank, marker = _BELOW_SPECIES[rank]
    return draft.add(
        Node(f"{species} {marker} {last}" if kingdom == PLANTS else name, kingdom, rank, parent, INATURALIST)
    )


class Ncbi:
    """Adds tribes, subfamilies, synonyms and English names, and the species of known genera that iNaturalist lacks."""

    def __init__(self, draft: Draft, downloads: Downloads) -> None:
        self._draft, self._downloads = draft, downloads
        self._tree = {cells[0]: (cells[1], cells[2]) for cells in downloads.dump(publishers.NODES)}
        self._names: dict[str, str] = {}
        self._synonyms: dict[str, list[str]] = defaultdict(list)
        self._english: dict[str, list[str]] = defaultdict(list)
        for taxon_id, text, _, kind, *_ in downloads.dump(publishers.NAMES):
            if kind == "scientific name" and _is_usable(text):
                self._names[taxon_id] = text
            elif kind in ("synonym", "equivalent name") and _is_usable(name := parse_formal(text).canonical):
                self._synonyms[taxon_id].append(name)
            elif kind.endswith("common name"):
                self._english[taxon_id].insert(0 if kind.startswith("genbank") else 99, text)

    def add(self) -> None:
        nodes = {taxon_id: node for taxon_id in self._names if (node := self._node(taxon_id))}
        self._add_tribes(nodes)
        for taxon_id, node in nodes.items():
            for name in (self._names[taxon_id], *self._synonyms.get(taxon_id, ())):
                if (" " in name) == (" " in node.name):
                    self._draft.add_synonym(name, node)
        for record in self._downloads.records(publishers.TITLES, "ncbi_taxon_id", "title"):
            if node := nodes.get(record["ncbi_taxon_id"]):
                self._name(node, record["title"].partition(" (")[0], Standing.ARTICLE_TITLE)
        for taxon_id, node in nodes.items():
            for text in self._english.get(taxon_id, ()):
                self._name(node, text, Standing.OPEN_DATA)

    def _name(self, node: Node, text: str, standing: Standing) -> None:
        its = key_of(text), node.kingdom
        # NCBI calls one species simply "killifish".
        if (
            text.lower() not in KIND_WORDS
            and node.rank in RANKS
            and its not in self._draft.nodes
            and not self._draft.synonyms.get(its)
        ):
            self._draft.add_everyday_name(text, node, standing)
            node.usual_name = node.usual_name or (text[0].upper() + text[1:] if " " in node.name else "")

    def _ancestors(self, taxon_id: str) -> Iterator[tuple[str, str]]:
        """The name and the rank of each, the nearest first."""
        while (parent := self._tree.get(taxon_id, (taxon_id,))[0]) != taxon_id and parent in self._tree:
            yield self._names.get(parent, ""), self._tree[parent][1]
            taxon_id = parent

    def _node(self, taxon_id: str) -> Node | None:
        name, rank = self._names[taxon_id], self._tree.get(taxon_id, ("", ""))[1]
        kingdom = next((_KINGDOMS[each] for each, _ in self._ancestors(taxon_id) if each in _KINGDOMS), None)
        if kingdom is None or rank == "subgenus":
            return None
        find, its = self._draft.find, (parse_formal(name).species_key, kingdom)
        if found := find(name, kingdom) or self._draft.nodes.get(its) or self._draft.departed.get(its):
            return found
        accepted = [node for each in self._synonyms.get(taxon_id, ()) if (node := find(each, kingdom))]
        accepted = [node for node in accepted if node.publisher == INATURALIST and (" " in node.name) == (" " in name)]
        namesakes = [node for node in accepted if root(node.name.split()[-1]) == root(name.split()[-1])]
        if len(likeliest := namesakes or accepted) == 1:
            return likeliest[0]
        return self._new_species(taxon_id, name, kingdom) if rank == "species" and " " in name else None

    def _new_species(self, taxon_id: str, name: str, kingdom: str) -> Node | None:
        family_name = next((each for each, rank in self._ancestors(taxon_id) if rank == "family"), "")
        family, genus_name = self._draft.find(family_name, kingdom), name.partition(" ")[0]
        genus = self._draft.find(genus_name, kingdom)
        if not (family and family in self._families_with_species):
            return None
        genus = genus or self._draft.add(Node(genus_name, kingdom, "genus", family, NCBI))
        return self._draft.add(Node(name.replace(" x ", " × "), kingdom, "species", genus, NCBI))

    @cached_property
    def _families_with_species(self) -> set[Node]:
        return {each for node in self._draft.nodes.values() if node.rank == "species" for each in node.lineage}

    def _add_tribes(self, nodes: dict[str, Node]) -> None:
        """Only where the two publishers put the genus in the same family."""
        for taxon_id, genus in nodes.items():
            if genus.rank == "genus" and genus.parent and genus.parent.rank == "family":
                above = {rank: name for name, rank in self._ancestors(taxon_id)}
                for rank in ("subfamily", "tribe") if above.get("family") == genus.parent.name else ():
                    if above.get(rank):
                        genus.parent = self._draft.add(Node(above[rank], genus.kingdom, rank, genus.parent, NCBI))

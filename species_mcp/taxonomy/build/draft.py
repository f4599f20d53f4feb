"""A taxonomy while it is being built, and the lines that it becomes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from species_mcp.nomenclature.parser import key_of, parse
from species_mcp.nomenclature.spelling import root
from species_mcp.nomenclature.tokens import words_in
from species_mcp.taxonomy.table import Section
from species_mcp.taxonomy.taxa import RANKS, SYNONYM, NameRow, everyday_key

# A taxon's key and its kingdom.
Id = tuple[str, str]
Line = tuple[Section, Sequence[str]]
INATURALIST, NCBI, HOBBY = "iNaturalist", "NCBI", "the hobby layer"


class Standing(IntEnum):
    """Where an everyday name comes from. The taxa that share a name are offered in this order."""

    USUAL_IN_THE_HOBBY = 0
    IN_THE_HOBBY = 1
    STRAIN = 2
    FROM_A_CULTIVAR = 3
    ARTICLE_TITLE = 4
    OPEN_DATA = 5


@dataclass(slots=True, eq=False)
class Node:
    name: str
    kingdom: str
    rank: str
    parent: "Node | None"
    publisher: str
    in_hobby: bool = False
    usual_name: str = ""
    species_type: str = ""
    program_class: str = ""

    @property
    def id(self) -> Id:
        return key_of(self.name), self.kingdom

    @property
    def lineage(self) -> list["Node"]:
        return [self, *self.parent.lineage] if self.parent else [self]


class Draft:
    def __init__(self, short_forms: dict[str, str]) -> None:
        self.short_forms = short_forms
        self.nodes: dict[Id, Node] = {}
        self.synonyms: dict[Id, list[Node]] = defaultdict(list)
        # The species that keep the hobby's name, by iNaturalist's name for them.
        self.departed: dict[Id, Node] = {}
        # The former names that only the hobby layer gives.
        self.unconfirmed: set[Id] = set()
        # Accepted names that the hobby uses for another species, each with that species.
        self.misapplied: list[tuple[str, Node]] = []
        self._everyday: dict[str, dict[Node, Standing]] = defaultdict(dict)

    def add(self, node: Node) -> Node:
        """The first taxon of a name stays."""
        return self.nodes.setdefault(node.id, node)

    def find(self, name: str, kingdom: str) -> Node | None:
        return self.nodes.get((key_of(name), kingdom))

    def add_synonym(self, name: str, node: Node) -> None:
        if (its := (key_of(name), node.kingdom)) not in self.nodes and node not in self.synonyms[its]:
            self.synonyms[its].append(node)

    def add_everyday_name(self, name: str, node: Node, standing: Standing) -> None:
        # The parser takes the last word of "Green Sea Mat" for a shop's, so the name is entered with and without it.
        for key in filter(
            None, (everyday_key(words, self.short_forms) for words in (parse(name).words, words_in(name)))
        ):
            self._everyday[key][node] = min(standing, self._everyday[key].get(node, standing))

    def sink(self, node: Node, into: Sequence[Node]) -> None:
        """Makes a taxon a synonym. Its names follow when the lines are written."""
        del self.nodes[node.id]
        self.synonyms[node.id] = list(into)

    def current(self, node: Node) -> list[Node]:
        if self.nodes.get(node.id) is node:
            return [node]
        return [each for other in self.synonyms.get(node.id, ()) if other is not node for each in self.current(other)]

    def lines(self) -> Iterator[Line]:
        synonyms = [
            (key, each)
            for (key, kingdom), nodes in list(self.synonyms.items())
            if (key, kingdom) not in self.nodes
            for each in dict.fromkeys(current for node in nodes for current in self.current(node))
        ]
        yield from ((Section.NAME, (key, *self._row(key, node))) for (key, _), node in self.nodes.items())
        for key, node in synonyms + self.misapplied:
            flags = "m" if (key, node.kingdom) in self.unconfirmed else ""
            yield Section.NAME, (key, *NameRow(node.kingdom, SYNONYM, node.name, flags=flags))
        yield from ((Section.SHORT_FORM, pair) for pair in self.short_forms.items())
        for key, holders in self._everyday.items():
            for node in self._meant(holders):
                flag = "s" if holders.get(node) == Standing.STRAIN else ""
                yield Section.EVERYDAY, (key, node.kingdom, node.name, flag)
        yield from self._indexes(synonyms)

    def _row(self, key: str, node: Node) -> NameRow:
        parent = next(iter(self.current(node.parent)), None) if node.parent else None
        is_plain = node.rank == "species" and parent is not None and parent.id[0] == key.partition(" ")[0]
        is_own = node.publisher == HOBBY or node in self.departed.values()
        return NameRow(
            node.kingdom,
            *(("", "") if is_plain else (node.rank, parent.name if parent else "")),
            "" if node.name == key.capitalize() else node.name,
            *(
                ("h" if node.in_hobby else "n" if node.publisher == NCBI else "") + "o" * is_own,
                node.usual_name,
                node.species_type,
                node.program_class,
            ),
        )

    def _meant(self, holders: dict[Node, Standing]) -> list[Node]:
        """In a club, a name means a taxon that is kept, if any such has it, and a species before its group."""
        ranked = [
            (each, holders[node]) for node in sorted(holders, key=holders.__getitem__) for each in self.current(node)
        ]
        chosen = [node for node, standing in ranked if standing <= Standing.STRAIN]
        chosen = chosen or [node for node, standing in ranked if standing == Standing.FROM_A_CULTIVAR]
        others = [node for node, standing in ranked if standing > Standing.FROM_A_CULTIVAR]
        species = [node for node in others if node.rank in RANKS[:4]]
        kept = [node for node in species if node.in_hobby]
        for node in kept if chosen else kept or species or others:
            if not any(node in other.lineage or other in node.lineage for other in chosen):
                chosen.append(node)
        return sorted(chosen, key=lambda node: any(node in other.lineage[1:] for other in chosen))

    def _indexes(self, synonyms: list[tuple[str, Node]]) -> Iterator[Line]:
        former: dict[str, list[str]] = defaultdict(list)
        moves: dict[str, Counter[str]] = defaultdict(Counter)
        for key, node in synonyms:
            former[node.id[0]].append(key)
            old, new = key.split(), node.id[0].split()
            if len(old) == 2 and len(new) > 1 and old[0] != new[0]:
                moves[old[0]][new[0]] += 1
        by_root: dict[str, set[str]] = defaultdict(set)
        by_letter: dict[str, set[str]] = defaultdict(set)
        for words in map(str.split, [*(key for key, _ in self.nodes), *(key for key, _ in synonyms)]):
            if len(words) == 2:
                by_root[root(words[1])].add(words[0])
                by_letter[words[0][0]].add(words[0])
        for section, index in ((Section.FORMER, former), (Section.EPITHET, by_root), (Section.GENERA, by_letter)):
            yield from ((section, (key, *sorted(values))) for key, values in index.items())
        for genus, counts in moves.items():
            yield Section.MOVES, (genus, *sorted(counts, key=lambda each: (-counts[each], each)))

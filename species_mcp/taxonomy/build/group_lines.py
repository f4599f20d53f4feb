"""Turning the table of hobby groups into the lines of a build."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from species_mcp.taxonomy.build.draft import Draft, Line, Node
from species_mcp.taxonomy.build.own_tables import items_in
from species_mcp.taxonomy.groups import IS_MIXED, JOINS, LEAVES, spelling_key
from species_mcp.taxonomy.table import Section
from species_mcp.taxonomy.taxa import ANIMALS, PLANTS, RANKS

GROUP_COLUMNS = ("group", "other_names", "taxa", "except")


class GroupLines:
    """`unknown` collects the names in the table that the taxonomy does not accept, or that two groups share."""

    def __init__(self, draft: Draft, rows: list[list[str]]) -> None:
        self._draft = draft
        self.unknown: list[str] = []
        self._other_names: dict[str, list[str]] = {name: [] for name, *_ in rows}
        # For each group, whether each taxon or other group that it names is in it.
        self._taxa: dict[str, dict[Node, bool]] = defaultdict(dict)
        self._parts: dict[str, dict[str, bool]] = defaultdict(dict)
        for name, other_names, taxa, exceptions in rows:
            self._other_names[name] += items_in(other_names)
            for cell, is_in in ((taxa, True), (exceptions, False)):
                for each in items_in(cell):
                    self._note(name, each, is_in)
        informal = ((name, *own) for name, own in self._other_names.items() if not self._find(name))
        spellings = Counter(key for names in informal for key in set(map(spelling_key, names)))
        self.unknown += [key for key, count in spellings.items() if count > 1]
        self._add_dissolved_genera()

    def _note(self, group: str, name: str, is_in: bool) -> None:
        if node := self._find(name):
            self._taxa[group][node] = is_in
        elif name in self._other_names:
            self._parts[group][name] = is_in
        else:
            self.unknown.append(name)

    def _find(self, name: str) -> Node | None:
        """Returns the accepted taxon. Of a plant and an animal with one name, it is the one that is kept."""
        nodes = filter(None, (self._draft.find(name, kingdom) for kingdom in (ANIMALS, PLANTS)))
        return max(nodes, key=lambda node: node.in_hobby, default=None)

    def _add_dissolved_genera(self) -> None:
        """Makes a group of each genus that is no longer accepted, with the hobby's species that were in it."""
        for (key, kingdom), nodes in self._draft.synonyms.items():
            genus = key.partition(" ")[0].capitalize()
            if key.count(" ") == 1 and not self._draft.find(genus, kingdom):
                for node in (each for one in nodes for each in self._draft.current(one) if each.in_hobby):
                    self._taxa[genus].setdefault(node, True)

    def _holds(self, group: str, node: Node | None) -> bool:
        for each in node.lineage if node else ():
            if each in self._taxa[group]:
                return self._taxa[group][each]
            verdicts = [
                is_in
                for part, is_in in self._parts[group].items()
                if each in self._named_by(part) and self._holds(part, node)
            ]
            if verdicts:
                return all(verdicts)
        return False

    def _named_by(self, group: str) -> dict[Node, bool]:
        named = dict(self._taxa[group])
        for part in self._parts[group]:
            named |= self._named_by(part)
        return named

    def lines(self) -> Iterator[Line]:
        sizes = Counter(each for node in self._draft.nodes.values() if node.rank == "species" for each in node.lineage)
        marks: dict[Node, list[str]] = defaultdict(list)
        for group in sorted({*self._other_names, *self._taxa}):
            # Only the taxa at which membership changes are marked.
            edges = {node: self._holds(group, node) for node in self._named_by(group)}
            edges = {node: is_in for node, is_in in edges.items() if is_in != self._holds(group, node.parent)}
            for node, is_in in edges.items():
                marks[node].append((JOINS if is_in else LEAVES) + group)
                for genus in (each for each in node.lineage[1:] if each.rank == "genus"):
                    marks[genus] += [IS_MIXED] * (IS_MIXED not in marks[genus])
            count = sum(sizes[node] * (1 if is_in else -1) for node, is_in in edges.items())
            taxon, roots = self._find(group), sorted(node.id[0] for node, is_in in edges.items() if is_in)
            is_informal = group in self._other_names and not self._was_a_genus(group)
            kind = taxon.rank if taxon else "hobby" if is_informal else "genus"
            size, other_names = count + (sizes[taxon] if taxon else 0), "|".join(self._other_names.get(group, ()))
            yield Section.GROUP, (group, kind, str(size), other_names, *roots)
        yield from ((Section.MARKS, (*node.id, *own)) for node, own in marks.items())
        children = defaultdict(list)
        for node in self._draft.nodes.values():
            if node.parent and node.rank not in RANKS[:4]:
                children[node.parent].append(node.id[0])
        yield from (
            (Section.CHILDREN, (node.id[0], str(sizes[node]), *sorted(keys))) for node, keys in children.items()
        )

    def _was_a_genus(self, name: str) -> bool:
        is_one_word = name.istitle() and " " not in name
        return is_one_word and any(key.startswith(f"{name.lower()} ") for key, _ in self._draft.synonyms)

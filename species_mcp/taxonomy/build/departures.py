"""Keeping the hobby's names for the species whose revision is disputed, or that the hobby has not followed."""

from collections.abc import Iterator

from species_mcp.taxonomy.build.draft import HOBBY, Draft, Node
from species_mcp.taxonomy.build.own_tables import items_in, read_table
from species_mcp.taxonomy.taxa import ANIMALS, FOLDER, PLANTS


def read_departures() -> Iterator[tuple[str, str]]:
    """Yields iNaturalist's name and the kept name of each species in the table."""
    header = ("source_genus", "kept_genus", "epithets", "reason")
    for source_genus, kept_genus, epithets, _ in read_table(FOLDER / "departures.csv", header):
        for theirs, _, ours in (each.partition(">") for each in items_in(epithets)):
            yield f"{source_genus} {theirs}", f"{kept_genus} {ours or theirs}"


def depart(draft: Draft, kept_names: dict[str, str]) -> list[str]:
    """Gives species their kept names, and returns the source's names that the draft lacks."""
    found = {name: draft.find(name, ANIMALS) or draft.find(name, PLANTS) for name in kept_names}
    species = {node: name for name, node in found.items() if node}
    moving = [(node, species[each]) for node in draft.nodes.values() for each in (node, node.parent) if each in species]
    # One species may take the name that another gives up, so all leave before any arrives.
    for node, _ in moving:
        draft.departed[node.id] = draft.nodes.pop(node.id)
    for node, name in moving:
        node.name = kept_names[name] + node.name.removeprefix(name)
        if node in species and node.parent:
            genus = node.name.partition(" ")[0]
            node.parent = draft.add(Node(genus, node.kingdom, "genus", node.parent.parent, HOBBY))
        draft.nodes[node.id] = node
    for (key, _), node in draft.departed.items():
        draft.add_synonym(key, node)
    return [name for name, node in found.items() if node is None]

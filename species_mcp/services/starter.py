"""Filling the default database, once, with the starter catalogue."""

import csv
from importlib.resources import files

from species_mcp.services.catalogue import Library
from species_mcp.store import journal, layout
from species_mcp.store.tables import COMMON, MARKERS, SCIENTIFIC, SPECIES
from species_mcp.store.unit_of_work import UnitOfWork

_LOADED = "starter_catalogue_loaded"


def load_starter_once(library: Library) -> None:
    """The marker stays when the species go, so a catalogue that was emptied on purpose stays empty."""
    with library.reading() as catalogue:
        if layout.has_marker(catalogue.db, _LOADED):
            return
    with library.editing() as editor:
        if layout.has_marker(editor.db, _LOADED):
            return
        editor.db.insert_unjournalled(MARKERS.name, ["name"], [(_LOADED,)])
        if not editor.index.entries:
            summary = f"Loaded the model-compiled starter catalogue of {_insert_starter(editor.db)} species."
            journal.record(editor.db, actor="species-mcp", operation="import", reason=None, summary=summary)
        editor.db.commit()


def _insert_starter(work: UnitOfWork) -> int:
    text = files("species_mcp").joinpath("data/starter_catalogue.csv").read_text(encoding="utf-8")
    rows = list(csv.DictReader(text.splitlines()))
    for row in rows:
        genus, epithet = row["scientific_name"].split(" ", 1)
        fields = {"species_type": row["species_type"], "program_class": row["program_class"]}
        fields |= {"canonical_genus": genus, "canonical_species_name": epithet, "base_points": int(row["base_points"])}
        group_id = work.insert(SPECIES.name, fields)["group_id"]
        for kind, names in ((SCIENTIFIC, f"{row['scientific_name']}|{row['synonyms']}"), (COMMON, row["common_names"])):
            work.insert_many(kind.table.name, ("group_id", kind.text), [(group_id, n) for n in names.split("|") if n])
    return len(rows)

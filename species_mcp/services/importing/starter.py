"""Filling the default database, once, with the starter catalogue."""

import json
from collections.abc import Iterator
from pathlib import Path

from species_mcp.services.context import Backend, Editor, Remarks
from species_mcp.services.importing.pipeline import ImportRequest, prepare_import
from species_mcp.store import layout
from species_mcp.store.journal import Author
from species_mcp.store.tables import Marker
from species_mcp.taxonomy.build.own_tables import HobbyRow, hobby_files, items_in, read_hobby, read_table
from species_mcp.taxonomy.built_in import open_taxonomy

_FILE = Path(__file__).parents[2] / "data" / "starter_catalogue.csv"
_LOADED = "starter_catalogue_loaded"


def _species() -> Iterator[dict[str, object]]:
    """Yields the starter catalogue's rows, with what its file leaves out taken from the built-in taxonomy."""
    taxonomy = open_taxonomy(None)
    hobby = {row.scientific_name: row for path in hobby_files() for row in read_hobby(path)}
    for name, points, program_class, synonyms, common_names in read_table(_FILE):
        taxon, known = taxonomy.named(name)[0], hobby.get(name, HobbyRow(name, [], [], [], []))
        usual = [
            text for text in known.common_names[:1] if (found := taxonomy.identify(text)) and found.taxa == (taxon,)
        ]
        yield {
            "scientific_name": name,
            "species_type": taxon.species_type,
            "program_class": program_class or taxon.program_class,
            "base_points": int(points),
            "synonyms": [
                *items_in(synonyms),
                *(text for text in known.former_names if taxonomy.named(text) == [taxon]),
            ],
            "common_names": [*usual, *items_in(common_names)],
        }


def load_starter_once(backend: Backend) -> None:
    """Loads the starter catalogue into an empty database, and marks that so that it never happens again."""
    with backend.reading() as reader:
        if layout.has_marker(reader.db, _LOADED):
            return
    request = ImportRequest(json.dumps(list(_species())), continue_on_error=True)
    write = prepare_import(backend, request, Remarks(), lambda done, total: None)

    def load(editor: Editor) -> None:
        if not layout.has_marker(editor.db, _LOADED):
            editor.db.add(Marker(name=_LOADED))
            if not editor.index.entries:
                editor.db.summary = (
                    f"Loaded the model-compiled starter catalogue of {write(editor)['created']} species."
                )

    backend.write(load, Author("species-mcp", "import"), pace="bulk")

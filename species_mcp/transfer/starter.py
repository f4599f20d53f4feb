"""Filling the default database, once, with the starter catalogue."""

from importlib.resources import files

from species_mcp.services.catalogue import Editor, Library, Remarks
from species_mcp.store import layout
from species_mcp.store.journal import Author
from species_mcp.store.tables import MARKERS
from species_mcp.transfer.importing import Request, prepare_import

_LOADED = "starter_catalogue_loaded"


def load_starter_once(library: Library) -> None:
    """The marker stays when the species go, so a catalogue that was emptied on purpose stays empty."""
    with library.reading() as catalogue:
        if layout.has_marker(catalogue.db, _LOADED):
            return
    text = files("species_mcp").joinpath("data/starter_catalogue.csv").read_text(encoding="utf-8")
    write = prepare_import(library, Request(text, continue_on_error=True), Remarks(), lambda done, total: None)

    def load(editor: Editor) -> None:
        if not layout.has_marker(editor.db, _LOADED):
            editor.db.insert_rows(MARKERS.name, ["name"], [(_LOADED,)])
            if not editor.index.entries:
                editor.db.summary = (
                    f"Loaded the model-compiled starter catalogue of {write(editor)['created']} species."
                )

    library.write(load, Author("species-mcp", "import"), pace="bulk")

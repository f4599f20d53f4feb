"""Filling the default database, once, with the starter catalogue."""

from importlib.resources import files

from species_mcp.services.context import Backend, Editor, Remarks
from species_mcp.services.transfer.importing import ImportRequest, prepare_import
from species_mcp.store import layout
from species_mcp.store.journal import Author
from species_mcp.store.tables import Marker

_LOADED = "starter_catalogue_loaded"


def load_starter_once(backend: Backend) -> None:
    """The marker stays when the species go, so a catalogue that was emptied on purpose stays empty."""
    with backend.reading() as reader:
        if layout.has_marker(reader.db, _LOADED):
            return
    text = files("species_mcp").joinpath("data/starter_catalogue.csv").read_text(encoding="utf-8")
    write = prepare_import(backend, ImportRequest(text, continue_on_error=True), Remarks(), lambda done, total: None)

    def load(editor: Editor) -> None:
        if not layout.has_marker(editor.db, _LOADED):
            editor.db.add(Marker(name=_LOADED))
            if not editor.index.entries:
                editor.db.summary = (
                    f"Loaded the model-compiled starter catalogue of {write(editor)['created']} species."
                )

    backend.write(load, Author("species-mcp", "import"), pace="bulk")

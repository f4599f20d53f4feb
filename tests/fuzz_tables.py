"""Fuzzes the table reader, by coverage. Install atheris, and run `python -m tests.fuzz_tables -max_total_time=300`.

A file may be refused, but nothing else may go wrong. Keep what it finds as cases in test_lists.py.
"""

import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["species_mcp.files", "species_mcp.services.transfer"]):
    from species_mcp.services.context import Remarks
    from species_mcp.services.importing.pipeline import ImportRequest, prepare_import

from species_mcp import CatalogueError, open_catalogue
from tests.services.importing.test_lists import LISTS

reported = set()


def try_one(data):
    request = ImportRequest(data.decode(errors="ignore"), continue_on_error=True, own_classes=len(data) % 3 == 0)
    try:
        prepare_import(backend, request, Remarks(), lambda done, total: None)
    except CatalogueError:
        pass
    except Exception as error:
        if (place := traceback.extract_tb(error.__traceback__)[-1][:2]) not in reported:
            reported.add(place)
            print(f"{error!r} at {place}: {request.source!r}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus, open_catalogue(f"{corpus}/.club.db") as catalogue:
        backend = catalogue.open()
        for number, (text, _) in enumerate(LISTS.values()):
            Path(corpus, str(number)).write_text(text, encoding="utf-8")
        atheris.Setup([*sys.argv, "-max_len=400", corpus], try_one)
        atheris.Fuzz()

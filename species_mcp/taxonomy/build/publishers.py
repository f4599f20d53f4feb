"""Reading the publishers' files, whether they are extracts or the full downloads."""

import csv
import glob
import gzip
import io
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import IO

from species_mcp.errors import Invalid

# The name of each table, as a file or as a member of an archive.
TAXA, TITLES = "*taxa.csv", "*titles.csv"
NAMES, NODES = "*names.dmp", "*nodes.dmp"
# NCBI's archive also has a list of deleted nodes, under a name that ends as the real one does.
_UNWANTED = "delnodes.dmp"


def vernacular_names(language: str) -> str:
    """Returns the name of iNaturalist's table of common names in a language."""
    return f"vernacularnames-{glob.escape(language.lower())}.csv"


class Downloads:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [each for path in paths for each in (sorted(path.iterdir()) if path.is_dir() else [path])]

    def records(self, table: str, *columns: str) -> Iterator[dict[str, str]]:
        """The rows of a CSV table that must have these columns. There are none if no file holds the table."""
        for file in self._opened(table):
            reader = csv.DictReader(io.TextIOWrapper(file, encoding="utf-8-sig", newline=""))
            if missing := set(columns).difference(reader.fieldnames or ()):
                raise Invalid.field("SOURCE", f"{table} has no column {min(missing)}", "the publisher's own layout")
            yield from reader

    def dump(self, table: str) -> Iterator[list[str]]:
        """The rows of one of NCBI's tables."""
        for file in self._opened(table):
            yield from (line.decode().rstrip("\t|\r\n").split("\t|\t") for line in file)

    def _opened(self, table: str) -> Iterator[IO[bytes]]:
        def is_wanted(name: str) -> bool:
            return fnmatch(Path(name).name.lower(), table) and Path(name).name != _UNWANTED

        for path in self._files:
            if path.name.endswith(".zip"):
                with zipfile.ZipFile(path) as zipped:
                    yield from map(zipped.open, filter(is_wanted, zipped.namelist()))
            elif path.name.endswith((".tar.gz", ".tgz")):
                with tarfile.open(path) as tarred:
                    yield from filter(None, (tarred.extractfile(each) for each in tarred if is_wanted(each.name)))
            elif is_wanted(path.name.removesuffix(".gz")):
                with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                    yield file  # type: ignore[misc]

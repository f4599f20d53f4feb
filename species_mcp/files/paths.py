"""Which files a caller may name, and writing one so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from species_mcp.errors import Forbidden, Invalid, NotFound, quoted
from species_mcp.nomenclature.text import nearest
from species_mcp.scratch import scratch_path

_SQLITE_MAGIC = b"SQLite format 3\0"
_NO_DATA_FOLDER = (
    "There is no data folder, so no file can be used. Over HTTP, and in the home folder or above it, one must be "
    "named. Start again with --data-dir or SPECIES_MCP_DATA_DIR (data_dir in Python), or paste a list as `content`."
)


def holds_home(folder: Path) -> bool:
    """Says whether a folder is the home folder, one above it, or a file system's root, under any name."""
    home = Path(os.path.expanduser("~")).absolute()  # noqa: PTH111 (Path raises for a user who has no home)
    for each in (home, *home.parents, *home.resolve().parents, Path(folder.anchor)):
        with suppress(OSError):
            if folder.samefile(each):
                return True
    return False


def working_folder() -> Path | None:
    """Returns the working folder as the default data folder, unless it contains the home folder."""
    with suppress(FileNotFoundError):
        return None if holds_home(folder := Path.cwd()) else folder
    return None


class DataFolder:
    def __init__(self, root: Path | None, database: Path | None) -> None:
        self._root = root and root.expanduser().resolve()
        self._database = database

    def existing(self, named: str | Path, *, may_be_folder: bool = False) -> Path:
        path = self.locate(named)
        with explaining_failure(path, "read"):
            if not path.exists():
                beside = [each.name for each in path.parent.glob("[!.]*") if not self._is_database_name(each)]
                guess = nearest(path.name, beside[:5_000])
                advice = f"Did you mean {guess!r}?" if guess else f"A relative path starts at {self._root}."
                raise NotFound(f"There is no file {quoted(str(named), 200)}. {advice}", [guess] if guess else [])
            if not (path.is_file() or (may_be_folder and path.is_dir())):
                raise Invalid.field("path", f"{quoted(str(named), 200)} is not an ordinary file", "a file")
        return path

    def locate(self, named: str | Path) -> Path:
        """Resolves a path, and refuses one that is hidden, outside the data folder, or a database."""
        if self._root is None:
            raise Forbidden(_NO_DATA_FOLDER)
        try:
            path = (self._root / Path(named).expanduser()).resolve()
        except (OSError, RuntimeError, ValueError):
            raise Invalid.field("path", f"{quoted(str(named))} cannot be followed", "a file's path") from None
        if not path.is_relative_to(self._root):
            advice = f"Use a path inside {self._root}, paste a list as `content`, or set another --data-dir."
            raise Forbidden(f"{quoted(str(named), 200)} is outside the data folder. {advice}")
        if any(part.startswith(".") for part in path.relative_to(self._root).parts):
            raise Forbidden("Hidden files and folders cannot be used. Name another.")
        with explaining_failure(path, "read"):
            if self._is_database_name(path) or self._is_a_database(path):
                raise Forbidden("The database and its backups cannot be used as files. Name another.")
        return path

    def _is_database_name(self, path: Path) -> bool:
        if self._database is None or path.parent != self._database.parent:
            return False
        name, own = path.name.lower(), self._database.name.lower()
        is_backup = name.startswith(f"{own}.") and name.endswith(".bak")
        return is_backup or name in (own + ending for ending in ("", "-wal", "-shm", "-journal"))

    def _is_a_database(self, path: Path) -> bool:
        if not path.is_file():
            return False
        # Closing any descriptor of the live file would drop this process' locks on it, so that one is never opened.
        if self._database is not None and self._database.exists() and path.samefile(self._database):
            return True
        with path.open("rb") as file:
            return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


@contextmanager
def explaining_failure(path: Path, doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        issue = f"{quoted(path.name)} cannot be {doing}: {error.strerror or 'it is damaged'}"
        raise Invalid.field("path", issue, f"a file that can be {doing}") from None


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    with explaining_failure(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_path(path.parent) as partial:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            try:
                partial.replace(path)
            except PermissionError:
                # Windows lets nobody replace a file that Excel or the like has open.
                issue = f"{quoted(path.name)} cannot be replaced, most likely because another program has it open"
                raise Invalid.field("path", issue, "that file closed, or another name") from None

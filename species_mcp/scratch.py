"""Hidden files for work in progress, and removing those that a killed process has left.

Each has a lock file beside it, which the system unlocks however the process ends. SQLite takes the lock, since that
works on every system and between threads too.
"""

import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

_PREFIX, _LOCK = ".species-mcp-", ".lock"


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """Yields an unused hidden path in the folder, and afterwards removes whatever was left there."""
    remove_abandoned(folder)
    with ExitStack() as held:
        while True:
            lock = folder / f"{_PREFIX}{secrets.token_hex(8)}{_LOCK}"
            lock.touch(0o600, exist_ok=False)
            held.callback(_remove, lock)
            # Where the file system has no locks the work goes on, since nobody else can take this one either.
            with suppress(sqlite3.Error):
                held.enter_context(_locked(lock, wait=1))
            # Until it was locked it looked abandoned, so it may be gone.
            if lock.exists():
                break
        yield lock.with_suffix(".partial")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields a private temporary folder, and removes it afterwards."""
    with scratch_path(Path(tempfile.gettempdir())) as folder:
        folder.mkdir(0o700)
        yield folder


def remove_abandoned(folder: Path) -> None:
    """Removes the scratch files of processes that have ended, as far as this user may."""
    with suppress(OSError):
        for lock in folder.glob(f"{_PREFIX}{'[0-9a-f]' * 16}{_LOCK}"):
            with suppress(sqlite3.Error):
                with _locked(lock, wait=0):
                    _remove(lock)
                # Windows removes no file that is open.
                _remove(lock)


@contextmanager
def _locked(lock: Path, wait: float) -> Iterator[None]:
    with closing(sqlite3.connect(f"{lock.absolute().as_uri()}?mode=rw", timeout=wait, uri=True)) as holder:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        yield


def _remove(lock: Path) -> None:
    """Removes a scratch file and then its lock file, so that whatever cannot be removed now is found again."""
    with suppress(OSError):
        for each in lock.parent.glob(f"{lock.stem}.partial*"):
            shutil.rmtree(each) if each.is_dir() else each.unlink(missing_ok=True)
        lock.unlink(missing_ok=True)

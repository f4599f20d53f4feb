"""A SQLite database as files on a disk. Only SQLite may open the live ones, or this process would lose its locks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from species_mcp.errors import DatabaseError
from species_mcp.scratch import scratch_path

# What SQLite appends to a database's path. The database itself is last, so that it is moved last.
FILE_ENDINGS = ("-wal", "-shm", "-journal", "")
_MOUNTS = Path("/proc/self/mounts")
_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "fuse.sshfs", "fuse.rclone", "fuse.davfs"}


class FileState(NamedTuple):
    """A file's inode, size and time of change, which differ whenever it has been written or replaced."""

    inode: int
    size: int
    modified: int


def file_state(path: Path | str) -> FileState | None:
    """Returns a file's state, or None if it is missing or empty."""
    try:
        found = os.stat(path)  # noqa: PTH116 (every call runs this, and making a Path would double its cost)
    except OSError:
        return None
    return FileState(found.st_ino, found.st_size, found.st_mtime_ns) if found.st_size else None


def refuse_a_network_share(path: Path) -> None:
    """Raises if the path is on a network share, as shown by the path on Windows and by the mounts on Linux."""
    file_systems = {}
    with suppress(OSError):
        mounts = (line.split() for line in _MOUNTS.read_text(errors="replace").splitlines())
        file_systems = {Path(mount[1].replace("\\040", " ")): mount[2] for mount in mounts}
    holder = next((file_systems[folder] for folder in (path, *path.parents) if folder in file_systems), None)
    if path.drive.startswith("\\\\") or holder in _NETWORK_FILE_SYSTEMS:
        raise DatabaseError(
            f"{path} is on a network share, which is refused: SQLite's locks do not work there, so the file could be "
            "damaged. Run the server on the machine that holds the file, and connect to it over HTTP."
        )


def backup_path(beside: Path) -> Path:
    return beside.with_name(f"{beside.name}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}.bak")


def remove_database(path: Path) -> None:
    for ending in FILE_ENDINGS:
        Path(f"{path}{ending}").unlink(missing_ok=True)


@contextmanager
def private_database(target: Path) -> Iterator[Path]:
    """Yields a new file of mode 0600, which replaces the target on success and is removed otherwise."""
    try:
        with scratch_path(target.parent) as partial:
            partial.touch(0o600, exist_ok=False)
            yield partial
            partial.replace(target)
    except OSError as error:
        advice = " Close it, if another program has it open." if target.exists() else ""
        raise DatabaseError(f"The backup {target} cannot be written: {error.strerror}.{advice}") from None

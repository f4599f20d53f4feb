"""From a file's bytes to its text, for imports and checklists alike."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from species_mcp.files.sheets import Unreadable

_SAMPLE_BYTES = 4_000_000
# What spreadsheets save in the Western world. With more candidates, a file with only a few accents is misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "mac_roman"]


def unpacked(stream: IO[bytes]) -> io.BufferedReader:
    """Returns the stream, decompressed if it is gzipped."""
    raw: Any = stream
    buffered = io.BufferedReader(raw, _SAMPLE_BYTES)
    inner: Any = gzip.GzipFile(fileobj=buffered)
    return io.BufferedReader(inner, _SAMPLE_BYTES) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered


def as_text(stream: io.BufferedReader, encoding: str | None, remarks: list[str]) -> IO[str]:
    """Decodes a stream, keeping its line ends. Without `encoding`, that is guessed from the first megabytes."""
    if encoding is None:
        from charset_normalizer import from_bytes

        sample = stream.peek(_SAMPLE_BYTES)
        # A sample that is cut short must not end inside a character.
        whole = sample.rstrip(bytes(range(128, 256))) if len(sample) == _SAMPLE_BYTES else sample
        best = from_bytes(whole, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False).best()
        encoding = best.encoding if best else "utf_8"
        if not encoding.startswith("utf"):
            remarks.append(f"The file is not UTF-8, and was read as {encoding}. If accents are wrong, give `encoding`.")
    try:
        return io.TextIOWrapper(stream, encoding, newline="")
    except LookupError:
        raise Unreadable(f"cannot be read as {encoding[:40]!r}", "an `encoding` such as utf-8 or cp1250") from None


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Unreadable("is a damaged or incomplete gzip file", "a whole file") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "text")
        raise Unreadable(f"is not {encoding} throughout", "text in a format that is read, or its `encoding`") from None

"""Reading and writing whole files, safely."""

import gzip
import os
import tempfile
import uuid
import zlib
from collections.abc import Iterable
from pathlib import Path

from graftree.errors import DataError, GraftreeError

MOST_UNPACKED_BYTES = 8 * 2**30
# Beyond this size, a file must not be more than this many times its packed size.
BYTES_OF_ANY_PACKING, MOST_PACKING = 256 * 2**20, 250
ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be", "windows-1252")


def most_unpacked(packed_size: int) -> int:
    return min(max(BYTES_OF_ANY_PACKING, MOST_PACKING * packed_size), MOST_UNPACKED_BYTES)


def too_large_unpacked(path: Path, limit: int) -> DataError:
    return DataError(
        f"{path} unpacks to more than {limit // 2**20:,} MiB, the limit for a packed file of its "
        "size. If it really is a data set, unpack it first."
    )


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    try:
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        limit = most_unpacked(path.stat().st_size)
        with gzip.open(path) as packed, tempfile.SpooledTemporaryFile(2**25) as unpacked:
            while block := packed.read(2**22):
                if unpacked.tell() + len(block) > limit:
                    raise too_large_unpacked(path, limit)
                unpacked.write(block)
            unpacked.seek(0)
            return unpacked.read()
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error


def decode(content: bytes, source: object, encoding: str | None = None) -> tuple[str, str]:
    """The text with plain line ends, and the encoding that it was in."""
    from bs4.dammit import UnicodeDammit

    known = [encoding] if encoding else []
    decoded = UnicodeDammit(content, known, user_encodings=["utf-8", "windows-1252"])
    text, found = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    expected = [name.lower() for name in known] or ENCODINGS
    if (
        (content and found not in expected)
        or decoded.contains_replacement_characters
        or "\0" in text
    ):
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise DataError(
            f"{source} is not text in {tried}. If it is text, give its `encoding`, such as gb18030."
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text, found


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)[0]


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        if output.exists() and source.exists() and output.samefile(source):
            raise GraftreeError(f"{output} is also an input. Choose another name for the output.")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a whole file or none of it, so that a failure leaves any earlier one intact."""
    content = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(content)
            return
        path = path.resolve()
        draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(content)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GraftreeError(f"Cannot write {path}: {error.strerror}.") from error

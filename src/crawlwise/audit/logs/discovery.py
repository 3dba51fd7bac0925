"""Finds the logs that the user named, detects their formats and splits them into pieces."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from crawlwise.audit.logs import unpacking
from crawlwise.audit.logs.detection import detect
from crawlwise.audit.logs.formats import COMBINED, LogFormat
from crawlwise.errors import InputError
from crawlwise.sources.files import NUL_ADVICE, STDIN, Source, name_of
from crawlwise.text import printable, shorten

PIECE_BYTES = 64 * 1024 * 1024
_HEAD_BYTES = 1024 * 1024
_HEAD_LINES = 200


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of one log that can be read independently. `start` is None for a whole file."""

    name: str
    path: Path
    format: LogFormat
    size: int
    start: int | None = None
    encoding: str | None = None

    def chunks(self) -> Iterator[bytes]:
        if self.start is None:
            return unpacking.chunks(self.path, encoding=self.encoding)
        return unpacking.chunks_between(self.path, self.start, self.start + self.size)


def find_pieces(
    sources: Iterable[Source], given: LogFormat | None, spool: Path, encoding: str | None = None
) -> tuple[list[Piece], list[str]]:
    """The pieces of all `sources`, and warnings. A pipe is first copied into the folder `spool`."""
    pieces: list[Piece] = []
    warnings: list[str] = []
    seen: set[Path] = set()
    for source in sources:
        folder = source != STDIN and Path(source).is_dir()
        errors = []
        logs = _files_in(Path(source)) if folder else [(name_of(source), _on_disk(source, spool))]
        for name, path in logs:
            if path.resolve() in seen:
                continue
            seen.add(path.resolve())
            try:
                pieces += _pieces_of(name, path.resolve(), given, encoding)
            except InputError as error:
                errors.append(error)
        # A log folder often holds error logs too, so fail only if none of its files can be read.
        if errors and len(errors) >= sum(path.stat().st_size > 0 for _, path in logs):
            raise errors[0]
        warnings += [f"Left out: {error}" for error in errors]
    return pieces, warnings


def _files_in(folder: Path) -> list[tuple[str, Path]]:
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    if not paths:
        raise InputError(f"The folder {folder} holds no files.")
    return [(str(path), path) for path in paths]


def _on_disk(source: Source, spool: Path) -> Path:
    if source != STDIN and Path(source).is_file():
        return Path(source)
    try:
        with NamedTemporaryFile(dir=spool, delete=False) as copy:
            if source == STDIN:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with Path(source).open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
    except OSError as error:
        raise InputError(f"Cannot read {name_of(source)}: {error.strerror or error}.") from error
    return Path(copy.name)


def _pieces_of(name: str, path: Path, given: LogFormat | None, encoding: str | None) -> list[Piece]:
    lines = _head(name, path, encoding)
    if not (size := path.stat().st_size):
        return []
    try:
        format = given or (detect(lines) if lines else COMBINED)
    except InputError as error:
        raise InputError(f"{name} cannot be read: {error}.") from error
    if format is None and "\\x00" in lines[0]:
        raise InputError(f"{name} is not a text file, or is not UTF-8. {NUL_ADVICE}")
    if format is None:
        raise InputError(
            f"{name} is not in a known log format; describe it with `log_format`. "
            f"Its first line is: {shorten(printable(lines[0][:300]), 300)}"
        )
    # A W3C log can declare new fields on any line, so it must be read from its start.
    if format.syntax == "w3c" or not unpacking.is_plain(path, encoding):
        return [Piece(name, path, format, size, encoding=encoding)]
    starts = range(0, size, PIECE_BYTES)
    return [Piece(name, path, format, min(PIECE_BYTES, size - at), at, encoding) for at in starts]


def _head(name: str, path: Path, encoding: str | None) -> list[str]:
    try:
        head = next(unpacking.chunks(path, _HEAD_BYTES, encoding), b"")
    except unpacking.DamagedFileError as error:
        raise InputError(f"{name} is a damaged compressed file ({error}).") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    lines = unpacking.tidy(head, json=b"{" in head[:8]).decode().split("\n")
    return [line for line in lines if line.strip()][:_HEAD_LINES]

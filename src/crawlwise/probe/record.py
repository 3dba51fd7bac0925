"""What reading the logs needs to know about a planted probe, and the file that stores it."""

from __future__ import annotations

import json
import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crawlwise.dates import iso, to_seconds
from crawlwise.errors import InputError
from crawlwise.probe.layout import ENDINGS, FOLDER_PREFIX, NAME_PATTERN, Layout
from crawlwise.robots.decoding import as_bytes, raw
from crawlwise.robots.file import RobotsFile
from crawlwise.sources.files import MIB, read_text

VERSION = 1
FILE_NAME = "crawlwise-probe.json"
MAX_BYTES = 64 * MIB


@dataclass(frozen=True)
class Probe:
    layout: Layout
    robots: RobotsFile
    """The planted file. The record has its own copy, because the owner may edit the other."""
    planted: float
    """When it was made, in seconds since 1970. It went online at some later time."""
    original_size: int
    """The size of robots.txt without the probe. A log shows by this who got the older file."""

    def is_other_file(self, size: int | None) -> bool:
        """Whether a reply of this size for robots.txt cannot be the planted file."""
        if not size or size == len(self.robots.data):
            return False
        return size == self.original_size or size < self._smallest_size

    @cached_property
    def _smallest_size(self) -> float:
        """No compression that servers use is twice as good as gzip on such a file."""
        return len(zlib.compress(self.robots.data)) / 2

    def to_bytes(self) -> bytes:
        record = {
            "version": VERSION,
            "start": self.layout.folder,
            "ending": self.layout.ending,
            "planted": iso(self.planted),
            "original_size": self.original_size,
            "robots": raw(self.robots.data),
        }
        return f"{json.dumps(record, indent=2)}\n".encode()


def load_probe(folder: Path) -> Probe:
    """The probe whose files were written to `folder`."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(
            f"{folder} has no {FILE_NAME}. Give the folder that `crawlwise probe plant` wrote."
        )
    text = read_text(path, limit=MAX_BYTES)
    try:
        record = json.loads(text)
        version = record["version"]
        if not isinstance(version, int):
            raise ValueError("version is not a whole number")
        if version == VERSION:
            return _probe(record)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is damaged: {str(cause).rstrip('.')}. "
            "Use the file as `crawlwise probe plant` wrote it."
        ) from None
    raise InputError(
        f"{path} has version {version} of the format, but this release of Crawlwise reads "
        f"only version {VERSION}. Upgrade Crawlwise."
    )


def _probe(record: dict[str, object]) -> Probe:
    start, ending, size, robots = (
        record[key] for key in ("start", "ending", "original_size", "robots")
    )
    if not (isinstance(start, str) and re.fullmatch(f"{FOLDER_PREFIX}{NAME_PATTERN}/", start)):
        raise ValueError("start is not the folder of a probe")
    if not (ending in ENDINGS and isinstance(size, int) and isinstance(robots, str)):
        raise ValueError("ending, original_size or robots has a wrong value")
    planted = to_seconds(str(record["planted"]), "planted")
    return Probe(Layout(start, str(ending)), RobotsFile(as_bytes(robots)), planted, size)

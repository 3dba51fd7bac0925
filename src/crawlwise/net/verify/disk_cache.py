"""A disk cache of downloaded address lists and DNS answers, with the time each was obtained.

A file that is missing, damaged or of another version counts as a cache miss. A failure to write a
file is ignored.
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from crawlwise.errors import InputError
from crawlwise.net.http.fetch import fetch
from crawlwise.net.verify.ranges import LIST_LIMIT, AddressSet, RangeList, parse_ranges
from crawlwise.net.verify.reverse_dns import ReverseNames
from crawlwise.saving import write_file

VERSION = 1
FRESH_SECONDS = 24 * 3600
_DOWNLOAD_SECONDS = 8.0
_UNUSABLE = (OSError, ValueError, KeyError, TypeError, AttributeError)


class Published(NamedTuple):
    """The newest copy of a list that is available. `problem` says why it is missing or old."""

    copy: RangeList | None
    problem: str | None = None


def published_list(url: str, *, download: bool) -> Published:
    cached = None
    with suppress(*_UNUSABLE):
        data = _read(url)
        cached = RangeList(url, AddressSet(data["networks"]), float(data["obtained"]))
    if cached and _is_fresh(cached.obtained or 0):
        return Published(cached)
    if not download:
        return Published(cached, "downloads are off")
    fetched = fetch(url, timeout=_DOWNLOAD_SECONDS, max_bytes=LIST_LIMIT)
    if not fetched.ok or fetched.truncated:
        problem = fetched.error or ("too large" if fetched.ok else f"status {fetched.status}")
        return Published(cached, problem)
    try:
        addresses = parse_ranges(fetched.body.decode("utf-8-sig", "replace"), "the reply")
    except InputError:
        return Published(cached, "the reply is not a list of addresses")
    now = time.time()
    _write(url, {"obtained": now, "networks": [str(each) for each in addresses.networks]})
    return Published(RangeList(url, addresses, now))


def load_answers(key: str) -> dict[str, ReverseNames]:
    """The DNS answers of the last day, by address."""
    with suppress(*_UNUSABLE):
        return {
            address: ReverseNames(tuple(names), tuple(confirmed), obtained)
            for address, (names, confirmed, obtained) in _read(key)["answers"].items()
            if _is_fresh(obtained)
        }
    return {}


def save_answers(key: str, answers: Mapping[str, ReverseNames]) -> None:
    rows = {address: (a.names, a.confirmed, a.obtained) for address, a in answers.items()}
    _write(key, {"answers": rows})


def _is_fresh(obtained: float) -> bool:
    return 0 <= time.time() - obtained < FRESH_SECONDS


def _path(key: str) -> Path:
    digest = hashlib.sha256(key.encode()).hexdigest()[:24]
    return user_cache_path("crawlwise") / "verify" / f"{digest}.json"


def _read(key: str) -> Any:
    data = json.loads(_path(key).read_bytes())
    if data["version"] != VERSION:
        raise ValueError("another version")
    return data


def _write(key: str, data: dict[str, object]) -> None:
    path = _path(key)
    with suppress(OSError, InputError):
        # Only the user may read the folder, since it holds addresses from their logs.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.parent.chmod(0o700)
        write_file(path, json.dumps({"version": VERSION, **data}).encode())

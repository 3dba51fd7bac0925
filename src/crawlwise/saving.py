"""Writing a user's file back, whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from crawlwise.errors import InputError

FileName = str | os.PathLike[str]


def replace_file(source: FileName, old: bytes, new: bytes) -> None:
    """Replace a file, unless it no longer holds `old`."""
    if not Path(source).is_file() or Path(source).read_bytes() != old:
        raise InputError(f"{source} is compressed, or changed meanwhile, so it was not written.")
    write_file(source, new)


def write_file(target: FileName, data: bytes) -> None:
    """An existing file keeps its mode, its owner and any symbolic link to it."""
    path = Path(target).resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {target}: it is not a regular file.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".crawlwise-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
                with suppress(OSError, AttributeError):  # only root may give a file away
                    os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Nothing changed.") from error

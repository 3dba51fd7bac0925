"""Reading the versions of robots.txt that a user names: by date, or from git."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from crawlwise.audit.history import ALWAYS, Version
from crawlwise.dates import parse_date
from crawlwise.errors import InputError
from crawlwise.robots.file import parse
from crawlwise.sources.robots import load_robots, names_a_site, robots_url

COMMIT_LIMIT = 2000


def read_versions(
    values: Sequence[str], *, git: bool = False, offline: bool = False
) -> tuple[list[Version], list[str]]:
    """The versions that `SOURCE` and `DATE=SOURCE` values name, oldest first, and warnings."""
    if git:
        if len(values) != 1:
            raise InputError("--git-history needs one --robots FILE, in a git checkout.")
        return _from_git(Path(values[0])), []
    versions: list[Version] = []
    warnings: list[str] = []
    for value in values:
        dated = None if Path(value).exists() else re.fullmatch(r"(\d[^=]{5,34})=(.+)", value)
        source = dated[2] if dated else value
        if offline and names_a_site(source) and not _on_this_machine(source):
            raise InputError(f"--offline cannot fetch {source}. Pass a saved copy instead.")
        loaded = load_robots(source)
        since = parse_date(dated[1], "--robots") if dated else ALWAYS
        if any(version.since == since for version in versions):
            raise InputError(
                f"--robots {value} starts when another does. Give each its own date, as DATE=FILE."
            )
        if loaded.robots.status not in (200, 404, 410):
            # Today's outage, or a firewall's answer to us, is not what crawlers were told.
            answer = f"status {loaded.robots.status}" if loaded.robots.status else "no answer"
            raise InputError(f"Cannot get {loaded.name} ({answer}). Pass a saved copy instead.")
        host = urlsplit(loaded.url).hostname if loaded.url else None
        versions.append(Version(loaded.name, loaded.robots, since, host))
        warnings += loaded.warnings
    return sorted(versions, key=lambda version: version.since), warnings


def _on_this_machine(site: str) -> bool:
    return urlsplit(robots_url(site)).hostname in ("localhost", "127.0.0.1", "::1")


def _from_git(path: Path) -> list[Version]:
    """A change counts from when it reached the branch that is checked out."""
    log = _git(
        path, "log", "--first-parent", "--diff-merges=first-parent", "--follow", "--raw",
        "--no-abbrev", "--format=%ct %h", f"-n{COMMIT_LIMIT + 1}", "--", f"./{path.name}",
    )  # fmt: skip
    changes = re.findall(r"(?m)^(\d+) (\w+)\s+:\d+ \d+ \w+ (\w+) ", log.decode(errors="replace"))
    if not changes:
        raise InputError(f"{path} has no history in git. Commit it, or use --robots DATE=FILE.")
    if len(changes) > COMMIT_LIMIT:
        raise InputError(f"{path} has over {COMMIT_LIMIT:,} commits. Use --robots DATE=FILE.")
    versions: list[Version] = []
    for time, commit, blob in changes:
        # Newest first. One dated no earlier than its successor was never in force by itself.
        if not versions or int(time) < versions[-1].since:
            data = _git(path, "cat-file", "blob", blob) if blob.strip("0") else b""
            versions.append(Version(f"{path}@{commit[:7]}", parse(data), float(time)))
    return versions[::-1]


def _git(path: Path, *arguments: str) -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(path.parent), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError("--git-history needs the git program.") from None
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(f"git cannot tell the history of {path}: {why}")
    return done.stdout

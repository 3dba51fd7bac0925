"""Plants a probe: chooses a draft of robots.txt that is proved harmless, and writes the files."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from crawlwise.analysis.diff import UNNAMED, not_catalogued
from crawlwise.analysis.rewrite import UnprovedError
from crawlwise.crawlers import catalogue
from crawlwise.crawlers.crawler import Crawler
from crawlwise.errors import InputError
from crawlwise.probe.layout import CLOSED, FOLDER_PREFIX, NAME_PATTERN, Layout, file_of
from crawlwise.probe.pages import pages
from crawlwise.probe.placing import best_layout, drafts
from crawlwise.probe.proof import changes_outside, openings_inside, readers_of
from crawlwise.probe.record import FILE_NAME, Probe, load_probe
from crawlwise.probe.removing import remove_probe, without_probe
from crawlwise.robots.decoding import looks_like_html, sniffing
from crawlwise.robots.dialects import REQUIRED_SIZE
from crawlwise.robots.editing import file_to_edit
from crawlwise.robots.file import RobotsFile, parse
from crawlwise.saving import FileName, write_file, writing
from crawlwise.sources.robots import MAX_BYTES
from crawlwise.text import shorten

_NOT_PLANTED = "The probe was not planted, because"


@dataclass(frozen=True, slots=True)
class Planting:
    output: Path
    start: str
    """The path of the page to link to. It is also the probe's folder."""
    pages: int
    added_lines: int
    reached: tuple[str, ...]
    """The crawlers that can be tested. `*` stands for all that neither list names."""
    shut_out: tuple[str, ...]
    """The crawlers that the site's own rules keep out of the probe's folder, as they did before."""
    without_rules: tuple[str, ...]
    """The crawlers that may fetch the pages, but whose group could not take the rules."""
    without_group: tuple[str, ...]
    """The crawlers that do not read the `*` group, and have none of their own."""
    replaced: tuple[str, ...]
    """The folders of earlier probes whose rules were taken out."""

    def to_json(self) -> dict[str, object]:
        return {
            "output": str(self.output),
            "start": self.start,
            "pages": self.pages,
            "added_lines": self.added_lines,
            "reached": list(self.reached),
            "shut_out": list(self.shut_out),
            "without_rules": list(self.without_rules),
            "without_group": list(self.without_group),
            "replaced": list(self.replaced),
        }


def plant_probe(robots: RobotsFile, output: FileName, *, name: str | None = None) -> Planting:
    """Write the folder `output`, with the probe's pages and a robots.txt that has its rules.

    Raises `UnprovedError`, and writes nothing, if something else could change for any crawler.

    Args:
        name: The end of the name of the probe's folder on the site. The default is that of a probe
            that is already in `output` or in `robots`, and otherwise a random one.
    """
    robots, output = file_to_edit(robots), Path(output)
    if name is not None and not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"`name` takes up to 20 lower-case letters and digits, not {shorten(name, 40)!r}."
        )
    if looks_like_html(sniffing(robots.data)) and not robots.groups():
        raise InputError(
            f"{robots.name} is a web page, and not a robots.txt. If the site has no robots.txt, "
            "give an empty file."
        )
    earlier = _earlier_probe(output)
    removal = remove_probe(robots)
    folders = chain(
        [f"{FOLDER_PREFIX}{name}/"] if name else [],
        [earlier.layout.folder] if earlier else [],
        removal.folders,
        [f"{FOLDER_PREFIX}{secrets.token_hex(3)}/"],
    )
    original, folder = parse(removal.data), next(folders)
    is_renewed = earlier is not None and earlier.layout.folder == folder
    probe = make_probe(original, folder, earlier.planted if earlier and is_renewed else time.time())
    _write(probe, output)
    before = (*removal.folders, *([earlier.layout.folder] if earlier else []))
    return _report(probe, original, output, [each for each in before if each != folder])


def make_probe(original: RobotsFile, folder: str, now: float) -> Probe:
    """A probe for this file. If every crawler is shut out, the file stays as it is."""
    readers = readers_of(original)
    layout = best_layout(original, readers, folder)
    faults = []
    for draft in drafts(original, readers, layout):
        if not (fault := next(_faults(original, draft, readers, layout), None)):
            return Probe(layout, draft, now, len(original.data))
        faults.append(fault)
    if faults:
        raise UnprovedError(f"{_NOT_PLANTED} {faults[0]}")
    return Probe(layout, original, now, len(original.data))


def _faults(
    old: RobotsFile, new: RobotsFile, readers: Sequence[Crawler], layout: Layout
) -> Iterator[str]:
    if len(old.data) <= REQUIRED_SIZE < len(new.data) or len(new.data) > MAX_BYTES:
        yield "the file would be over 500 KiB, where some crawlers stop reading. Shorten it."
    cause = (
        "The file is over 500 KiB, where some crawlers stop reading. Shorten it."
        if len(new.data) > REQUIRED_SIZE
        else "Crawlers do not agree on the groups of this file. `crawlwise lint` shows the lines."
    )
    proofs = changes_outside(old, new, readers), openings_inside(old, new, readers, layout)
    yield from (f"{fault} {cause}" for fault in chain(*proofs))
    if next(without_probe(new)) != old.data:
        yield (
            "removing it would not give back the same bytes. Save the file as UTF-8, with one kind "
            "of line end, and with a rule in its last group."
        )


def _earlier_probe(output: Path) -> Probe | None:
    """The probe in `output`, if any. A robots.txt that is not a probe's is never overwritten."""
    if output.exists() and not output.is_dir():
        raise InputError(f"Cannot write to {output}: it is a file. Give the name of a folder.")
    earlier = load_probe(output) if (output / FILE_NAME).exists() else None
    path = output / "robots.txt"
    if path.exists() and not (earlier and path.read_bytes() == earlier.robots.data):
        raise InputError(
            f"{output} has a robots.txt that is not as a probe wrote it, so it is not overwritten. "
            "Give a new folder."
        )
    return earlier


def _write(probe: Probe, output: Path) -> None:
    """robots.txt is written last, so a folder that has it is complete."""
    for path, data in pages(probe.layout).items():
        file = output / file_of(path).lstrip("/")
        with writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    write_file(output / FILE_NAME, probe.to_bytes())
    write_file(output / "robots.txt", probe.robots.data)


def _report(probe: Probe, original: RobotsFile, output: Path, replaced: list[str]) -> Planting:
    layout = probe.layout
    known = (
        c for c in catalogue.crawlers() if not (c.control_only or c.retired or c.obeys == "no")
    )
    reached, shut_out, without_rules, without_group = [], [], [], []
    for each in (*catalogue.best_known_first(known), *not_catalogued(original), UNNAMED):
        rules = each.read(probe.robots)
        if not (rules.allows(layout.folder) and rules.allows(layout.links[0].path)):
            shut_out.append(each.name)
        elif not rules.agent_lines:
            without_group.append(each.name)
        elif any(map(rules.allows, layout.pages_of(CLOSED))):
            without_rules.append(each.name)
        else:
            reached.append(each.name)
    return Planting(
        output,
        layout.folder,
        len(layout.paths),
        len(probe.robots.lines) - len(original.lines),
        tuple(reached),
        tuple(shut_out),
        tuple(without_rules),
        tuple(without_group),
        tuple(dict.fromkeys(replaced)),
    )

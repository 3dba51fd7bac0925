"""Decides what is kept of each reply, in the WARC file and in its record."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from crawlwise.crawl.headers import ExtraHeaders
from crawlwise.crawl.media import MediaTypes
from crawlwise.crawl.records import Kind, Reason, Record
from crawlwise.crawl.site_files import SiteFiles
from crawlwise.crawl.state import State
from crawlwise.crawl.visits import Visit
from crawlwise.crawl.warc import Archive
from crawlwise.net.http.fetch import Fetched
from crawlwise.pages.usage import TDMREP_PATH, Usage
from crawlwise.robots.signal_lines import AI_TRAIN
from crawlwise.text import plural

_DO_NOT_ARCHIVE = frozenset({"noindex", "noarchive"})
_RESERVED_NOTE = "reserved pages saved"
_UNARCHIVED_NOTE = "pages not archived"
_UNCHECKED_NOTE = "pages without tdmrep.json"


@dataclass(kw_only=True, eq=False)
class Keeper:
    state: State
    archive: Archive | None
    parts: Collection[str]
    """Which of body, headers and links the records carry."""
    types: MediaTypes
    headers: ExtraHeaders
    purpose: str | None
    site_files: SiteFiles

    def keep(self, visit: Visit, record: Record, links: Iterable[str] = ()) -> Record:
        """Archive the reply if it may be, and return the finished record."""
        digest, reply = self.site_files.robots_sha256(visit.terms), visit.outcome
        if isinstance(reply, Record) or not record.status:
            return replace(record, time=visit.time, robots_sha256=digest)
        reply = self.headers.fit_to_store(reply)
        record = replace(
            record,
            time=visit.time,
            robots_sha256=digest,
            usage=visit.usage.answers,
            headers=reply.headers if "headers" in self.parts else None,
            links=tuple(dict.fromkeys(links)) if "links" in self.parts else None,
        )
        has_content = reply.ok and record.reason is Reason.FETCHED
        if self.purpose and visit.usage.reserves(self.purpose):
            why = visit.usage.why_for(self.purpose)
            return replace(record, reason=Reason.RESERVED, detail=why) if has_content else record
        if not (record.location or self.types.wants(reply.headers)):
            if not has_content or record.kind is not Kind.PAGE:
                return record
            why = "its content type was not asked for"
            return replace(record, reason=Reason.OTHER_TYPE, detail=why, bytes=record.bytes or None)
        return self._keep_body(record, reply, visit)

    def warnings(self) -> Iterable[str]:
        """What the user should know at the end of the crawl."""
        if count := self.state.note(_UNARCHIVED_NOTE):
            yield f"The WARC file leaves out {plural(count, 'URL')} with noindex or noarchive."
        if count := self.state.note(_RESERVED_NOTE):
            yield (
                f"The crawl saved {plural(count, 'page')} that may not be used for AI training: "
                "see `usage` in the records. `purpose` ai-train leaves such pages out."
            )
        if count := self.state.note(_UNCHECKED_NOTE):
            yield (
                f"{plural(count, 'page')} may be reserved by a tdmrep.json that could not be read: "
                "see `detail` in the records."
            )

    def _keep_body(self, record: Record, reply: Fetched, visit: Visit) -> Record:
        details = [record.detail] if record.detail else []
        is_page = reply.ok and record.kind is Kind.PAGE
        if is_page and (doubt := _unread_tdmrep(visit.usage)):
            details.append(doubt)
            self._count(_UNCHECKED_NOTE)
        if "body" in self.parts:
            record = replace(record, body=reply.body)
        if self.archive and (refusing := _DO_NOT_ARCHIVE.intersection(record.directives)):
            details.append(f"it is not in the WARC file, because it says {min(refusing)}")
            self._count(_UNARCHIVED_NOTE)
        elif self.archive:
            offset = self.archive.add(reply, visit.time)
            record = replace(record, warc_file=self.archive.path.name, warc_offset=offset)
        is_saved = is_page and (record.body or record.warc_file)
        if is_saved and not self.purpose and visit.usage.reserves(AI_TRAIN):
            self._count(_RESERVED_NOTE)
        return replace(record, detail="; ".join(details)) if details else record

    def _count(self, note: str) -> None:
        self.state.set_note(note, (self.state.note(note) or 0) + 1)


def _unread_tdmrep(usage: Usage) -> str | None:
    for signal in usage.signals:
        if signal.note and signal.text.endswith(TDMREP_PATH):
            return f"tdmrep.json may reserve it, but was not read in full: {signal.note}"
    return None

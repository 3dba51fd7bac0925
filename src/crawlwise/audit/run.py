"""An audit from start to end: read the logs, verify the claims, analyse each shard, report."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from pathlib import Path

from crawlwise.audit.engine.cluster import cluster
from crawlwise.audit.engine.database import MEMORY_MB, database, thread_count
from crawlwise.audit.engine.ingest import EXAMPLES, Ingested
from crawlwise.audit.engine.local import Engine, Local
from crawlwise.audit.engine.shard import Shard, overview
from crawlwise.audit.findings import caveats
from crawlwise.audit.findings.context import Context, make_context
from crawlwise.audit.findings.disguise import CONFIDENCES, find_disguised
from crawlwise.audit.findings.traffic import crawler_reports
from crawlwise.audit.history import Version
from crawlwise.audit.logs.discovery import Piece, find_pieces
from crawlwise.audit.logs.format_strings import from_string
from crawlwise.audit.output.advice import advise
from crawlwise.audit.output.masking import masked
from crawlwise.audit.report import CrawlerReport, Disguised, Lines, Report, SkippedLine
from crawlwise.dates import iso
from crawlwise.errors import InputError
from crawlwise.net.verify.verifier import Verifier
from crawlwise.sources.decode import Source

Progress = Callable[[str, int, int], None]
"""Told the stage, and how much of it is done out of how much."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    versions: Sequence[Version] = ()
    hosts: Sequence[str] = ()
    log_format: str | None = None
    anonymize: bool = False
    scheduler: str | None = None
    memory_mb: int = MEMORY_MB
    warnings: Sequence[str] = ()
    """What reading the other inputs had to say, for the report."""


def audit(
    logs: Iterable[Source],
    verifier: Verifier,
    settings: Settings,
    progress: Progress = lambda *_: None,
) -> Report:
    given = from_string(settings.log_format) if settings.log_format is not None else None
    with tempfile.TemporaryDirectory(prefix="crawlwise-") as spool, _engine(settings) as engine:
        pieces, warnings = find_pieces(logs, given, Path(spool))
        loads = _load(engine, pieces, verifier, progress)
        report = Report(lines=_lines(pieces, loads), files={p.name: p.format.name for p in pieces})
        warnings += caveats.of_reading(pieces, loads, report.lines)
        if report.lines.read:
            report = _analyse(engine, report, verifier, settings, progress)
    report = replace(report, warnings=(*settings.warnings, *warnings, *report.warnings))
    if settings.anonymize:
        report = masked(report)
    return replace(report, advice=advise(report, exact_addresses=not settings.anonymize))


@contextmanager
def _engine(settings: Settings) -> Iterator[Engine]:
    if settings.scheduler:
        with cluster(settings.scheduler, settings.memory_mb) as engine:
            yield engine
    else:
        with database(settings.memory_mb) as db:
            yield Local(db, thread_count(settings.memory_mb))


def _load(
    engine: Engine, pieces: list[Piece], verifier: Verifier, progress: Progress
) -> list[Ingested]:
    loads, done, total = [], 0, sum(piece.size for piece in pieces)
    progress("Reading", done, total)
    with closing(engine.load(pieces, verifier.trusted)) as results:
        for piece, loaded in zip(pieces, results, strict=True):
            loads.append(loaded)
            done += piece.size
            progress("Reading", done, total)
    return loads


def _lines(pieces: list[Piece], loads: list[Ingested]) -> Lines:
    lines: Counter[str] = Counter()
    read: Counter[str] = Counter()
    examples = []
    for piece, loaded in zip(pieces, loads, strict=True):
        before = lines[piece.name]
        examples += [SkippedLine(piece.name, before + n, text) for n, text in loaded.examples]
        lines[piece.name] += loaded.lines
        read[piece.name] += loaded.read
    if examples and not read.total():
        raise InputError(
            f"No line of {examples[0].file} fits the format ({pieces[0].format.name}); "
            f"describe it with --log-format. Its first line is: {examples[0].text}"
        )
    return Lines(
        read=read.total(),
        skipped=lines.total() - read.total(),
        malformed=sum(loaded.malformed for loaded in loads),
        without_user_agent=sum(loaded.without_agent for loaded in loads),
        examples=tuple(examples[:EXAMPLES]),
    )


def _analyse(
    engine: Engine, report: Report, verifier: Verifier, settings: Settings, progress: Progress
) -> Report:
    progress("Identifying", 0, 0)
    seen = reduce(add, engine.map(partial(overview, verifiable=verifier.verifiable)))
    progress("Verifying addresses", 0, 0)
    context = make_context(engine, seen, verifier, settings.versions, settings.hosts)
    progress("Analysing", 0, 0)
    results = engine.map(partial(_findings, context=context))
    crawlers = [crawler for found, _ in results for crawler in found]
    disguised = [each for _, found in results for each in found]
    return replace(
        report,
        first_request=iso(seen.first),
        last_request=iso(seen.last),
        timeline_step_seconds=context.step,
        robots=tuple(version.to_json() for version in context.versions),
        crawlers=tuple(sorted(crawlers, key=lambda each: (-each.hits, each.name))),
        disguised=tuple(sorted(disguised, key=_gravest_first)),
        warnings=(*verifier.warnings, *caveats.of_analysis(seen, context)),
    )


def _findings(shard: Shard, context: Context) -> tuple[list[CrawlerReport], list[Disguised]]:
    shard.db.put("hosts", "host VARCHAR", ((host,) for host in context.hosts))
    return crawler_reports(shard, context), find_disguised(shard, context)


def _gravest_first(each: Disguised) -> tuple[int, int, str, str]:
    return -CONFIDENCES.index(each.confidence), -each.hits, each.user_agent, each.crawler or ""

"""Reads access logs with the audit's engine, and reports what they show about a probe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from crawlwise.arguments import several
from crawlwise.audit.engine.database import MEMORY_MB, database, thread_count
from crawlwise.audit.engine.local import Local
from crawlwise.audit.engine.shard import ROBOTS_APPLIES, Overview, Shard, overview
from crawlwise.audit.findings.context import governed_hosts
from crawlwise.audit.findings.own_traffic import Declared, Site, mark_own_traffic
from crawlwise.audit.findings.proxied import find_proxied
from crawlwise.audit.logs.format_strings import from_string
from crawlwise.audit.reading import Progress, read_logs
from crawlwise.audit.temporary import temporary_folder
from crawlwise.audit.window import Window
from crawlwise.charsets import named_encoding
from crawlwise.dates import Moment, iso
from crawlwise.errors import InputError
from crawlwise.net.verify.proxies import proxy_networks
from crawlwise.net.verify.results import AddressStatus
from crawlwise.net.verify.reverse_dns import ReverseDns
from crawlwise.net.verify.verifier import Claim, Ranges, Verifier
from crawlwise.probe.inference import gravest_first, judge
from crawlwise.probe.layout import FOLDER_PREFIX, NAME_PATTERN
from crawlwise.probe.readings import Readings
from crawlwise.probe.record import Probe, load_probe
from crawlwise.probe.report import ProbeReport
from crawlwise.probe.results import CrawlerResult
from crawlwise.probe.visits import GONE, ROBOTS_TXT, Hit, visits_of
from crawlwise.saving import FileName
from crawlwise.sources.files import Source
from crawlwise.text import plural

MAX_HITS = 500_000
"""The limit on the crawlers' requests for robots.txt and the probe. The logs may be any size."""

_MONITORING = "monitoring"
_SERVED = "coalesce(status BETWEEN 200 AND 299 OR status = 304, true)"


def read_probe(
    folder: FileName,
    logs: Source | Iterable[Source],
    *,
    hosts: str | Iterable[str] = (),
    since: Moment | None = None,
    until: Moment | None = None,
    own_traffic: str | Iterable[str] = (),
    log_format: str | None = None,
    encoding: str | None = None,
    ranges: Ranges = (),
    offline: bool = False,
    download: bool = True,
    dns: str | None = None,
    trusted_proxies: str | Iterable[str] = (),
    progress: Progress = lambda stage, done, total: None,
) -> ProbeReport:
    """Show how each crawler in the logs reads robots.txt. `plant_probe` wrote `folder`.

    It needs the `audit` extra. The other arguments mean the same as in `audit_logs`.
    """
    probe = load_probe(Path(folder))
    window, own = Window.of(since, until), Declared.of(several(own_traffic))
    given = None if log_format is None else from_string(log_format)
    codec = named_encoding(encoding) if encoding else None
    trusted = proxy_networks(several(trusted_proxies))
    verifier = Verifier(
        ranges, offline=offline, download=download, resolver=ReverseDns(dns), trusted=trusted
    )
    finder = _Finder(probe, several(hosts), own, verifier)
    with temporary_folder() as spool, database() as db:
        engine = Local(db, thread_count(MEMORY_MB), window)
        read = read_logs(engine, several(logs), given, codec, Path(spool), trusted, progress)
        (hits,) = engine.map(finder.hits_in) if read.lines.read else ([],)
    progress("Verifying addresses", 0, 0)
    genuine, fakes = _verified(hits, verifier)
    results = judge(probe, visits_of(probe, genuine, finder.online), Readings(probe))
    warnings = [*read.warnings, *verifier.warnings, *_warnings(probe, hits)]
    if read.lines.malformed:
        warnings.append(f"Skipped {plural(read.lines.malformed, 'line')} that could not be read.")
    verifiable = verifier.verifiable
    results = [replace(each, is_verifiable=each.name.lower() in verifiable) for each in results]
    crawlers = gravest_first(_with_fakes(results, fakes))
    obstacle = _obstacle(probe, hits, finder)
    return ProbeReport(probe.layout.folder, crawlers, tuple(warnings), obstacle)


class _Finder:
    """Finds the crawlers' requests for robots.txt and for the probe's pages."""

    def __init__(
        self, probe: Probe, hosts: Sequence[str], own: Declared, verifier: Verifier
    ) -> None:
        self._layout, self._hosts, self._own, self._verifier = probe.layout, hosts, own, verifier
        self.online: float | None = None
        """When anyone, even a person, first got one of the probe's pages."""
        self.end: float | None = None
        """The time of the last request in the logs."""
        self.other_folder: str | None = None
        """The folder of another probe that the site has served."""

    def hits_in(self, shard: Shard) -> list[Hit]:
        db, folder = shard.db, self._layout.folder
        seen = overview(shard, frozenset())
        # The robots.txt of another host in the same log is another file.
        served = f"FROM hits WHERE starts_with(path, ?) AND {_SERVED}"
        hosts = governed_hosts(seen, (), self._hosts) or [
            host for (host,) in db.rows(f"SELECT DISTINCT host {served} AND host <> ''", folder)
        ]
        db.put("hosts", "host VARCHAR", ([host] for host in hosts))
        (self.online,) = db.one(f"SELECT min(time) {served} AND {ROBOTS_APPLIES}", folder)
        self.end = seen.last
        (self.other_folder,) = db.one(
            f"SELECT mode(nullif(nullif(regexp_extract(path, ?), ''), ?)) {served}",
            *(f"^{FOLDER_PREFIX}{NAME_PATTERN}/", folder, FOLDER_PREFIX),
        )
        is_own = mark_own_traffic(shard, self._site(shard, seen, hosts))
        wanted = f"""FROM crawls WHERE {ROBOTS_APPLIES} AND NOT ({is_own}) AND (starts_with(path, ?)
            OR kind = 'robots' AND coalesce(upper(method) = 'GET', true))"""
        if db.one(f"SELECT count(*) {wanted}", folder)[0] > MAX_HITS:
            raise InputError(
                f"Crawlers made more than the limit of {MAX_HITS:,} requests for robots.txt and "
                "the probe in these logs. Choose a shorter time with `since` and `until`."
            )
        rows = db.rows(f"SELECT crawler, time, path, address, status, bytes {wanted}", folder)
        known = {path: path for path in (ROBOTS_TXT, *self._layout.paths)}
        return [
            Hit(shard.identities[number], time, path, *rest)
            for number, time, target, *rest in rows
            # A client may send = as %3D. Any other form of a link, such as a folder without its
            # slash, is another URL, for which robots.txt may have another verdict.
            if (path := known.get(unquote(target) if target.startswith(folder) else ROBOTS_TXT))
            and shard.identities[number].purpose != _MONITORING
        ]

    def _site(self, shard: Shard, seen: Overview, hosts: Iterable[str]) -> Site:
        """A machine of the site's own that reads robots.txt may run a crawler that is on trial."""
        site = Site.of(self._own, hosts, seen, find_proxied(shard, self._verifier.trusted))
        readers = shard.db.rows("SELECT DISTINCT address FROM crawls WHERE kind = 'robots'")
        return replace(site, machines=site.machines - {address for (address,) in readers})


def _verified(hits: Sequence[Hit], verifier: Verifier) -> tuple[list[Hit], Counter[str]]:
    """The hits that may be genuine, with the verified ones marked, and each name's other hits.

    An address that is not in the operator's list may only be newer than the list. But if there are
    verified hits to learn from, it is not worth the risk.
    """
    verifiable = verifier.verifiable
    claims = Counter(
        Claim(hit.client.name, hit.address) for hit in hits if hit.client.name.lower() in verifiable
    )
    evidence = verifier.check([claim for claim, _ in claims.most_common()]) if claims else {}
    proven = {name for (name, _), each in evidence.items() if each.usual is AddressStatus.VERIFIED}
    kept: list[Hit] = []
    fakes: Counter[str] = Counter()
    for hit in hits:
        name = hit.client.name
        found = evidence.get(Claim(name, hit.address))
        status = found.status_at(hit.time) if found else AddressStatus.UNKNOWN
        if status is AddressStatus.FAKE or (status is AddressStatus.UNLISTED and name in proven):
            fakes[name] += 1
        else:
            kept.append(hit._replace(verified=status is AddressStatus.VERIFIED))
    return kept, fakes


def _with_fakes(results: Sequence[CrawlerResult], fakes: Counter[str]) -> Iterator[CrawlerResult]:
    yield from (replace(each, fake_hits=fakes[each.name]) for each in results)
    for name in fakes.keys() - {each.name for each in results}:
        waiting = "a request from one of its own addresses"
        yield CrawlerResult(name=name, token=None, waiting_for=waiting, fake_hits=fakes[name])


def _obstacle(probe: Probe, hits: Sequence[Hit], finder: _Finder) -> str | None:
    """The user's likely mistake, if no crawler got any of the probe's pages."""
    statuses = {hit.status for hit in hits if hit.path != ROBOTS_TXT}
    if statuses and statuses <= set(GONE):
        return f"The site does not serve the probe's pages. Upload the folder {probe.layout.folder}"
    if statuses:
        return None
    if finder.other_folder:
        return (
            f"These logs are about another probe, at {finder.other_folder}. Give the folder that "
            "`crawlwise probe plant` wrote for that one."
        )
    if finder.end is not None and finder.end < probe.planted:
        return f"These logs end at {iso(finder.end)}, before the probe was made. Give newer ones."
    return None


def _warnings(probe: Probe, hits: Sequence[Hit]) -> Iterator[str]:
    if gone := sum(hit.status in GONE and hit.path != ROBOTS_TXT for hit in hits):
        yield (
            f"The server did not find the page for {plural(gone, 'request')} to the probe, so "
            "these do not count. Unless you have removed the probe, upload its whole folder."
        )
    reads = [hit for hit in hits if hit.path == ROBOTS_TXT]
    last = max(reads, key=lambda hit: hit.time, default=None)
    if last and (last.status in GONE or (last.status == 200 and probe.is_other_file(last.size))):
        yield (
            "The last request for robots.txt did not get the planted file. Unless you have removed "
            "the probe, upload that file."
        )

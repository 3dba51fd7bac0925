"""Runs a survey: lists the targets, reads each one, and compares it with the state."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

from crawlwise.arguments import several
from crawlwise.crawlers import catalogue
from crawlwise.errors import InputError
from crawlwise.net.cluster import dask_client
from crawlwise.sources.files import Source
from crawlwise.sources.robots import TIMEOUT
from crawlwise.sources.scratch import writing_temporary_file
from crawlwise.survey.archives import Archives
from crawlwise.survey.columns import columns_for
from crawlwise.survey.jobs import Job, Settings, run_here, run_on_cluster
from crawlwise.survey.report import Survey
from crawlwise.survey.sheet import Sheet
from crawlwise.survey.state import open_state
from crawlwise.survey.targets import Targets
from crawlwise.survey.watching import Watch

CONCURRENCY = 32
MAX_CONCURRENCY = 200

_NO_ANSWERS = "No site answered, so the fault may be in this machine's network."


def survey_sites(
    sites: Source | Iterable[Source] = (),
    *,
    site_list: Source | Iterable[Source] = (),
    encoding: str | None = None,
    crawlers: catalogue.Selection = (),
    state: Source | None = None,
    mark_reported: bool = True,
    timeout: float = TIMEOUT,
    concurrency: int = CONCURRENCY,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Survey:
    """Give one row for each site, in order. A site that fails is a row too.

    Args:
        sites: Sites, robots.txt files, WARC files, and folders of such files.
        site_list: Files that list more sites.
        encoding: The encoding of a list that is not UTF-8.
        crawlers: The crawlers and purposes to report on, and to watch. By default the rows have
            the main search engines and the AI crawlers, and a change for any crawler counts.
        state: A SQLite file that keeps each version. The rows then have the changes.
        mark_reported: If false, later runs repeat the changes until you call the result's
            `mark_reported`. Call it once your alert has gone out.
        timeout: The seconds that one site may take.
        concurrency: How many sites to fetch at once. On a cluster, this is for each task.
        scheduler: The address of a Dask scheduler, to run on its cluster.
        progress: Called with the name of the stage, the amount done and the total amount.
    """
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"`concurrency` is {concurrency}: give 1 to {MAX_CONCURRENCY}.")
    if not 0 < timeout <= 3600:
        raise InputError(f"`timeout` is {timeout}: give more than 0 seconds, and at most 3600.")
    settings = Settings(columns_for(crawlers), timeout, concurrency)
    warnings: list[str] = []
    with ExitStack() as stack:
        with writing_temporary_file("survey"):
            sheet = Sheet()
            targets = Targets(Archives(sheet.db), state, warnings)
            listed = (
                each for file in several(site_list) for each in targets.listed(file, encoding)
            )
            for target in chain(targets.named(several(sites)), listed):
                sheet.add(target)
                progress("Listing the sites", len(sheet), 0)
            targets.archives.load_redirected()
        if not sheet:
            raise InputError("There is nothing to survey. Name some sites, or give a `site_list`.")
        stored = None if state is None else stack.enter_context(open_state(state))
        watch = Watch(stored, settings) if stored else None
        jobs = (
            Job(each.key, targets.source(each), stored.past(each.key) if stored else None)
            # A cluster's tasks cannot see each other, so a host's requests should share a task.
            for each in sheet.targets(by_host=bool(scheduler))
        )
        if scheduler:
            progress("Waiting for a worker of the cluster", 0, 0)
            client = stack.enter_context(dask_client(scheduler, "A survey"))
            results = run_on_cluster(jobs, settings, client)
        else:
            results = run_here(jobs, settings)
        failures = set()
        progress("Surveying", 0, sheet.distinct)
        for count, done in enumerate(results, 1):
            row = watch.row(done) if watch else done.row
            with writing_temporary_file("survey"):
                sheet.put(done.job.key, row)
            if isinstance(done.job.source, str):
                failures.add(done.reply.doubtful)
            progress("Surveying", count, sheet.distinct)
        for count, (key, row) in enumerate(watch.second_look(), 1) if watch else ():
            sheet.put(key, row)
            progress("Asking again", count, len(watch.suspects) if watch else 0)
    if failures == {True} and watch is None:  # The report of a watch says so itself.
        warnings.append(_NO_ANSWERS)
    survey = Survey(sheet, settings.columns, tuple(warnings))
    if state is None or watch is None:
        return survey
    path = Path(state).absolute()
    survey = replace(survey, state=path, versions=watch.versions)
    if mark_reported:
        survey.mark_reported()
    return survey

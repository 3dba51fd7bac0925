"""Renders the report as one self-contained HTML page, which loads no other resources."""

from __future__ import annotations

import base64
import hashlib

from crawlwise.audit.output import charts
from crawlwise.audit.report import PaceVerdict, Report
from crawlwise.templating import templates_of
from crawlwise.text import format_seconds, format_size

MAX_ROWS = 500
MAX_DETAILS = 50
MAX_GAP_CHARTS = 24


def render(report: Report) -> str:
    environment = templates_of(__package__)
    environment.filters.update(
        size=format_size, seconds=format_seconds, n="{:,}".format, time=_time
    )
    script = environment.get_template("sort.js").render()
    paces = [(crawler.name, pace) for crawler in report.crawlers for pace in crawler.pace]
    paces.sort(key=lambda each: (list(PaceVerdict).index(each[1].verdict), -each[1].gaps))
    return environment.get_template("page.html").render(
        report=report,
        max_rows=MAX_ROWS,
        max_details=MAX_DETAILS,
        timeline=charts.timeline(report),
        paces=paces,
        gap_charts=[
            (name, pace, charts.gaps(pace))
            for name, pace in paces
            if pace.verdict is not PaceVerdict.TOO_FEW and pace.gaps > 1
        ][:MAX_GAP_CHARTS],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _time(stamp: str) -> str:
    return stamp.replace("T", " ").removesuffix("Z")

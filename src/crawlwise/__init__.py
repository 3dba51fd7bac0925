"""Both sides of robots.txt.

    robots = crawlwise.parse(data)
    robots.rules_for("FernBot").allows("https://example.com/a")

Each name is imported on first use, so `import crawlwise` itself loads almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from crawlwise._version import __version__ as __version__

if TYPE_CHECKING:
    from crawlwise.analysis.check.checker import check as check
    from crawlwise.analysis.diff import diff as diff
    from crawlwise.analysis.lint import lint as lint
    from crawlwise.analysis.rewrite import rewrite as rewrite
    from crawlwise.audit.replay import replay_logs as replay_logs
    from crawlwise.audit.run import audit_logs as audit_logs
    from crawlwise.bulk.index import RobotsIndex as RobotsIndex
    from crawlwise.cloak.check import check_cloaking as check_cloaking
    from crawlwise.crawl.job import Crawl as Crawl
    from crawlwise.crawlers.catalogue import crawler as crawler
    from crawlwise.crawlers.crawler import Crawler as Crawler
    from crawlwise.crawlers.identity import identify as identify
    from crawlwise.enforce.enforcer import Enforcer as Enforcer
    from crawlwise.errors import CrawlwiseError as CrawlwiseError
    from crawlwise.errors import InputError as InputError
    from crawlwise.errors import InvalidAgentError as InvalidAgentError
    from crawlwise.errors import UnknownNameError as UnknownNameError
    from crawlwise.inspection.run import inspect_page as inspect_page
    from crawlwise.inspection.run import inspect_pages as inspect_pages
    from crawlwise.net.policy import Decision as Decision
    from crawlwise.net.policy import DelayTooLongError as DelayTooLongError
    from crawlwise.net.policy import ForbiddenError as ForbiddenError
    from crawlwise.net.policy import Policy as Policy
    from crawlwise.net.policy import RefusedError as RefusedError
    from crawlwise.net.policy import ReservedError as ReservedError
    from crawlwise.net.policy import StoreError as StoreError
    from crawlwise.net.policy import TryLaterError as TryLaterError
    from crawlwise.net.verify.signatures import verify_request as verify_request
    from crawlwise.net.verify.signer import Signer as Signer
    from crawlwise.net.verify.verifier import verify_address as verify_address
    from crawlwise.probe.logs import read_probe as read_probe
    from crawlwise.probe.planting import plant_probe as plant_probe
    from crawlwise.probe.removing import remove_probe as remove_probe
    from crawlwise.probe.server import serve_probe as serve_probe
    from crawlwise.robots.file import RobotsFile as RobotsFile
    from crawlwise.robots.file import parse as parse
    from crawlwise.robots.rules import Rules as Rules
    from crawlwise.robots.verdict import Reason as Reason
    from crawlwise.robots.verdict import Rule as Rule
    from crawlwise.robots.verdict import Verdict as Verdict
    from crawlwise.sources.catalogue import use_catalogue as use_catalogue
    from crawlwise.sources.ranges import read_range_list as read_range_list
    from crawlwise.sources.robots import load_robots as load_robots
    from crawlwise.sources.url_list import read_urls as read_urls
    from crawlwise.survey.run import survey_sites as survey_sites

_MODULES = {
    "audit_logs": "audit.run",
    "replay_logs": "audit.replay",
    "plant_probe": "probe.planting",
    "read_probe": "probe.logs",
    "remove_probe": "probe.removing",
    "serve_probe": "probe.server",
    "survey_sites": "survey.run",
    "load_robots": "sources.robots",
    "read_range_list": "sources.ranges",
    "read_urls": "sources.url_list",
    "use_catalogue": "sources.catalogue",
    "verify_address": "net.verify.verifier",
    "check": "analysis.check.checker",
    "diff": "analysis.diff",
    "lint": "analysis.lint",
    "rewrite": "analysis.rewrite",
    "check_cloaking": "cloak.check",
    "Crawl": "crawl.job",
    "inspect_page": "inspection.run",
    "inspect_pages": "inspection.run",
    "crawler": "crawlers.catalogue",
    "Crawler": "crawlers.crawler",
    "identify": "crawlers.identity",
    "Enforcer": "enforce.enforcer",
    "CrawlwiseError": "errors",
    "InputError": "errors",
    "InvalidAgentError": "errors",
    "UnknownNameError": "errors",
    "Policy": "net.policy",
    "Decision": "net.policy",
    "RefusedError": "net.policy",
    "ForbiddenError": "net.policy",
    "ReservedError": "net.policy",
    "TryLaterError": "net.policy",
    "DelayTooLongError": "net.policy",
    "StoreError": "net.policy",
    "Signer": "net.verify.signer",
    "verify_request": "net.verify.signatures",
    "RobotsFile": "robots.file",
    "parse": "robots.file",
    "RobotsIndex": "bulk.index",
    "Rules": "robots.rules",
    "Reason": "robots.verdict",
    "Rule": "robots.verdict",
    "Verdict": "robots.verdict",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'crawlwise' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"crawlwise.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})

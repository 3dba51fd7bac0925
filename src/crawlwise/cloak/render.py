"""What headless Chromium shows once a page's scripts have run.

Chromium has no network of its own. Each request it makes is handed to the caller's `get`, and so
is paced, bounded, guarded and held to robots.txt like any other.
"""

from __future__ import annotations

import os
import re
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace

from crawlwise.cloak import addresses
from crawlwise.cloak.reading import decode
from crawlwise.cloak.session import MAX_BYTES, MAX_HOPS, Session, VisitError
from crawlwise.errors import CrawlwiseError, needs_extra
from crawlwise.net.http.fetch import Fetched
from crawlwise.text import plural, shorten
from crawlwise.urls import resolve

with needs_extra("render", "Rendering pages"):
    from playwright.sync_api import (
        Browser,
        BrowserContext,
        Error,
        Playwright,
        Route,
        sync_playwright,
    )

Get = Callable[[str, Session], Fetched]

MAX_RESOURCES = 60
_CACHE_BYTES = 64 * 2**20
_QUIET_SECONDS = 0.5
_TIMER_SECONDS = 4.0
_POLL_MS = 50
_SYSTEM_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_WANTED = frozenset({"script", "stylesheet", "xhr", "fetch"})
_CACHED = frozenset({"script", "stylesheet"})
_FROM_CHROMIUM = re.compile(r"accept|referer|origin|authorization|x-.*")
_KEPT_HEADERS = re.compile(r"user-agent|accept-language|sec-ch-.*", re.IGNORECASE)
_TO_CHROMIUM = re.compile(r"content-type|access-control-.*")
_SCREENS = {"desktop": (1366, 768), "mobile": (412, 915)}

# Turns the computed styles into the `hidden` attribute, which the reader of markup knows. A page
# that is still to fade in has no opacity, so opacity is left to that reader.
_SNAPSHOT = """(limit) => {
  if (document.readyState === "loading") return false;
  const unseen = [...document.querySelectorAll("body *")].filter((element) => {
    const style = getComputedStyle(element);
    return style.display === "none" || style.visibility === "hidden"
      || parseFloat(style.textIndent) < -999 || element.getBoundingClientRect().right < -99;
  });
  for (const element of unseen) element.setAttribute("hidden", "");
  for (const element of document.querySelectorAll("style")) element.remove();
  return document.documentElement.outerHTML.slice(0, limit);
}"""


@dataclass(frozen=True, slots=True)
class Rendered:
    markup: str
    onward: str | None  # where the page tried to go by itself
    notes: tuple[str, ...]


class Renderer:
    def __init__(self, browser: Browser, timeout: float) -> None:
        self._browser = browser
        self._timeout = timeout
        self._cache: dict[tuple[str, str], Fetched] = {}

    def render(self, document: Fetched, session: Session, get: Get) -> Rendered:
        """Scripts and styles are fetched once for each visitor, and never shared between two."""
        if sum(len(fetched.body) for fetched in self._cache.values()) > _CACHE_BYTES:
            self._cache.clear()
        width, height = _SCREENS[session.visitor.device]
        try:
            context = self._browser.new_context(
                user_agent=session.headers["User-Agent"],
                viewport={"width": width, "height": height},
                is_mobile=session.visitor.device == "mobile",
                locale=session.headers.get("Accept-Language", "en-US").partition(",")[0],
                service_workers="block",
                accept_downloads=False,
            )
            with closing(context):
                return _Tab(context, document, session, get, self._cache).show(self._timeout)
        except Error as error:
            raise VisitError(f"Chromium failed: {error.message.splitlines()[0]}") from error


class _Tab:
    """Requests queue up and are answered here, so waiting for the policy is no time-out."""

    def __init__(
        self,
        context: BrowserContext,
        document: Fetched,
        session: Session,
        get: Get,
        cache: dict[tuple[str, str], Fetched],
    ) -> None:
        self._context, self._document, self._session = context, document, session
        self._get, self._cache = get, cache
        self._page = context.new_page()
        self._waiting: deque[Route] = deque()
        self._opened = False
        self._onward: str | None = None
        self._fetches = 0
        self._missing: list[str] = []

    def show(self, timeout: float) -> Rendered:
        self._context.set_default_timeout(timeout * 1000)
        self._context.route("**/*", self._intercept)
        self._lend_cookies()
        referrer = self._session.headers.get("Referer")
        self._page.goto(self._document.final_url, referer=referrer, wait_until="commit")
        self._settle(timeout)
        if self._onward:
            return Rendered("<html></html>", self._onward, ())
        markup = self._page.wait_for_function(_SNAPSHOT, arg=MAX_BYTES).json_value()
        notes = [f"Rendered without some scripts, styles or data: {why}" for why in self._missing]
        return Rendered(str(markup), None, tuple(notes[:1]))

    def _intercept(self, route: Route) -> None:
        request = route.request
        if request.is_navigation_request() and not self._opened:
            self._opened = True
            route.fulfill(body=decode(self._document), content_type="text/html; charset=utf-8")
        elif request.is_navigation_request():
            with suppress(Error):  # a pop-up has no frame yet
                if request.frame == self._page.main_frame and self._leads_away(request.url):
                    self._onward = self._onward or request.url
            route.fulfill(status=204)  # which leaves the page as it is
        elif request.resource_type in _WANTED and request.method == "GET":
            self._waiting.append(route)
        else:
            if request.resource_type in _WANTED:
                self._missing.append(f"{request.method} requests are never sent.")
            route.abort()

    def _leads_away(self, url: str) -> bool:
        target = resolve(url)
        return bool(
            target and addresses.identity(target) != addresses.identity(self._document.final_url)
        )

    def _settle(self, timeout: float) -> None:
        """Answer requests until none has come for a moment, or longer if a timer may redirect."""
        body = self._document.body
        patience = (
            _TIMER_SECONDS if b"setTimeout" in body and b"location" in body else _QUIET_SECONDS
        )
        quiet, idle = 0.0, 0.0
        while quiet < patience and idle < timeout and not self._onward:
            if self._waiting:
                self._answer(self._waiting.popleft())
                quiet = 0.0
                continue
            started = time.monotonic()
            self._page.wait_for_timeout(_POLL_MS)
            # A round trip to the page's own thread: a busy page or machine is not a quiet one.
            self._page.wait_for_function("true")
            quiet += _POLL_MS / 1000
            idle += time.monotonic() - started

    def _answer(self, route: Route) -> None:
        request = route.request
        key = (self._session.visitor.name, request.url)
        try:
            fetched = self._cache.get(key) or self._fetch(request.url, request.headers)
        except VisitError as error:
            self._missing.append(f"{shorten(request.url)}: {str(error).rstrip('.')}.")
            route.abort()
            return
        if fetched.ok and request.resource_type in _CACHED:
            self._cache[key] = fetched
        headers = {
            key: text for key, text in fetched.headers.items() if _TO_CHROMIUM.fullmatch(key)
        }
        route.fulfill(status=fetched.status, headers=headers, body=fetched.body)

    def _fetch(self, url: str, asked: dict[str, str]) -> Fetched:
        self._fetches += 1
        if self._fetches > MAX_RESOURCES:
            raise VisitError(f"past the limit of {plural(MAX_RESOURCES, 'request')} a visit")
        own = {key: text for key, text in self._session.headers.items() if _KEPT_HEADERS.match(key)}
        headers = own | {key: text for key, text in asked.items() if _FROM_CHROMIUM.fullmatch(key)}
        for _ in range(MAX_HOPS + 1):
            fetched = self._get(url, replace(self._session, headers=headers))
            if not fetched.hops:
                return fetched
            url, headers = fetched.hops[0].location, own
        raise VisitError(f"more than {MAX_HOPS} redirects")

    def _lend_cookies(self) -> None:
        """So that scripts can read what the server set."""
        for cookie in self._session.cookies.jar:
            with suppress(Error):
                url, value = self._document.final_url, cookie.value or ""
                self._context.add_cookies([{"name": cookie.name, "value": value, "url": url}])


@contextmanager
def open_renderer(timeout: float) -> Iterator[Renderer]:
    with sync_playwright() as playwright, closing(_launch(playwright)) as browser:
        yield Renderer(browser, timeout)


def _launch(playwright: Playwright) -> Browser:
    """Playwright's own Chromium if it is installed, or else the system's."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # where the sandbox cannot start
    cause = ""
    for path in (None, *filter(None, map(shutil.which, _SYSTEM_BROWSERS))):
        try:
            return playwright.chromium.launch(
                executable_path=path,
                args=_NO_NETWORK,
                chromium_sandbox=not is_root,
                handle_sigint=False,  # Ctrl-C reaches the driver too, but closing is our job
            )
        except Error as error:
            cause = error.message.splitlines()[0]
    raise CrawlwiseError(
        f"Chromium could not be started ({cause}). Install your system's chromium package, "
        "or run: playwright install chromium"
    )
